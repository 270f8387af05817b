// The threads of a block fill a slab together, 16 bytes each in a turn. Where the statement does
// not run they write 0, and read nothing.

#ifndef GPUOPT_EMIT_MATRIX_FILLER_H
#define GPUOPT_EMIT_MATRIX_FILLER_H

#include "Matrix/Site.h"

namespace gpuopt::matrix {

class Filler {
public:
  Filler(Site &site, const Slab &slab, bool isSubtracted);

  /// Does what need not wait for the present slab's product: an asynchronous copy into the stage
  /// `place`, or else reads into registers.
  void start(Index number, Index place);
  /// Does the rest.
  void finish(Index number, Index place);
  /// Does both, in a rolled loop.
  void fillCompactly(Index number, Index place);

private:
  enum class Step : uint8_t { read, write, both };

  /// One turn of one thread.
  struct Piece {
    Index turn, line, along, place;
  };

  void fillRolled(const Scope &scope, Index place);
  void gather(Index number, Index place);
  void visit(Step step, const Scope &scope, Index place);
  void forEachPiece(Unrolling unrolling, Index place, llvm::function_ref<void(const Piece &)> body);
  Scope locate(Scope scope, const Piece &piece, Index inRun) const;
  void visitPiece(const Scope &scope, const Piece &piece);
  void moveWhole(Step step, const Scope &scope, const Piece &piece);
  void moveGuarded(Step step, const Scope &scope, const Piece &piece, Unrolling unrolling);
  void move(Step step, const Scope &scope, const Piece &piece, Index inRun);
  void writeHeld(Index number, Index place);
  mlir::Value createFill();
  mlir::Value staged(mlir::Value value);
  void write(mlir::Value value, const Piece &piece, Index inRun);

  Site &site;
  const Slab &slab;
  bool isSubtracted;
  /// Whether the factor uses the counters of ragged loops, so that its elements are no runs.
  bool isRagged;
  /// The elements of a piece, and the pieces of a thread.
  int64_t run, turns;
  /// The indices at which the statement reads the factor, and those of a whole slab.
  isl::set valid, box;
  /// The ops of the factor up to its reads, and those that work on what they give.
  llvm::SmallVector<mlir::Operation *> early, late;
  /// Those that a gather takes out of `early`, since the term decides them, and their values.
  llvm::SmallVector<mlir::Operation *> ofTerm;
  mlir::IRMapping known;
  /// The registers of the values that pass from those to these. There are none if nothing waits.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>> waiting;
};

} // namespace gpuopt::matrix

#endif
