// The stub tests a function's requirements and ranges before it has a device, so those stay outside
// the choice of a plan. All plans have the same ranges, and the requirements of each must hold.

#include "JoinPlans.h"

#include "gpuopt/Dialect/AliasOps.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

static bool isRangeOfArgument(Operation *op) {
  auto range = dyn_cast<RangeOp>(op);
  return range && isa<BlockArgument>(range.getBase());
}

/// Puts all that no requirement or range needs under a test of the plan.
static LogicalResult confine(func::FuncOp function, uint64_t plan) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "the host function must not have branches");
  Block &body = function.front();
  SmallVector<Operation *> ops = llvm::to_vector(llvm::make_pointer_range(body));
  ImplicitLocOpBuilder builder(function.getLoc(), ops.pop_back_val());
  Block *branch =
      scf::IfOp::create(builder, IsPlanOp::create(builder, builder.getI1Type(), plan)).thenBlock();
  for (Operation *op : llvm::reverse(ops)) {
    auto isOutside = [&](Operation *user) { return !branch->findAncestorOpInBlock(*user); };
    auto isTested = [](Operation *inner) {
      return isa<RequireOp, WorkOp, SerialWorkOp, SameArrayOp>(inner) || isRangeOfArgument(inner);
    };
    if (llvm::none_of(op->getUsers(), isOutside) && !anyOpOf(op, isTested))
      op->moveBefore(branch, branch->begin());
    else if (containsOp<gpu::LaunchFuncOp>(op))
      return emitError(op->getLoc(), "for targets that are planned differently, requirements and "
                                     "ranges must stand apart from the launches");
  }
  return success();
}

static LogicalResult append(func::FuncOp function, func::FuncOp version, uint64_t plan) {
  version.walk([](RangeOp range) {
    if (isRangeOfArgument(range))
      range.erase();
  });
  if (failed(confine(version, plan)))
    return failure();
  for (auto [own, shared] : llvm::zip_equal(version.getArguments(), function.getArguments())) {
    own.replaceAllUsesWith(shared);
    // Such a mark only makes the stub more careful.
    if (Attribute mark = version.getArgAttr(own.getArgNumber(), attr::staged))
      function.setArgAttr(own.getArgNumber(), attr::staged, mark);
  }
  Block::OpListType &into = function.front().getOperations(),
                    &from = version.front().getOperations();
  into.splice(std::prev(into.end()), from, from.begin(), std::prev(from.end()));
  return success();
}

LogicalResult joinPlans(ModuleOp module, ArrayRef<OwningOpRef<ModuleOp>> others) {
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal() && failed(confine(function, 0)))
      return failure();
  SymbolTable symbols(module);
  for (auto [at, other] : llvm::enumerate(others)) {
    for (auto symbol : llvm::make_early_inc_range(other.get().getOps<SymbolOpInterface>())) {
      auto version = dyn_cast<func::FuncOp>(*symbol);
      Operation *known = symbols.lookup(symbol.getNameAttr());
      if (!known) {
        symbol->remove();
        symbols.insert(symbol);
      } else if (version && !version.isExternal() &&
                 failed(append(cast<func::FuncOp>(known), version, at + 1))) {
        return failure();
      }
    }
  }
  return success();
}

} // namespace gpuopt
