// The decisions of a function that its scalar arguments settle, and scalars that settle them
// otherwise.

#ifndef GPUOPT_HARNESS_BRANCHES_H
#define GPUOPT_HARNESS_BRANCHES_H

#include "Problems.h"
#include "llvm/ADT/SetVector.h"

namespace gpuopt {

/// A condition and its value, or a loop's counter and whether the loop is entered.
using Outcome = llvm::PointerIntPair<mlir::Value, 1, bool>;

inline bool isLoop(Outcome outcome) { return !outcome.getPointer().getType().isInteger(1); }

/// Those that a call with these scalars comes to, whatever its arrays hold.
llvm::SetVector<Outcome> findOutcomes(mlir::func::FuncOp function, const Scalars &scalars);

/// How many loops such a call enters.
size_t countLoops(mlir::func::FuncOp function, const Scalars &scalars);

/// The constants that a flag or a mode is tested for. Nothing if `value` has any other use.
llvm::SmallVector<int64_t> findModes(mlir::Value value);

/// A new value for one argument.
using Change = std::pair<unsigned, mlir::Attribute>;

/// Changes that may reverse a decision, the more ordinary ones first.
llvm::SetVector<Change> proposeChanges(const Subject &subject, const Scalars &scalars,
                                       mlir::Value decision);

/// The constants and scalars that the function compares with anything but its counters.
std::vector<double> findLandmarks(mlir::func::FuncOp function, const Scalars &scalars);

} // namespace gpuopt

#endif
