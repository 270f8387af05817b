// Finds what a command names, or says what it might have meant.

#ifndef GPUOPT_SCHEDULE_LOOKUP_H
#define GPUOPT_SCHEDULE_LOOKUP_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// These report at `loc` and return null when there is none.
StatementOp findStatement(NestOp nest, int64_t number, mlir::Location loc);
LoopOp findLoop(StatementOp statement, llvm::StringRef name, mlir::Location loc);

/// The arrays that `name` stands for among those accessed in a nest. None is reported at `loc`.
llvm::SmallVector<mlir::Value> findArrays(NestOp nest, llvm::StringRef name, mlir::Location loc);

/// Whether unroll-and-jam made the loop. Recipes do not see it.
inline bool isHidden(LoopOp loop) { return loop.getName().contains('.'); }

bool isIdentifier(llvm::StringRef name);

} // namespace gpuopt::scheduling

#endif
