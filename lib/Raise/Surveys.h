#ifndef GPUOPT_LIB_RAISE_SURVEYS_H
#define GPUOPT_LIB_RAISE_SURVEYS_H

#include "References.h"
#include "gpuopt/Dialect/Survey.h"

namespace gpuopt::raising {

/// Elements of one array over a table that are read, or written.
struct TableFootprint {
  ArrayOp view;
  bool writes;
  isl::set elements;
};

/// Loads and stores, by their locations and whether they write.
using AccessPlaces = llvm::DenseSet<std::pair<mlir::Location, unsigned>>;

/// Makes the surveys of a function's tables of pointers.
class Surveys {
public:
  explicit Surveys(Prologue &prologue) : prologue(prologue) {}

  /// Before the arrays get other views.
  void collect(References &references);
  /// Once the prologue is finished. `sequential` is the function before it became a nest.
  mlir::LogicalResult add(mlir::func::FuncOp sequential);

private:
  struct Table {
    /// What is accessed for certain, and a superset of the rest if `isBounded`.
    llvm::SmallVector<TableFootprint> certain, possible;
    bool isBounded = true;
    AccessPlaces uncertain;
  };

  void collect(Table &table, llvm::ArrayRef<Reference *> references);

  Prologue &prologue;
  llvm::MapVector<mlir::Value, Table> tables;
};

/// Slices a copy of the sequential function down to a survey of `accesses` to one table.
mlir::LogicalResult sliceSurvey(mlir::func::FuncOp survey, mlir::Value table,
                                const AccessPlaces &accesses);

} // namespace gpuopt::raising

#endif
