#ifndef GPUOPT_LIB_RAISE_REFERENCES_H
#define GPUOPT_LIB_RAISE_REFERENCES_H

#include "FindStatements.h"

#include <deque>

namespace gpuopt::raising {

/// A `memref.load` or a `memref.store` on its way to becoming a `gpuopt` one.
struct Reference {
  bool writes() const;
  /// The op's own subscripts, which belong to the last dimensions of `array`.
  mlir::MutableOperandRange indices() const;
  bool isConditional() const;
  bool isIndirect() const;
  /// Sets `polynomials` and `subscripts` from the op.
  void evaluate(Prologue &prologue);

  mlir::Operation *op;
  const Site *site;
  /// The iterations in which the op may run.
  Scope scope;
  llvm::SmallVector<Guard> guards;
  mlir::Value array;
  std::vector<std::optional<Polynomial>> polynomials;
  /// One for each dimension of `array`; none where it is indirect.
  std::vector<std::optional<isl::pw_aff>> subscripts;
};

/// Elements stay where they are as more are added. One whose `op` is null has been dropped.
using References = std::deque<Reference>;
using ReferenceList = llvm::SmallVector<Reference *>;

References findReferences(Prologue &prologue, Outline &outline);
llvm::MapVector<mlir::Value, ReferenceList> byArray(References &references);

/// Replaces the op by a `gpuopt.load` or a `gpuopt.store`.
void convert(Prologue &prologue, const Reference &reference);

} // namespace gpuopt::raising

#endif
