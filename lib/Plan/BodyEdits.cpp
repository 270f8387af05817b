#include "BodyEdits.h"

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

void eraseDeadOps(StatementOp statement) {
  statement->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != statement && isOpTriviallyDead(op))
      op->erase();
  });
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

static Value zeroOf(ImplicitLocOpBuilder &builder, Type type) {
  auto pair = dyn_cast<ComplexType>(type);
  if (!pair)
    return arith::ConstantOp::create(builder, builder.getZeroAttr(type));
  Value part = zeroOf(builder, pair.getElementType());
  return complex::CreateOp::create(builder, type, part, part);
}

void guardRead(LoadOp read, Value condition) {
  ImplicitLocOpBuilder builder(read.getLoc(), read);
  auto choice = scf::IfOp::create(builder, read.getType(), condition, /*withElseRegion=*/true);
  read.replaceAllUsesWith(choice.getResult(0));
  read.setConditional(true);
  builder.setInsertionPointToStart(choice.thenBlock());
  read->moveBefore(scf::YieldOp::create(builder, read.getResult()));
  builder.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(builder, zeroOf(builder, read.getType()));
}

} // namespace gpuopt
