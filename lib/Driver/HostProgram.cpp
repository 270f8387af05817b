// Clang sees the user's files under their own names, through an overlay that holds their rewritten
// texts. Its optimised IR then learns to announce its accesses to memory that may be on the device.

#include "HostProgram.h"

#include "Names.h"
#include "gpuopt/Dialect/Language.h"
#include "gpuopt/Driver/MathDeclarations.h"
#include "gpuopt/Driver/OtherSources.h"
#include "gpuopt/Limits/InputFile.h"
#include "gpuopt/Residency/Announce.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <map>

using namespace gpuopt;
using llvm::GlobalValue;
using llvm::StringRef;
using mlir::failure;
using mlir::FailureOr;
using mlir::LogicalResult;

static constexpr llvm::StringLiteral frame =
    " void *gpuopt_frame __attribute__((cleanup(gpuopt_leave))); gpuopt_enter(&gpuopt_frame); ";

static std::string lines(mlir::ArrayAttr texts) {
  return llvm::join(texts.getAsValueRange<mlir::StringAttr>(), "\n") + "\n";
}

/// The front end has read the main file without its byte-order mark, and headers as they are.
static llvm::Expected<std::string> readAsParsed(StringRef path, bool isMain) {
  if (isMain)
    return readText(path);
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  return (*file)->getBuffer().str();
}

static FailureOr<std::string> rewriteFile(HostCodeOp code, StringRef path) {
  llvm::Expected<std::string> text = readAsParsed(path, path == code.getSource());
  if (!text)
    return emitError(code.getLoc(), toString(text.takeError()));
  // Those at one offset stay in their order.
  std::multimap<uint64_t, StringRef> insertions;
  for (HostFunctionOp host : code.getOps<HostFunctionOp>()) {
    if (host.getFile() != path)
      continue;
    if (host.getDigest() != llvm::xxh3_64bits(*text))
      return emitError(host.getLoc())
             << "'" << path << "' has changed since it was imported; import it again";
    if (host.getEntry())
      insertions.emplace(host.getBodyOffset(), frame);
    for (RegionOp region : host.getOps<RegionOp>()) {
      insertions.emplace(region.getBegin(), region.getOpening());
      insertions.emplace(region.getEnd(), region.getClosing());
    }
  }
  for (auto [offset, inserted] : llvm::reverse(insertions))
    text->insert(std::min<size_t>(offset, text->size()), inserted);
  return *text;
}

/// Returns Clang's arguments for reading the rewritten files.
static FailureOr<std::vector<std::string>> writeOverlay(const Workspace &workspace, HostCodeOp code,
                                                        StringRef epilogue, bool isChecked) {
  llvm::SetVector<StringRef> files;
  files.insert(code.getSource());
  for (HostFunctionOp host : code.getOps<HostFunctionOp>())
    files.insert(host.getFile());
  llvm::vfs::YAMLVFSWriter overlay;
  overlay.setUseExternalNames(false);
  for (auto [number, path] : llvm::enumerate(files)) {
    FailureOr<std::string> text = rewriteFile(code, path);
    std::string name = "rewritten-" + std::to_string(number);
    if (failed(text) ||
        failed(workspace.write(
            name, number ? *text : *text + "\n\n" + lines(code.getDefinitions()) + epilogue.str())))
      return failure();
    llvm::SmallString<128> absolute(path);
    std::ignore = llvm::sys::fs::make_absolute(absolute);
    llvm::sys::path::remove_dots(absolute, /*remove_dot_dot=*/true);
    overlay.addFileMapping(absolute, workspace.path(name));
  }
  std::string mapping;
  llvm::raw_string_ostream os(mapping);
  overlay.write(os);
  std::string declarations = "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
                             "__attribute__((visibility(\"hidden\"), nothrow)) void "
                             "gpuopt_enter(void **), gpuopt_leave(void **);\n" +
                             lines(code.getDeclarations()) + "#ifdef __cplusplus\n}\n#endif\n";
  declarations += isChecked ? "#define GPUOPT_CHECKED(...) __VA_ARGS__\n"
                              "int gpuopt_region_again(void) __asm__(\"gpuopt_region_again\");\n"
                            : "#define GPUOPT_CHECKED(...)\n";
  if (failed(workspace.write("overlay.json", mapping)) ||
      failed(workspace.write("regions.h", declarations)))
    return failure();
  return std::vector<std::string>{"-ivfsoverlay", workspace.path("overlay.json"), "-include",
                                  workspace.path("regions.h")};
}

static llvm::SmallVector<llvm::Function *> callersOf(llvm::Function *callee) {
  llvm::SmallVector<llvm::Function *> callers;
  if (callee)
    for (llvm::User *user : callee->users())
      if (auto *call = llvm::dyn_cast<llvm::CallBase>(user))
        callers.push_back(call->getFunction());
  return callers;
}

static void prepareForRegions(llvm::Module &module) {
  for (llvm::Function &function : module) {
    // The fallback runs precisely when the arrays overlap, whatever `restrict` has promised.
    for (llvm::Argument &argument : function.args())
      argument.removeAttr(llvm::Attribute::NoAlias);
    bool isEnter = function.getName() == "gpuopt_enter";
    if (!isEnter && !function.getName().starts_with(regionSymbol("")))
      continue;
    for (llvm::Function *caller : callersOf(&function)) {
      // The linker could prefer another file's copy of an inline function, which has no regions.
      if (caller->hasLinkOnceLinkage() || caller->hasAvailableExternallyLinkage()) {
        caller->setLinkage(GlobalValue::InternalLinkage);
        caller->setComdat(nullptr);
      }
      if (isEnter) {
        caller->removeFnAttr(llvm::Attribute::AlwaysInline);
        caller->addFnAttr(llvm::Attribute::NoInline);
      }
    }
  }
}

/// Leaves only the function visible. The program may link the file too, and its variables and weak
/// functions then win.
static void isolate(llvm::Module &module, llvm::Function &original) {
  for (llvm::GlobalVariable &variable : llvm::make_early_inc_range(module.globals()))
    if (variable.hasAppendingLinkage() || variable.getName() == addressSymbol)
      variable.eraseFromParent();
  // Of what runs before `main`, only the opening of C++'s streams is needed.
  for (llvm::Function *opener : callersOf(module.getFunction("_ZNSt8ios_base4InitC1Ev")))
    if (opener->getName().starts_with("__cxx_global_var_init"))
      llvm::appendToGlobalCtors(module, opener, UINT16_MAX);
  for (GlobalValue &symbol : module.global_values()) {
    auto *variable = llvm::dyn_cast<llvm::GlobalVariable>(&symbol);
    if (auto *object = llvm::dyn_cast<llvm::GlobalObject>(&symbol))
      object->setComdat(nullptr);
    if (&symbol == &original) {
      symbol.setName(originalSymbol);
      symbol.setLinkage(GlobalValue::ExternalLinkage);
      symbol.setVisibility(GlobalValue::HiddenVisibility);
    } else if (symbol.isDeclaration() || symbol.hasAppendingLinkage()) {
      continue;
    } else if (symbol.hasWeakAnyLinkage() ||
               (variable && !variable->isConstant() && !symbol.hasLocalLinkage())) {
      symbol.setLinkage(GlobalValue::LinkOnceAnyLinkage);
      symbol.setVisibility(GlobalValue::DefaultVisibility);
      symbol.setDSOLocal(false);
    } else {
      // LLVM would take the file's own `sin` or `memset` for the library's.
      symbol.setName("user." + symbol.getName().str());
      symbol.setLinkage(GlobalValue::InternalLinkage);
    }
  }
  module.setModuleInlineAsm("");
}

/// Has `edit` change a file of bitcode.
static LogicalResult editBitcode(const Workspace &workspace, StringRef name,
                                 llvm::function_ref<LogicalResult(llvm::Module &)> edit) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = llvm::parseIRFile(workspace.path(name), problem, context);
  if (!module)
    return emitError(workspace.location, problem.getMessage());
  if (failed(edit(*module)))
    return failure();
  std::string bitcode;
  llvm::raw_string_ostream os(bitcode);
  llvm::WriteBitcodeToFile(*module, os);
  return workspace.write(name, bitcode);
}

LogicalResult gpuopt::compileHostCode(Workspace &workspace, HostCodeOp code, Stub &stub,
                                      StringRef object, bool standsAlone) {
  bool isLibrary = !code.getKeepsFile();
  FailureOr<std::vector<std::string>> overlay =
      writeOverlay(workspace, code, stub.addressDefinition, stub.check);
  if (failed(overlay))
    return failure();
  std::string purpose = "compile the host code of '" + code.getSource().str() + "'";
  auto clang = [&](llvm::ArrayRef<std::string> arguments) {
    return workspace.start("clang", arguments).finish(workspace.location, purpose);
  };

  std::vector<std::string> arguments = bitcodeArguments(code.getSource(), stub.originalFlags);
  llvm::append_range(arguments, *overlay);
  // A region may be passed a variable that has no value yet, and that it does not read.
  llvm::append_values(arguments, "-fmath-errno", "-Xclang", "-no-enable-noundef-analysis",
                      "-Wno-everything", "-MD", "-MT", "source", "-MF", workspace.path("source.d"),
                      "-c", code.getSource().str(), "-o", workspace.path("source.bc"));
  auto prepare = [&](llvm::Module &module) -> LogicalResult {
    if (isLibrary && failed(linkOtherSources(workspace, module, stub.originalFlags, standsAlone)))
      return failure();
    prepareForRegions(module);
    correctMathDeclarations(module);
    if (!isLibrary)
      return mlir::success();
    if (failed(checkNames(workspace, stub, module)))
      return failure();
    isolate(module,
            *llvm::cast<llvm::Function>(module.getGlobalVariable(addressSymbol)->getInitializer()));
    return mlir::success();
  };
  auto announce = [&](llvm::Module &module) {
    announceHostAccesses(module);
    if (stub.check)
      stub.check->addNoise(module);
    for (llvm::GlobalVariable &variable : module.globals())
      if (isLibrary && variable.hasLinkOnceLinkage())
        stub.variables.push_back(variable.getName().str());
    return isLibrary ? checkNames(workspace, stub, module) : mlir::success();
  };
  std::vector<std::string> optimize = {"-O2",
                                       "-fPIC",
                                       "-emit-llvm",
                                       "-c",
                                       workspace.path("source.bc"),
                                       "-o",
                                       workspace.path("host.bc")};
  // Noise is added to scalar operations only.
  if (stub.check)
    llvm::append_values(optimize, "-fno-vectorize", "-fno-slp-vectorize");
  if (failed(clang(arguments)) || failed(editBitcode(workspace, "source.bc", prepare)) ||
      failed(clang(optimize)) || failed(editBitcode(workspace, "host.bc", announce)))
    return failure();
  return clang({"-O2", "-fPIC", "-ffp-contract=off", "-Xclang", "-disable-llvm-passes", "-c",
                workspace.path("host.bc"), "-o", object.str()});
}
