#include "SizeLimits.h"

#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace gpuopt::raising {

constexpr int maxLoopDepth = 20;
constexpr int maxLoops = 512;
constexpr int maxBranchDepth = 512;
constexpr int maxAssignments = 4096;
constexpr int maxOperations = 100'000;

namespace {

class SizeCheck {
public:
  LogicalResult visit(Operation *op, int loopDepth, int branchDepth) {
    auto refuse = [&](int limit, StringRef what, StringRef advice) -> LogicalResult {
      return emitError(op->getLoc()) << "the function has more than " << limit << " " << what
                                     << ", counting inlined helpers; " << advice;
    };
    bool isLoop = isa<LoopLikeOpInterface>(op);
    if (isLoop && isCounted(op) && ++loopDepth > maxLoopDepth)
      return refuse(maxLoopDepth, "loops inside one another", "merge some of them");
    if (isLoop && ++loops > maxLoops)
      return refuse(maxLoops, "loops", "split it into several functions");
    if (!isLoop && op->getNumRegions() != 0 && ++branchDepth > maxBranchDepth)
      return refuse(maxBranchDepth, "conditions inside one another", "look values up in a table");
    if (isa<SourceOp>(op) && ++assignments > maxAssignments)
      return refuse(maxAssignments, "statements", "write repeated ones as a loop, or split it");
    if (++operations > maxOperations)
      return refuse(maxOperations, "operations", "write repeated ones as a loop, or split it");
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        if (failed(visit(&inner, loopDepth, branchDepth)))
          return failure();
    return success();
  }

private:
  /// Only these become dimensions for isl.
  static bool isCounted(Operation *loop) {
    return cast<LoopLikeOpInterface>(loop).getLoopInductionVars().has_value();
  }

  int loops = 0, assignments = 0, operations = 0;
};

} // namespace

LogicalResult checkSize(func::FuncOp function) { return SizeCheck().visit(function, 0, -1); }

} // namespace gpuopt::raising
