#include "gpuopt/Support/Outputs.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <filesystem>
#include <set>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace gpuopt {

static Error cannotWrite(StringRef path, const Twine &cause) {
  return createStringError("cannot write '" + path + "': " + cause);
}

static StringRef nounFor(FileKind kind) {
  switch (kind) {
  case FileKind::header:
    return "header";
  case FileKind::stub:
    return "stub";
  case FileKind::module:
    return "module";
  case FileKind::sharedLibrary:
  case FileKind::archive:
    return "library";
  case FileKind::ptx:
  case FileKind::cubin:
  case FileKind::hsaco:
    return "device code";
  case FileKind::depfile:
    return "depfile";
  case FileKind::recipe:
    return "recipe";
  case FileKind::page:
  case FileKind::counts:
    return "report";
  case FileKind::plan:
  case FileKind::runner:
  case FileKind::reference:
    return "pack";
  default:
    return "file";
  }
}

static bool isNamedLikeSource(StringRef path) {
  static constexpr std::array extensions = {".c",   ".cc",  ".cpp", ".cxx", ".c++", ".cu",
                                            ".cuh", ".hip", ".h",   ".hh",  ".hpp", ".hxx",
                                            ".inc", ".lua", ".py",  ".f",   ".f90", ".json"};
  return is_contained(extensions, sys::path::extension(path).lower());
}

/// The standard output may be a file, which a rename would take from under the shell.
static bool isStream(StringRef path) {
  bool isOther = false;
  return is_contained({"-", "/dev/stdout", "/dev/stderr"}, path) || path.starts_with("/dev/fd/") ||
         (!fs::is_other(path, isOther) && isOther);
}

/// Where a file of this name lies, or would lie, once all links are followed.
static std::string placeOf(StringRef path) {
  constexpr int maxLinks = 40;
  std::error_code error;
  std::filesystem::path place = std::filesystem::absolute(path.str(), error);
  for (int links = 0; links < maxLinks && std::filesystem::is_symlink(place, error); ++links)
    place = place.parent_path() / std::filesystem::read_symlink(place, error);
  std::filesystem::path canonical = std::filesystem::weakly_canonical(place, error);
  return error ? place : canonical;
}

static std::error_code write(StringRef path, StringRef contents, fs::CreationDisposition creation,
                             fs::OpenFlags flags) {
  std::error_code error;
  raw_fd_ostream os(path, error, creation, fs::FA_Write, flags);
  if (error)
    return error;
  (os << contents).flush();
  error = os.error();
  os.clear_error();
  return error;
}

void Outputs::add(FileKind kind, const Twine &path, std::string contents) {
  files.push_back({kind, path.str(), std::move(contents)});
}

Error Outputs::addCopy(const Twine &source, const Twine &path) {
  auto file = MemoryBuffer::getFile(source);
  if (!file)
    return createStringError("cannot read '" + source + "': " + file.getError().message());
  add(kindOfProduct(path.str()), path, (*file)->getBuffer().str());
  return Error::success();
}

bool Outputs::isInput(StringRef path) const {
  return any_of(inputs, [&](const std::string &input) { return fs::equivalent(input, path); });
}

bool Outputs::retire(const Twine &path) {
  std::string name = path.str(), place = placeOf(name);
  // A link is the user's, whatever it leads to.
  if (fs::is_symlink_file(name) || isInput(name) || !isOurs(kindOfProduct(name), name) ||
      any_of(files, [&](const File &file) { return placeOf(file.path) == place; }))
    return false;
  retired.push_back(name);
  return true;
}

Error Outputs::check(const File &file) const {
  fs::file_status status;
  if (std::error_code error = fs::status(file.path, status))
    return error == std::errc::too_many_symbolic_link_levels
               ? cannotWrite(file.path, error.message())
               : Error::success();
  if (fs::is_directory(status))
    return cannotWrite(file.path, "it is a folder");
  auto refuse = [&](StringRef cause) {
    return createStringError("the generated " + nounFor(file.kind) + " would replace '" +
                             file.path + "', which " + cause);
  };
  // The C may well include the header of its own library.
  if (isInput(file.path) && !(file.kind == FileKind::header && isOurs(file.kind, file.path)))
    return refuse("is an input; choose another place for the output");
  if (status.getSize() == 0 || isOurs(file.kind, file.path))
    return Error::success();
  if (file.kind == FileKind::intermediate)
    return isNamedLikeSource(file.path) || isNamedLikeSource(placeOf(file.path))
               ? refuse("is a source file; choose another name")
               : Error::success();
  if (auto old = MemoryBuffer::getFile(file.path); old && (*old)->getBuffer() == file.contents)
    return Error::success();
  return refuse(file.kind == FileKind::recipe
                    ? "was written or edited by hand; delete it, or choose another name"
                    : "gpuopt did not write; move it away, or choose another place for the output");
}

Error Outputs::check() const {
  for (const std::string &folder : folders)
    if (fs::exists(folder) && !fs::is_directory(folder))
      return cannotWrite(folder, "it is a file, where a folder is needed");
  std::set<std::string> places;
  for (const File &file : files) {
    if (isStream(file.path))
      continue;
    if (!places.insert(placeOf(file.path)).second)
      return cannotWrite(file.path, "another output goes to the same file");
    if (Error error = check(file))
      return error;
  }
  return Error::success();
}

Error Outputs::commit() const {
  if (Error error = check())
    return error;
  for (const std::string &folder : folders)
    if (std::error_code error = fs::create_directories(folder, true, fs::all_all))
      return cannotWrite(folder, error.message());

  // A rename cannot leave the file system, so each draft is written beside its place.
  std::vector<std::pair<std::string, const File *>> drafts;
  scope_exit cleanUp([&] {
    for (const auto &[draft, file] : drafts) {
      std::ignore = fs::remove(draft);
      sys::DontRemoveFileOnSignal(draft);
    }
  });
  for (const File &file : files) {
    if (isStream(file.path))
      continue;
    std::string draft =
        (sys::path::parent_path(placeOf(file.path)) + "/.gpuopt-" +
         utohexstr(sys::Process::GetRandomNumber()) + "-" + Twine(sys::Process::getProcessId()))
            .str();
    sys::RemoveFileOnSignal(drafts.emplace_back(draft, &file).first);
    std::error_code error = write(draft, file.contents, fs::CD_CreateNew, fs::OF_None);
    if (!error && file.kind == FileKind::runner)
      error = fs::setPermissions(draft, fs::all_read | fs::all_exe | fs::owner_write);
    if (error)
      return cannotWrite(file.path, error.message());
  }
  outs().flush();
  for (const File &file : files)
    if (isStream(file.path))
      if (std::error_code error = write(file.path, file.contents, fs::CD_OpenAlways, fs::OF_Append))
        return cannotWrite(file.path, error.message());
  for (const auto &[draft, file] : drafts)
    if (std::error_code error = fs::rename(draft, placeOf(file->path)))
      return cannotWrite(file->path, error.message());
  for (const std::string &path : retired)
    if (std::error_code error = fs::remove(path))
      return createStringError("cannot delete '" + path + "': " + error.message());
  return Error::success();
}

} // namespace gpuopt
