#include "Reference.h"

#include "gpuopt/Dialect/Language.h"
#include "gpuopt/Driver/MathDeclarations.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace gpuopt;

/// Lets Clang drop the source's other functions, with whatever they would need at link time, and
/// defines the variables that the source only declares.
static void makeSelfContained(llvm::Module &module, const Subject &subject) {
  for (llvm::Function &function : module)
    if (!function.isDeclaration() && function.getName() != "gpuopt_call")
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
  for (const Argument &argument : subject.arguments) {
    StringRef name = StringRef(argument.name).ltrim('&').split('.').first;
    llvm::GlobalVariable *variable = argument.isFileScope() ? module.getNamedGlobal(name) : nullptr;
    if (variable && variable->isDeclaration())
      variable->setInitializer(llvm::Constant::getNullValue(variable->getValueType()));
  }
}

/// What an inputs file may call. The labels keep C++ from mangling the names.
constexpr StringLiteral inputsHeader =
    "void *gpuopt_resize(const void *, long) __asm__(\"gpuopt_resize\");\n"
    "long gpuopt_random(long) __asm__(\"gpuopt_random\");\n";

/// Compiles the source, the inputs file and the glue as one unit, to glue.bc.
static LogicalResult compileGlue(const Subject &subject, ArrayRef<Problem> problems,
                                 StringRef inputsPath, Workspace &workspace) {
  StringRef source = subject.interface.getSource();
  std::vector<std::string> flags;
  if (ArrayAttr given = subject.interface.getFlags())
    llvm::append_range(flags, given.getAsValueRange<StringAttr>());
  std::vector<std::string> arguments = bitcodeArguments(source, flags);
  std::string glue = inputsHeader.str();
  for (auto [path, alias] : {std::pair(source, "gpuopt-source"), {inputsPath, "gpuopt-inputs"}}) {
    if (path.empty())
      continue;
    FailureOr<std::string> directive = workspace.include(path, alias, arguments);
    if (failed(directive))
      return failure();
    glue += *directive;
  }
  if (failed(workspace.write("glue.c", glue + emitGlue(subject, problems, !inputsPath.empty()))))
    return failure();

  // Library calls stay calls, and the optimiser waits until the noise is in.
  llvm::append_values(arguments, "-fwrapv", "-fno-builtin", "-c", workspace.path("glue.c"), "-o",
                      workspace.path("glue.bc"));
  std::string purpose = "compile " + subject.name;
  if (!inputsPath.empty())
    purpose +=
        (" with " + inputsPath + ", which must define gpuopt_inputs with the same parameters")
            .str();
  return workspace.start("clang", arguments).finish(workspace.location, purpose);
}

static LogicalResult link(const llvm::Module &module, StringRef library, Workspace &workspace) {
  std::string bitcode;
  llvm::raw_string_ostream os(bitcode);
  llvm::WriteBitcodeToFile(module, os);
  if (failed(workspace.write("glue.bc", bitcode)))
    return failure();
  return workspace
      .start("clang",
             {"-O2", "-fPIC", "-ffp-contract=off", "-shared", "-fuse-ld=lld", "-Wl,-Bsymbolic",
              workspace.path("glue.bc"), "-lm", "-o", workspace.path(library)})
      .finish(workspace.location, "link " + library);
}

LogicalResult gpuopt::writeReferences(const Subject &subject, ArrayRef<Problem> problems,
                                      StringRef inputsPath, Workspace &workspace) {
  if (failed(compileGlue(subject, problems, inputsPath, workspace)))
    return failure();
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module =
      llvm::parseIRFile(workspace.path("glue.bc"), diagnostic, context);
  if (!module)
    return emitError(workspace.location, diagnostic.getMessage());
  correctMathDeclarations(*module);
  makeSelfContained(*module, subject);
  if (failed(link(*module, "reference.so", workspace)))
    return failure();
  addNoise(*module, subject.fastMath, subject.textureFilter);
  return link(*module, "noisy.so", workspace);
}
