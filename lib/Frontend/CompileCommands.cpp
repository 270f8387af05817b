#include "CompileCommands.h"

#include "gpuopt/Limits/InputFile.h"
#include "mlir/IR/Diagnostics.h"
#include "clang/Options/Options.h"
#include "clang/Tooling/JSONCompilationDatabase.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace mlir;
using namespace clang::options;
namespace tooling = clang::tooling;
namespace fs = llvm::sys::fs;

using Flags = std::vector<std::string>;

/// The compiler's arguments, with those that it would pass on to its preprocessor among them.
static Flags unwrap(ArrayRef<std::string> commandLine) {
  Flags words;
  for (StringRef word : commandLine) {
    if (word.consume_front("-Wp,"))
      for (StringRef part : llvm::split(word, ','))
        words.push_back(part.str());
    else if (word != "-Xclang" && word != "-Xpreprocessor")
      words.push_back(word.str());
  }
  return words;
}

static SmallVector<const char *> pointersTo(const Flags &words) {
  return llvm::map_to_vector(words, [](const std::string &word) { return word.c_str(); });
}

static std::string resolve(StringRef path, StringRef directory) {
  SmallString<128> absolute(path);
  llvm::sys::path::make_absolute(directory, absolute);
  return absolute.str().str();
}

/// Whether the flag gives types another layout or arithmetic another result than the kernels and
/// the stub would have.
static bool isUnsupported(StringRef flag) {
  return llvm::is_contained({"-m16", "-m32", "-mx32", "-fshort-enums", "-fshort-wchar",
                             "-fpack-struct", "-mms-bitfields", "-fsso-struct",
                             "-fsingle-precision-constant"},
                            flag.split('=').first);
}

static Flags selectFlags(const tooling::CompileCommand &command) {
  Flags words = unwrap(command.CommandLine);
  auto pointers = pointersTo(words);
  unsigned missingAt = 0, missingCount = 0;
  llvm::opt::InputArgList arguments = clang::getDriverOptTable().ParseArgs(
      pointers, missingAt, missingCount, llvm::opt::Visibility(ClangOption));
  Flags flags;
  for (const llvm::opt::Arg *argument : arguments) {
    std::string name = argument->getOption().getPrefixedName().str();
    switch (argument->getOption().getID()) {
    case OPT_I:
    case OPT_iquote:
    case OPT_isystem:
    case OPT_idirafter:
    case OPT__sysroot_EQ:
      flags.push_back(name + resolve(argument->getValue(), command.Directory));
      break;
    case OPT_include:
    case OPT_imacros: {
      // The compiler looks in its working directory first, and then in the include folders.
      std::string file = resolve(argument->getValue(), command.Directory);
      llvm::append_values(flags, name, fs::exists(file) ? file : argument->getValue());
      break;
    }
    case OPT_D:
    case OPT_U:
    case OPT_std_EQ:
      flags.push_back(name + argument->getValue());
      break;
    case OPT_ansi:
    case OPT_pthread:
    case OPT_fms_extensions:
    case OPT_fsigned_char:
    case OPT_fno_signed_char:
    case OPT_funsigned_char:
      flags.push_back(name);
      break;
    case OPT_fno_unsigned_char:
      flags.emplace_back("-fsigned-char");
      break;
    default:
      break;
    }
  }
  return flags;
}

namespace {
/// Notes the files that are read through it.
struct Recorder : llvm::vfs::ProxyFileSystem {
  explicit Recorder(Flags &files) : ProxyFileSystem(llvm::vfs::getRealFileSystem()), files(files) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const Twine &path) override {
    files.push_back(path.str());
    return ProxyFileSystem::openFileForRead(path);
  }

  Flags &files;
};
} // namespace

/// An `@file` that cannot be read stays as it is.
static void expandResponseFiles(tooling::CompileCommand &command, Flags &filesRead) {
  auto words = pointersTo(command.CommandLine);
  llvm::BumpPtrAllocator storage;
  llvm::cl::ExpansionContext expansion(storage, llvm::cl::TokenizeGNUCommandLine);
  Recorder recorder(filesRead);
  expansion.setVFS(&recorder);
  llvm::consumeError(expansion.setCurrentDir(command.Directory).expandResponseFiles(words));
  command.CommandLine = Flags(words.begin(), words.end());
}

static FailureOr<std::vector<tooling::CompileCommand>>
findCommands(StringRef path, StringRef source, Location location) {
  constexpr size_t largestMegabytes = 512;
  llvm::Expected<std::string> file = gpuopt::readText(path, largestMegabytes);
  if (!file)
    return emitError(location) << toString(file.takeError())
                               << "; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON";
  StringRef text = *file;
  // Clang reads the file as YAML, and would take the start of a broken one for the whole.
  if (llvm::Error error = llvm::json::parse(text).takeError())
    return emitError(location) << "'" << path << "' is not JSON: " << toString(std::move(error));
  std::string problem;
  auto database = tooling::JSONCompilationDatabase::loadFromBuffer(
      text, problem, tooling::JSONCommandLineSyntax::Gnu);
  if (!database)
    return emitError(location) << "'" << path << "' is not a compilation database: " << problem;

  std::vector<tooling::CompileCommand> commands = database->getAllCompileCommands();
  // A relative directory starts at the database, and a file may be named through any link.
  SmallString<128> folder(llvm::sys::path::parent_path(path));
  std::ignore = fs::make_absolute(folder);
  for (tooling::CompileCommand &command : commands)
    command.Directory = resolve(command.Directory, folder);
  llvm::erase_if(commands, [&](const tooling::CompileCommand &command) {
    return !fs::equivalent(resolve(command.Filename, command.Directory), source);
  });
  if (commands.empty())
    return emitError(location) << "'" << path << "' has no command for '" << source
                               << "'; add the file to a target of that build, or give -I and -D";
  return commands;
}

LogicalResult gpuopt::frontend::addCompileCommand(Flags &flags, const ImportOptions &options,
                                                  Location location) {
  StringRef database = options.compileCommands, source = options.path;
  FailureOr<std::vector<tooling::CompileCommand>> commands =
      findCommands(database, source, location);
  if (failed(commands))
    return failure();
  Flags filesRead = {database.str()};
  for (tooling::CompileCommand &command : *commands)
    expandResponseFiles(command, filesRead);
  if (options.flagFiles)
    llvm::append_range(*options.flagFiles, filesRead);
  for (StringRef word : unwrap(commands->front().CommandLine)) {
    if (isUnsupported(word))
      return emitError(location) << "'" << database << "' compiles '" << source << "' with " << word
                                 << ", which gpuopt cannot follow; compile the file and its "
                                    "callers without it";
    if (word.starts_with("@"))
      return emitError(location) << "cannot read '" << word.drop_front()
                                 << "', which holds flags for '" << source << "'";
    if (word == "-fwrapv" || word == "-fno-strict-overflow")
      emitWarning(location) << "'" << source << "' is compiled with " << word
                            << ", but its kernels assume that signed arithmetic does not "
                               "overflow; use unsigned types where it may";
  }
  Flags added = selectFlags(commands->front());
  if (llvm::any_of(llvm::drop_begin(*commands),
                   [&](const auto &other) { return selectFlags(other) != added; }))
    emitWarning(location) << "'" << database << "' compiles '" << source
                          << "' in several ways; the first is used: " << llvm::join(added, " ");
  // The first folder wins, and the last definition.
  auto macros = llvm::find_if(flags, [](StringRef flag) { return flag.starts_with("-D"); });
  flags.insert(macros, added.begin(), added.end());
  return success();
}
