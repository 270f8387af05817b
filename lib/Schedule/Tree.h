// Edits of the loop tree that several primitives share.

#ifndef GPUOPT_LIB_SCHEDULE_TREE_H
#define GPUOPT_LIB_SCHEDULE_TREE_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// The index of each loop around a statement, as a function of its iterators.
using Indices = llvm::SmallVector<isl::pw_aff>;

/// Edits the indices of every statement at or under `node`.
void editIndices(mlir::Operation *node, llvm::function_ref<void(Indices &)> edit);

/// Applies a function of the outermost indices to those of a statement.
isl::pw_aff evaluate(const isl::pw_aff &function, const Indices &indices);

/// The loops at or under `node`, outermost first.
llvm::SmallVector<LoopOp> loopsIn(mlir::Operation *node);

/// Whether `loop`, or one around or inside it, has this name.
bool isNameTaken(LoopOp loop, llvm::StringRef name);
/// Refuses a name that a new loop beside `loop` could not have.
mlir::LogicalResult checkNewName(LoopOp loop, llvm::StringRef name, mlir::Location loc);

/// Puts a new loop around `loop`, or around its body. The caller gives the statements its index.
LoopOp wrapLoop(LoopOp loop, llvm::StringRef name);
LoopOp wrapBody(LoopOp loop, llvm::StringRef name);

/// Distributes `loop` so that `node` is alone in a copy of it, and of each loop between them.
/// Returns the copies of `loop` in order.
llvm::SmallVector<LoopOp> isolate(mlir::Operation *node, LoopOp loop);

/// Distributes `loop` so that a copy of it begins with `node`, and returns that copy.
LoopOp cutBefore(mlir::Operation *node, LoopOp loop);

/// Exchanges a loop and its only child. The ops stay in place and trade names and marks.
void interchange(LoopOp outer, LoopOp inner);
/// The same, but the caller must exchange the statements' indices.
void swapLoops(LoopOp outer, LoopOp inner);

/// Sorts neighbouring nodes so that no dependence runs backwards, if that can be done.
void orderByDependences(llvm::ArrayRef<mlir::Operation *> nodes);

/// Whether two mappings, which may be null, differ only in their origin.
bool isSameMapping(MappingAttr one, MappingAttr other);

llvm::SmallVector<StageAttr> stagesOf(LoopOp loop);
void setStages(LoopOp loop, llvm::ArrayRef<StageAttr> stages);
bool touches(mlir::Operation *node, llvm::StringRef array);
/// Drops the stages of arrays that nothing in the loop touches any longer.
void pruneStages(LoopOp loop);

} // namespace gpuopt::scheduling

#endif
