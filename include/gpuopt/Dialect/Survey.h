// How the stages speak of tables of pointers. The stub lays the rows of one out as an array, so it
// must know which are used, and how much of each. Raising leaves *surveys* beside the inspector:
// functions with the same arguments, in which a `memref.prefetch` of a `gpuopt.array` reports an
// element. They read memory as it is on entry, and take the table's `first` subscripts to be 0.

#ifndef GPUOPT_DIALECT_SURVEY_H
#define GPUOPT_DIALECT_SURVEY_H

#include "gpuopt/Dialect/Inspector.h"

namespace gpuopt {

/// The runtime's GPUOPT_MAX_TABLE_RANK.
inline constexpr unsigned maxTableRank = 4;

/// Null unless `value` is an argument that the stub evaluates on entry.
inline OnEntryAttr evaluationOf(mlir::Value value) {
  auto argument = llvm::dyn_cast<mlir::BlockArgument>(value);
  auto function = llvm::dyn_cast<mlir::func::FuncOp>(value.getParentBlock()->getParentOp());
  return argument && function
             ? function.getArgAttrOfType<OnEntryAttr>(argument.getArgNumber(), attr::onEntry)
             : nullptr;
}

/// How many subscripts choose a row of a pointer, or of an array over one. 0 if it is no table.
inline unsigned tableRankOf(mlir::Value memory) {
  auto array = memory.getDefiningOp<ArrayOp>();
  OnEntryAttr evaluation = evaluationOf(array ? array.getBase() : memory);
  return evaluation ? evaluation.getFormula().getValue().getNumDims() : 0;
}

enum class Survey : uint8_t {
  /// Reports two corners of a box around all elements. A table need not have one.
  Box,
  /// Reports at least the first and the last element of each row.
  Rows
};

inline std::string surveyName(Survey kind, unsigned argument) {
  return (kind == Survey::Box ? "box." : "rows.") + std::to_string(argument);
}

/// Null if there is none.
inline mlir::func::FuncOp findSurvey(Survey kind, mlir::BlockArgument table) {
  auto function = llvm::cast<mlir::func::FuncOp>(table.getOwner()->getParentOp());
  auto module = llvm::dyn_cast_if_present<mlir::ModuleOp>(
      mlir::SymbolTable::lookupSymbolIn(function->getParentOp(), inspectorModuleName(function)));
  return module ? module.lookupSymbol<mlir::func::FuncOp>(surveyName(kind, table.getArgNumber()))
                : nullptr;
}

} // namespace gpuopt

#endif
