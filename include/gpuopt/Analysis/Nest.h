// A nest's tree, and its sets and functions as isl objects.

#ifndef GPUOPT_ANALYSIS_NEST_H
#define GPUOPT_ANALYSIS_NEST_H

#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Polyhedral/Isl.h"

namespace gpuopt {

/// The statements at or under `node`, in the order of the tree.
llvm::SmallVector<StatementOp> statementsIn(mlir::Operation *node);
/// The loops around `node`, outermost first.
llvm::SmallVector<LoopOp> loopsAround(mlir::Operation *node);
/// The number of loops around `node`, which for a loop is its position in a schedule.
unsigned depthOf(mlir::Operation *node);
/// The number of loops around both nodes.
unsigned sharedDepth(mlir::Operation *first, mlir::Operation *second);
/// Whether `first` comes before `second` in the tree. Neither holds the other.
bool precedes(mlir::Operation *first, mlir::Operation *second);

/// What is known of the parameters.
isl::set contextOf(NestOp nest);
/// The value of a parameter, or null if it is a bound's or unknown.
mlir::Value parameterValue(NestOp nest, llvm::StringRef name);
/// The bound that defines a parameter, or null.
BoundOp boundNamed(NestOp nest, llvm::StringRef name);
/// Adds a parameter, under `wanted` or a name like it, and returns that name.
std::string addParameter(NestOp nest, llvm::StringRef wanted, mlir::Value value);

/// The domain of a statement or a bound, within the nest's context.
isl::set domainOf(mlir::Operation *op);
/// Lets every `gpuopt.bound` in a set take any value.
isl::set withoutBounds(NestOp nest, isl::set set);

isl::pw_multi_aff scheduleOf(StatementOp statement);
void setSchedule(StatementOp statement, const isl::pw_multi_aff &schedule);
/// Replaces the function that gives the loop indices in each of the statement's permits.
void editPermits(StatementOp statement,
                 llvm::function_ref<isl::pw_multi_aff(const isl::pw_multi_aff &)> edit);
/// Relates each iteration to the indices of the loops around it.
isl::map indicesOf(StatementOp statement);
/// The values that the indices of `loop` (last) and the loops around it take together.
isl::set iterationsOf(LoopOp loop);

} // namespace gpuopt

#endif
