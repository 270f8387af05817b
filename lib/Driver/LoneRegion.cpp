#include "gpuopt/Driver/LoneRegion.h"

#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/Inspector.h"

using namespace mlir;

namespace gpuopt {

static OwningOpRef<ModuleOp> keepOnly(ModuleOp module, StringRef name) {
  OwningOpRef<ModuleOp> copy = module.clone();
  if (HostCodeOp code = hostCodeOf(*copy))
    code.erase();
  for (func::FuncOp function : llvm::to_vector(copy->getOps<func::FuncOp>())) {
    if (function.getName() == name)
      continue;
    if (Operation *inspector = copy->lookupSymbol(inspectorModuleName(function)))
      inspector->erase();
    function.erase();
  }
  return copy;
}

RecipeResult loneRegion(const RecipeResult &recipe, StringRef name) {
  RecipeResult region;
  region.script = keepOnly(*recipe.script, name);
  region.scheduled = keepOnly(*recipe.scheduled, name);
  return region;
}

} // namespace gpuopt
