#ifndef GPUOPT_DRIVER_LONEREGION_H
#define GPUOPT_DRIVER_LONEREGION_H

#include "gpuopt/Recipe/Recipe.h"

namespace gpuopt {

/// Copies of the recipe's modules in which `name`, one of its regions, is a function like any
/// other. No file defines that function.
RecipeResult loneRegion(const RecipeResult &recipe, llvm::StringRef name);

} // namespace gpuopt

#endif
