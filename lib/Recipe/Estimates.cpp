#include "Estimates.h"

#include "Queries.h"
#include "gpuopt/Chips/Chips.h"
#include "gpuopt/Cost/Estimate.h"
#include "gpuopt/Cost/Model.h"
#include "gpuopt/Dialect/Origins.h"
#include "gpuopt/Support/Widths.h"

using namespace mlir;

namespace gpuopt::recipe {

/// One recipe serves all targets, so one chip stands for them.
constexpr StringLiteral referenceChip = "sm_90";
/// Subscripts that data decides are taken to lie below this.
constexpr int64_t indexLimit = 4096;

static FailureOr<Sample> makeSample(func::FuncOp function, DictionaryAttr values, Location loc) {
  Sample sample;
  sample.indexLimit = indexLimit;
  for (BlockArgument argument : function.getArguments()) {
    Attribute &value = sample.arguments.emplace_back().value;
    ArgumentAttr origin = originOf(argument);
    if (isa<FloatType>(argument.getType()))
      value = FloatAttr::get(argument.getType(), 1.0);
    if (!argument.getType().isIntOrIndex() || !origin || argument.use_empty())
      continue;
    auto given = values.getAs<IntegerAttr>(origin.getValue());
    if (!given)
      return emitError(loc) << "an estimate needs the value of '" << origin.getValue().getValue()
                            << "'";
    value = IntegerAttr::get(argument.getType(), given.getValue().sextOrTrunc(widthOf(argument)));
  }
  return sample;
}

Attribute estimateKernels(NestOp nest, DictionaryAttr values, const RecipeOptions &options,
                          Location loc) {
  FailureOr<Sample> sample = makeSample(nest->getParentOfType<func::FuncOp>(), values, loc);
  if (failed(sample))
    return nullptr;
  TargetAttr target = llvm::cantFail(parseTarget(nest.getContext(), referenceChip));
  OwningOpRef<ModuleOp> copy = copyAlone(nest);
  {
    ScopedDiagnosticHandler silence(nest.getContext(), [](Diagnostic &diagnostic) {
      return success(diagnostic.getSeverity() != DiagnosticSeverity::Error);
    });
    if (!options.makeKernels || failed(options.makeKernels(*copy, target)))
      return nullptr;
  }
  llvm::StringMap<double> seconds;
  for (const cost::KernelCounts &kernel : cost::Model(*copy, target).count(*sample).kernels)
    seconds[kernel.name] += cost::estimateSeconds(kernel, target);
  Builder builder(nest);
  NamedAttrList times;
  for (const auto &[name, time] : seconds)
    times.set(name, builder.getI64IntegerAttr(std::llround(std::min(time * 1e9, 0x1p62))));
  return times.getDictionary(nest.getContext());
}

} // namespace gpuopt::recipe
