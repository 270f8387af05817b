// Copies of the nodes that a scan spans, cut down to the ops that one pass over them needs.

#ifndef GPUOPT_PLAN_SCAN_NODES_H
#define GPUOPT_PLAN_SCAN_NODES_H

#include "Scans.h"

namespace gpuopt {

using Nodes = llvm::SmallVector<mlir::Operation *>;

llvm::SmallVector<StatementOp> statementsOf(llvm::ArrayRef<mlir::Operation *> nodes);

/// Copies `nodes` in front of themselves.
Nodes copyNodes(const Nodes &nodes, mlir::IRMapping &copies);
Stretch copyOf(const Stretch &stretch, const mlir::IRMapping &copies);

/// Erases the stores that `isWanted` does not hold for, and all else that then has no purpose.
void sliceNodes(const Nodes &nodes, llvm::function_ref<bool(mlir::Operation *)> isWanted);
void eraseEmpty(const Nodes &nodes);

} // namespace gpuopt

#endif
