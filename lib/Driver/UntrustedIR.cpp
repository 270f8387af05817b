#include "gpuopt/Driver/UntrustedIR.h"

#include "gpuopt/C/Signature.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/Language.h"
#include "gpuopt/Frontend/InstructionSets.h"
#include "gpuopt/Limits/InputFile.h"
#include "gpuopt/Limits/Limits.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace gpuopt {

constexpr int maxNesting = 512;

/// The parsers of MLIR and of isl recurse, so the brackets in strings count too.
static LogicalResult checkNesting(MLIRContext *context, StringRef path, StringRef text) {
  int outside = 0;
  unsigned number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    std::optional<int> inside;
    for (size_t at = 0; at < line.size() && (inside || line.substr(at, 2) != "//"); ++at) {
      int &depth = inside ? *inside : outside;
      char c = line[at];
      depth += int(c == '(' || c == '[' || c == '{') - int(c == ')' || c == ']' || c == '}');
      if (depth > maxNesting)
        return emitError(FileLineColLoc::get(context, path, number, at + 1))
               << "brackets are nested more than " << maxNesting << " deep";
      if (c == '\\')
        ++at;
      else if (c == '"')
        inside = inside ? std::nullopt : std::optional(0);
    }
  }
  return success();
}

std::unique_ptr<llvm::MemoryBuffer> openIR(MLIRContext *context, StringRef path) {
  llvm::Expected<std::string> text = readIR(path);
  if (!text) {
    emitError(UnknownLoc::get(context), llvm::toString(text.takeError()));
    return nullptr;
  }
  if (path != "-" && StringRef(*text).trim().empty()) {
    emitError(FileLineColLoc::get(context, path, 1, 0), "the file is empty");
    return nullptr;
  }
  StringRef name = path == "-" ? "<stdin>" : path;
  auto buffer = llvm::MemoryBuffer::getMemBufferCopy(*text, name);
  if (!isBytecode(*buffer) && failed(checkNesting(context, name, *text)))
    return nullptr;
  return buffer;
}

/// Takes the first flag off `flags`, with its value, and says whether it is harmless.
static bool takeHarmlessFlag(ArrayRef<StringRef> &flags) {
  StringRef flag = flags.consume_front();
  for (StringRef option :
       {"-I", "-D", "-U", "-std=", "--sysroot=", "-isystem", "-iquote", "-idirafter", "-imacros",
        "-include", "-isysroot", "-iprefix", "-iwithprefixbefore", "-iwithprefix",
        "-stdlib=", "-march=", "-mcpu=", "-ffp-contract=", "-fno-builtin-"}) {
    if (!flag.consume_front(option))
      continue;
    if (flag.empty() && !flags.empty() && !option.ends_with("="))
      flag = flags.consume_front();
    // The one begins a longer option, and the other names a file of further flags.
    return !flag.empty() && !flag.starts_with("-") && !flag.starts_with("@");
  }
  if (isInstructionSetFlag(flag))
    return true;
  return llvm::is_contained({"-ansi", "-ffreestanding", "-fgnu89-inline", "-fms-extensions",
                             "-fno-exceptions", "-fno-rtti", "-fno-signed-char", "-fsigned-char",
                             "-funsigned-char", "-fwrapv", "-nostdinc", "-nostdinc++", "-pthread",
                             "-trigraphs", "-undef", "-xc", "-xc++"},
                            flag);
}

static std::optional<std::string> findHarmfulFlag(SmallVector<StringRef> all) {
  llvm::erase_if(all, isAboutOtherSource);
  for (ArrayRef<StringRef> flags = all; !flags.empty();)
    if (StringRef flag = flags.front(); !takeHarmlessFlag(flags))
      return flag.str();
  return std::nullopt;
}

LogicalResult checkClangFlags(ModuleOp module) {
  WalkResult walked = module.walk([](Operation *op) -> WalkResult {
    c::SignatureAttr signature = c::signatureOf(op);
    auto code = dyn_cast<HostCodeOp>(op);
    if (limits.trustsInput || (!signature && !code))
      return success();
    auto all = code ? llvm::to_vector(code.getFlags().getAsValueRange<StringAttr>())
                    : llvm::to_vector_of<StringRef>(signature.getFlags());
    std::optional<std::string> flag = findHarmfulFlag(all);
    for (const OtherSource &other : otherSources(std::vector<std::string>(all.begin(), all.end())))
      if (!flag)
        flag = StringRef(other.path).starts_with("/")
                   ? findHarmfulFlag(llvm::to_vector_of<StringRef>(other.flags))
                   : other.path;
    if (flag)
      return emitError(op->getLoc())
             << "this IR passes '" << *flag << "' to Clang; flags that could run programs or "
             << "write files need --trust-input";
    return success();
  });
  return failure(walked.wasInterrupted());
}

void disarmPasses(ArrayRef<const char *> commandLine) {
  for (StringRef name : {"gpu-lower-to-nvvm-pipeline", "gpu-lower-to-xevm-pipeline",
                         "gpu-module-to-binary", "snapshot-op-locations", "sparsifier"}) {
    const PassRegistryEntry *entry = PassPipelineInfo::lookup(name);
    entry = entry ? entry : PassInfo::lookup(name);
    if (limits.trustsInput || !entry ||
        llvm::any_of(commandLine, [&](StringRef word) { return word.contains(name); }))
      continue;
    auto refuse = [name](OpPassManager &, StringRef,
                         function_ref<LogicalResult(const Twine &)> report) {
      return report("'" + name + "' can run programs or write files, so it needs --trust-input");
    };
    // The registry has no way to remove an entry. This also covers the passes that run others.
    const_cast<PassRegistryEntry &>(*entry) = PassPipelineInfo(name, "", refuse, [](auto) {});
  }
}

} // namespace gpuopt
