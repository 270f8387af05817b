#include "Names.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

using namespace mlir;
using namespace gpuopt;

static bool isDefinedIn(const char *library, const std::string &name) {
  void *handle = dlopen(library, RTLD_LAZY);
  bool isDefined = dlsym(handle, name.c_str()) != nullptr;
  dlclose(handle);
  return isDefined;
}

/// The C library's own variables, such as `signgam`, which a source may declare in order to use
/// them.
static bool isLibraryVariable(const std::string &name) {
  return llvm::is_contained({"daylight", "optind", "signgam", "timezone"}, name);
}

/// These functions of libc print a program's complaints, so no library calls them.
static bool isForProgramsOnly(const std::string &name) {
  return llvm::is_contained({"err", "error", "warn"}, name);
}

LogicalResult gpuopt::checkNames(const Workspace &workspace, const Stub &stub,
                                 const llvm::Module &source) {
  // Looking in libm also looks in libc, which it needs. A C++ function has a name of its own.
  if (isDefinedIn(LIBM_SO, stub.name) && source.getFunction(stub.originalName))
    return emitError(workspace.location)
           << "the C library has a '" << stub.name << "' too, and calls could reach the wrong one; "
           << "rename the function, or give --suffix";
  llvm::TargetLibraryInfoImpl library(source.getTargetTriple());
  for (const std::string &name : stub.variables) {
    const llvm::GlobalVariable *variable = source.getNamedGlobal(name);
    bool isDefinedHere = variable && !variable->isDeclaration();
    // The runtime and the GPU's driver call libc's functions, and compiled code those that LLVM
    // knows. They would jump into the variable.
    llvm::LibFunc known{};
    if (isDefinedHere ? (isDefinedIn(LIBC_SO, name) && !isForProgramsOnly(name)) ||
                            library.getLibFunc(name, known)
                      : isDefinedIn(LIBM_SO, name) && !isLibraryVariable(name))
      return emitError(workspace.location)
             << "the file-scope variable '" << name << "' has the name of something in the C "
             << "library, and the two could be mistaken; rename it, or pass it as a parameter";
  }
  return success();
}

std::string gpuopt::versionScript(const Stub &stub) {
  std::string names;
  for (const std::string &name : stub.variables)
    if (isDefinedIn(LIBM_SO, name) && !isLibraryVariable(name))
      names += name + "; ";
  return names.empty() ? "{ global: *; };\n" : "GPUOPT { global: " + names + "};\n";
}
