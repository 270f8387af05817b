// Values for a function's integer arguments that meet its `gpuopt.require`s and fit their C types,
// so that an example describes a call that can happen. The parameters of a nest are arbitrary
// functions of the arguments, such as products, so isl only proposes values. They are then computed
// through, and repaired one argument at a time while that mends an assumption.

#ifndef GPUOPT_LIB_ANALYSIS_ALLOWEDARGUMENTS_H
#define GPUOPT_LIB_ANALYSIS_ALLOWEDARGUMENTS_H

#include "gpuopt/Analysis/Folder.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Dialect/ProgramOps.h"

namespace gpuopt {

class AllowedArguments {
public:
  using Values = llvm::SmallVector<int64_t>;

  explicit AllowedArguments(NestOp nest);

  /// Small values, one for each integer argument, with which `set` is not empty.
  std::optional<Values> findFor(const isl::set &set) const;
  /// Adds values for the other arguments to those of `given`.
  std::optional<Values> complete(llvm::ArrayRef<mlir::BlockArgument> given,
                                 llvm::ArrayRef<int64_t> values) const;

  Folder folderFor(const Values &values) const;
  /// Fixes the parameters that follow from the arguments.
  isl::set fix(isl::set set, const Values &values) const;
  /// As "n=2", for the arguments that `wanted` are computed from.
  llvm::SmallVector<std::string> spell(const Values &values,
                                       llvm::ArrayRef<mlir::Value> wanted) const;

private:
  struct Argument {
    mlir::BlockArgument value;
    int64_t least, greatest;
  };
  using Faults = llvm::function_ref<unsigned(const Values &)>;

  unsigned countViolations(const Values &values) const;
  Values candidates(const Values &values) const;
  std::optional<Values> repair(Values values, llvm::ArrayRef<mlir::BlockArgument> pinned,
                               Faults faults) const;
  const Argument *argumentBehind(llvm::StringRef parameter) const;

  NestOp nest;
  llvm::SmallVector<Argument> arguments;
  llvm::SmallVector<RequireOp> requirements;
  /// The numbers that the prologue mentions.
  llvm::SetVector<int64_t> constants;
  mutable int64_t triesLeft = 4096;
};

} // namespace gpuopt

#endif
