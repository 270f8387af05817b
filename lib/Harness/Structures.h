// Arguments that the function finds in memory: sizes by address, fields, and pointers to further
// arrays. They are chosen like any others, and then planted where the function looks for them.

#ifndef GPUOPT_HARNESS_STRUCTURES_H
#define GPUOPT_HARNESS_STRUCTURES_H

#include "Problems.h"

namespace gpuopt {

/// Fills in what the arguments' `evaluation`s say, once all are listed.
void relateArguments(Subject &subject);

/// Refuses arguments that cannot be made up.
mlir::LogicalResult checkInventable(const Subject &subject);

/// How the arrays of one problem hang together.
class Structure {
public:
  /// Sets the derived ones among `scalars`.
  Structure(const Subject &subject, Scalars &scalars);

  /// Makes room for the tables, and for all that is planted.
  void widen(std::vector<Extent> &extents) const;

  std::vector<Plant> plants;

private:
  /// From `first` up to `end`.
  struct Interval {
    int64_t first = 0, end = 0;
    void include(Interval other);
  };
  /// Subscripts for each dimension that chooses a row, and then bytes.
  using Box = llvm::SmallVector<Interval>;

  void deriveDistances();
  Box surveyOf(unsigned table) const;
  void includeInHolder(unsigned argument);
  void layOut(unsigned table);
  void plant(unsigned argument);
  int64_t evaluate(unsigned argument, llvm::ArrayRef<int64_t> subscripts = {}) const;
  int64_t rowOffset(unsigned table, llvm::ArrayRef<int64_t> subscripts) const;

  const Subject &subject;
  Scalars &scalars;
  /// For each pointer: a made-up address, what is used of it, and a table's layout.
  llvm::SmallVector<int64_t> addresses;
  llvm::SmallVector<Box> boxes;
  llvm::SmallVector<llvm::SmallVector<int64_t>> firsts, pitches;
};

} // namespace gpuopt

#endif
