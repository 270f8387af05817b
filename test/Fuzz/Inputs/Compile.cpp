// The compiler as a server, since starting a process costs as much as compiling a small recipe.
//
// It writes the runtime's archive to the path in its argument. Then it reads requests of two lines:
// the path of a recipe or an MLIR file, and a target. Beside that file it writes `log`, and on
// success `stub.c` and `kernels.o`, or for a function with host code a library in `regions`. It
// answers with the exit status that `gpuopt build` would have.

#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Driver/Build.h"
#include "gpuopt/Driver/Diagnostics.h"
#include "gpuopt/Driver/Registration.h"
#include "gpuopt/Support/EmbeddedRuntime.h"
#include "llvm/Support/InitLLVM.h"

#include <iostream>
#include <sys/time.h>

using namespace mlir;
using namespace gpuopt;

/// Processor time, so that a busy machine does not look like a hang.
constexpr long hangSeconds = 20;

static void write(const Twine &path, StringRef contents) {
  llvm::ExitOnError()(llvm::writeToOutput(path.str(), [&](raw_ostream &os) {
    os << contents;
    return llvm::Error::success();
  }));
}

static OwningOpRef<ModuleOp> read(MLIRContext &context, StringRef path, raw_ostream &log) {
  if (path.ends_with(".mlir"))
    return readModule(&context, path);
  RecipeOptions options;
  options.path = path;
  options.output = &log;
  FailureOr<RecipeResult> recipe = schedule(&context, options, {});
  return succeeded(recipe) ? std::move(recipe->scheduled) : nullptr;
}

static LogicalResult compile(MLIRContext &context, StringRef path, StringRef targetName,
                             raw_ostream &log) {
  context.loadDialect<GPUOptDialect>();
  TargetAttr target = llvm::ExitOnError()(parseTarget(&context, targetName));
  OwningOpRef<ModuleOp> module = read(context, path, log);
  if (!module || failed(lower(*module, target)))
    return failure();
  if (hostCodeOf(*module)) {
    LibraryOptions options;
    options.makesArchive = false;
    return writeLibrary(*module, llvm::sys::path::parent_path(path).str() + "/regions", options);
  }
  FailureOr<Stub> stub = emitStub(*module);
  if (failed(stub))
    return failure();
  StringRef folder = llvm::sys::path::parent_path(path);
  write(folder + "/stub.c", stub->source);
  for (auto kernels : module->getOps<gpu::GPUModuleOp>()) {
    FailureOr<std::string> object = emitSimulatorObject(kernels, imageSymbol(target, "module"));
    if (failed(object))
      return failure();
    write(folder + "/kernels.o", *object);
  }
  return success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  if (argc != 2)
    return 2;
  write(argv[1], {gpuoptRuntimeArchive, gpuoptRuntimeArchiveBytes});
  DialectRegistry registry;
  registerDialects(registry);

  for (std::string path, target; std::getline(std::cin, path) && std::getline(std::cin, target);) {
    itimerval limit = {.it_interval = {}, .it_value = {.tv_sec = hangSeconds, .tv_usec = 0}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    std::string text;
    llvm::raw_string_ostream log(text);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    DiagnosticPrinter printer(&context, log);
    bool isRefused = failed(compile(context, path, target, log));
    write(llvm::sys::path::parent_path(path) + "/log", text);
    std::cout << isRefused << '\n' << std::flush;
  }
  return 0;
}
