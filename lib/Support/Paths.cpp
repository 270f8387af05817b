#include "gpuopt/Support/Paths.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using llvm::StringRef;
using llvm::sys::path::parent_path;

/// The installation that holds a program or a library.
static StringRef prefixOf(StringRef file) { return parent_path(parent_path(file)); }

std::string gpuopt::llvmToolPath(StringRef name) {
  // dladdr reads all of the library's symbols, which takes milliseconds.
  static const std::string prefix = [] {
    // Debian keeps libLLVM with the system's libraries, but libMLIR in LLVM's own folder.
    Dl_info library{};
    dladdr(reinterpret_cast<void *>(&mlir::verify), &library);
    llvm::SmallString<128> path;
    std::ignore = llvm::sys::fs::real_path(library.dli_fname, path);
    return prefixOf(path).str();
  }();
  return (prefix + "/bin/" + name).str();
}

std::string gpuopt::runnerPath(StringRef host) {
  std::string self =
      llvm::sys::fs::getMainExecutable("gpuopt", reinterpret_cast<void *>(&runnerPath));
  std::string folder = host.empty() ? "" : ("gpuopt-" + host + "/").str();
  return (prefixOf(self) + "/libexec/" + folder + "gpuopt-runner").str();
}
