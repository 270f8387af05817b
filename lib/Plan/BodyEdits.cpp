#include "BodyEdits.h"

#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace gpuopt {

SmallVector<Value> inputsOf(Operation *op) {
  SmallVector<Value> inputs;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
        inputs.push_back(operand);
  });
  return inputs;
}

Value recompute(OpBuilder &builder, Value value, IRMapping &mapping) {
  Operation *op = value.getDefiningOp();
  if (!mapping.contains(value) && op && op->getParentOfType<StatementOp>()) {
    for (Value input : inputsOf(op))
      recompute(builder, input, mapping);
    builder.clone(*op, mapping);
  }
  return mapping.lookupOrDefault(value);
}

Value addArgument(StatementOp statement, const isl::pw_aff &function) {
  isl::pw_multi_aff known = iteratorsOf(statement).value_or(scheduleOf(statement));
  setIterators(statement, known.flat_range_product(function));
  return statement.getBody()->addArgument(IndexType::get(statement.getContext()),
                                          statement.getLoc());
}

void replaceBySelects(scf::IfOp choice) {
  for (Region &branch : choice->getRegions())
    for (Block &block : branch)
      while (&block.front() != block.getTerminator())
        block.front().moveBefore(choice);
  OpBuilder builder(choice);
  for (OpResult result : choice.getResults())
    result.replaceAllUsesWith(
        arith::SelectOp::create(builder, choice.getLoc(), choice.getCondition(),
                                choice.thenYield().getOperand(result.getResultNumber()),
                                choice.elseYield().getOperand(result.getResultNumber())));
  choice.erase();
}

static void readIf(LoadOp read, Value condition,
                   function_ref<Value(ImplicitLocOpBuilder &)> otherwise) {
  ImplicitLocOpBuilder builder(read.getLoc(), read);
  auto choice = scf::IfOp::create(builder, read.getType(), condition, /*withElseRegion=*/true);
  read.replaceAllUsesWith(choice.getResult(0));
  read.setConditional(true);
  builder.setInsertionPointToStart(choice.thenBlock());
  read->moveBefore(scf::YieldOp::create(builder, read.getResult()));
  builder.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(builder, otherwise(builder));
}

void guardRead(LoadOp read, Value condition) {
  readIf(read, condition, [&](ImplicitLocOpBuilder &builder) {
    return createZero(builder, read.getLoc(), read.getType());
  });
}

Value isWithinDeclaredSize(ImplicitLocOpBuilder &builder, const Access &read) {
  const auto *at = llvm::find(read.indirectDims, 0);
  isl::pw_aff affine = read.subscripts().at(0);
  Value subscript = at != read.indirectDims.end()
                        ? read.indirect()[at - read.indirectDims.begin()]
                        : addArgument(read.statement(), poly::simplified(affine, affine.domain()));
  Value size = arith::MaxSIOp::create(builder, stridedArrayOf(read.array).getSizes().front(),
                                      arith::ConstantIndexOp::create(builder, 0));
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, subscript, size);
}

void readArrayBeyondSize(Access &read) {
  ImplicitLocOpBuilder here(read.op->getLoc(), read.op);
  readIf(cast<LoadOp>(read.op), isWithinDeclaredSize(here, read),
         [&](ImplicitLocOpBuilder &builder) { return builder.clone(*read.op)->getResult(0); });
  read.conditional = true;
}

} // namespace gpuopt
