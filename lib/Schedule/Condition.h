#ifndef GPUOPT_LIB_SCHEDULE_CONDITION_H
#define GPUOPT_LIB_SCHEDULE_CONDITION_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// Replaces each name in C text, such as `n` or `box.x`, by what `replace` gives for it.
std::string replaceNames(llvm::StringRef text,
                         llvm::function_ref<std::string(llvm::StringRef)> replace);

/// An array or a number that is evaluated on entry may go by its last names alone: `p->rows` by
/// `rows`, and `*n` by `n`. Any other name, or one that fits several, is returned as it is.
llvm::StringRef fullName(NestOp nest, llvm::StringRef name, bool isArray);

/// The argument of the nest's function that C calls `name`, or null.
mlir::BlockArgument argumentNamed(NestOp nest, llvm::StringRef name);

/// Reads affine comparisons of the indices of `loops` and of integer parameters. The set has one
/// dimension for each loop.
mlir::FailureOr<isl::set> parseCondition(NestOp nest, llvm::ArrayRef<LoopOp> loops,
                                         llvm::StringRef text, mlir::Location loc);

/// Makes parameters of the nest out of the function's arguments that a parsed condition uses.
void addParametersOf(NestOp nest, const isl::set &condition);

} // namespace gpuopt::scheduling

#endif
