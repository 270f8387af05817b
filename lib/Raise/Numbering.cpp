#include "Numbering.h"

#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::raising {

static void numberAssignments(Block &block, bool isInLoop, int64_t &count) {
  bool isInRun = false;
  for (Operation &op : block) {
    if (isa<SourceOp>(op) && isInLoop) {
      count += isInRun ? 0 : 1;
      isInRun = true;
      op.setAttr(attr::number, Builder(op.getContext()).getI64IntegerAttr(count - 1));
    } else if (containsOp<SourceOp, scf::ForOp, scf::WhileOp>(&op)) {
      isInRun = false;
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          numberAssignments(inner, isInLoop || !isa<scf::IfOp>(op), count);
    }
  }
}

void numberAssignments(func::FuncOp function) {
  RegionOp region = regionOf(function);
  int64_t count = region ? region.getFirstStatementAttr().getInt() : 0;
  numberAssignments(function.front(), region && region.getInLoop(), count);
}

} // namespace gpuopt::raising
