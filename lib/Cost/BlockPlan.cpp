#include "BlockPlan.h"

#include "gpuopt/Dialect/MatrixOps.h"

using namespace mlir;

namespace gpuopt::cost {

BlockPlan::BlockPlan(Block &block, const Dataflow &dataflow) {
  for (Operation &op : block) {
    if (int flops = flopsOf(&op))
      (op.getOperand(0).getType().isF64() ? doubleFlops : singleFlops) += flops;
    if (auto product = dyn_cast<MmaOp>(op))
      addProduct(product.getInstruction(), product.getNumResults());
    if (auto product = dyn_cast<StartMmaOp>(op))
      addProduct(product.getInstruction(), product.getNumResults());
    auto isWanted = [&](const MemoryUse &use) { return use.space || dataflow.isNeeded(use.root); };
    if (op.getNumRegions() != 0 || isa<gpu::LaunchFuncOp>(op) ||
        llvm::any_of(dataflow.usesOf(&op), isWanted) ||
        llvm::any_of(op.getResults(), [&](Value result) { return dataflow.isNeeded(result); }))
      steps.emplace_back(&op, evaluatorOf(&op));
  }
}

/// Each accumulator of a thread gets one multiply-and-add for each step of the sum.
void BlockPlan::addProduct(StringRef name, size_t accumulators) {
  const matrix::Instruction &instruction = *matrix::findInstruction(name);
  double flops = 2.0 * accumulators * instruction.extent(matrix::Axis::sum);
  if (instruction.issue == matrix::Issue::plain) {
    (instruction.element == matrix::Element::f64 ? doubleFlops : singleFlops) += flops;
    return;
  }
  matrixFlops += flops;
  matrixElement = instruction.element;
}

} // namespace gpuopt::cost
