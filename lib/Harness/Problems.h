// Chooses the scalar arguments to run with, and works out the arrays that they need.

#ifndef GPUOPT_HARNESS_PROBLEMS_H
#define GPUOPT_HARNESS_PROBLEMS_H

#include "Subject.h"
#include "runner/protocol.h"

namespace gpuopt {

/// A value for each of a subject's arguments: an IntegerAttr, a FloatAttr, or an ArrayAttr of two
/// for a complex number. It is null for a pointer.
using Scalars = llvm::SmallVector<mlir::Attribute>;

/// The elements of one array.
struct Extent {
  int64_t first = 0, count = 0;
  /// The declared sizes after the first.
  llvm::SmallVector<int64_t> innerSizes;
};

/// As in runner/plan.h, with arrays by their places among the pointers.
struct Plant {
  struct Step {
    int64_t count, slotBytes, rowBytes;
  };

  int64_t holder, offset;
  int64_t target = -1, value = 0, bytes = sizeof(void *);
  bool isNull = false;
  llvm::SmallVector<Step, 0> steps = {};
};

struct Problem {
  Scalars scalars;
  /// The scalars as `--arg` takes them.
  std::string label;
  /// One for each pointer.
  std::vector<Extent> extents;
  std::vector<Plant> plants;
  /// How to fill and place the arrays.
  int64_t lowestInteger = 0, highestInteger = 0;
  gpuopt_values values = GPUOPT_POSITIVE;
  /// Numbers that the function compares data with.
  std::vector<double> landmarks;
  bool misaligned = false;
  /// Roughly how many iterations it takes.
  double work = 0;
  /// Whether it has unusual values or scalars, for which the function may not be meant.
  bool isWider = false;
  bool timed = false;

  /// Whether it is small enough for the C to be watched for coverage and undefined behaviour.
  [[nodiscard]] bool isWatched() const { return !timed && work <= maxWatchedWork; }
  static constexpr double maxWatchedWork = 2e7;
};

/// Parses `NAME=VALUE` assignments. The scalars that they do not name are null.
llvm::Expected<Scalars> parseScalars(const Subject &subject,
                                     llvm::ArrayRef<std::string> assignments);

/// Completes `given` in several ways that satisfy the function's assumptions. If `timed`, the last
/// problem is the one to time, and the others ignore the large values of `given`. If it
/// `varies`, they take the branches of several modes, and avoid sizes that leave a loop empty.
mlir::FailureOr<std::vector<Problem>> chooseProblems(const Subject &subject, const Scalars &given,
                                                     bool timed, bool varies, unsigned seed);

/// Adds small problems with wider data, with the scalars that select each branch, and with those
/// that `specialize` names. Returns whether `given` makes some of them too large.
bool addWiderProblems(const Subject &subject, const Scalars &given, unsigned seed,
                      std::vector<Problem> &problems);

/// The last of `gpuopt_values` for which the recipe keeps its promises about reals.
gpuopt_values widestReals(const Subject &subject);

/// Completes `given` to a problem that fills a large GPU. If its arrays must be made, not only
/// described, it is smaller.
mlir::FailureOr<Problem> chooseLargeProblem(const Subject &subject, const Scalars &given,
                                            bool makesArrays, unsigned seed);

} // namespace gpuopt

#endif
