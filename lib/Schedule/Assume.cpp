#include "Condition.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

LogicalResult assume(NestOp nest, StringRef condition, Location loc) {
  FailureOr<isl::set> parsed = parseCondition(nest, {}, condition, loc);
  if (failed(parsed))
    return failure();
  isl::set fact = parsed->params();
  isl::set context = contextOf(nest).intersect(fact).coalesce();
  if (context.is_empty())
    return emitError(loc) << "'" << condition << "' contradicts what is already known";

  addParametersOf(nest, fact);
  nest.setContextSet(poly::print(context));
  OpBuilder builder(nest);
  poly::ExprEmitter emitter = parameterEmitter(builder, loc, nest, fact.space().universe_set());
  RequireOp::create(builder, loc, emitter.emit(fact), condition);
  return success();
}

} // namespace gpuopt::scheduling
