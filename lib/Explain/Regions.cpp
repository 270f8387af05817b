#include "Regions.h"

#include "gpuopt/Driver/LoneRegion.h"

using namespace mlir;

namespace gpuopt::explain {

PackOptions callOfRegion(const RecipeResult &region, PackOptions call) {
  std::erase_if(call.arguments, [&](const std::string &argument) {
    PackOptions one;
    one.arguments = {argument};
    return llvm::errorToBool(verifyArguments(region, one));
  });
  return call;
}

llvm::Error verifyCall(const RecipeResult &recipe, const PackOptions &call) {
  if (!hostCodeOf(*recipe.scheduled))
    return verifyArguments(recipe, call);
  if (!call.inputsPath.empty())
    emitWarning(recipe.scheduled.get().getLoc())
        << call.inputsPath << " is not run, since host code lies between it and the regions";
  PackOptions rest = call;
  for (func::FuncOp function : definitionsIn(*recipe.scheduled))
    for (const std::string &taken :
         callOfRegion(loneRegion(recipe, function.getName()), call).arguments)
      std::erase(rest.arguments, taken);
  if (rest.arguments.empty())
    return llvm::Error::success();
  if (llvm::Error error = verifyArguments(recipe, rest))
    return error;
  emitWarning(recipe.scheduled.get().getLoc())
      << "only host code takes " << llvm::join(rest.arguments, " ") << ", so no count follows that";
  return llvm::Error::success();
}

std::vector<HostLoop> hostLoopsOf(HostCodeOp code) {
  std::vector<HostLoop> loops;
  for (bool holdsRegion : {true, false})
    if (ArrayAttr causes = holdsRegion ? code.getOuterLoopsAttr() : code.getHostNestsAttr())
      for (NameLoc cause : causes.getAsRange<NameLoc>())
        loops.push_back({Place::of(cause), cause.getName().str(), holdsRegion});
  return loops;
}

void merge(TargetReport &report, const TargetReport &region) {
  llvm::append_range(report.kernels, region.kernels);
  llvm::append_range(report.advice, region.advice);
  report.isExact &= region.isExact;
  for (const std::string &note : region.notes)
    if (!llvm::is_contained(report.notes, note))
      report.notes.push_back(note);
}

} // namespace gpuopt::explain
