// The function under test, as its caller sees it.

#ifndef GPUOPT_HARNESS_SUBJECT_H
#define GPUOPT_HARNESS_SUBJECT_H

#include "gpuopt/C/Signature.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Harness/Pack.h"

namespace gpuopt {

/// A number within an array's element. `kind` is `f`loating, `i`nteger, `u`nsigned or `b`oolean.
struct Field {
  std::string suffix;
  int64_t offset, bytes;
  char kind;
};

struct Argument {
  /// A C expression, such as `n`, `box.x` or `A`; `return` for the returned value.
  std::string name;
  mlir::Type type;
  /// The parameter or file-scope variable that it comes from. Empty for the returned value.
  c::Origin origin;

  // For scalars.
  /// As that of a `Field`.
  char kind = 'i';
  /// If this is the outcome of testing a pointer against null: that pointer's name.
  std::string testedPointer;

  // For pointers.
  bool isResult = false;
  int64_t elementBytes = 0;
  std::vector<Field> fields;
  /// In the imported function.
  llvm::SmallVector<ArrayOp> views;
  /// In the scheduled function.
  llvm::SmallVector<RangeOp> ranges;
  /// Its entry in the size table, if it has one and needs it.
  llvm::StringRef size;
  /// Whether a size entry reads it, as `start[n]` does the offsets of a sparse matrix.
  bool holdsOffsets = false;
  /// Whether data decides its extent, and neither its declaration nor a size entry hints at that.
  bool isOpenEnded = false;
  /// Whether it is a file-scope array that is declared as `extern float x[]`.
  bool isUnsized = false;

  [[nodiscard]] bool isPointer() const { return mlir::isa<mlir::MemRefType>(type); }
  [[nodiscard]] bool isNullTest() const { return origin.isNullTest(); }
  [[nodiscard]] bool isFileScope() const {
    return origin.variable && !origin.isParameter && !isNullTest();
  }
  /// The file-scope variable that it is part of.
  [[nodiscard]] llvm::StringRef variable() const { return origin.variable.getName(); }
};

struct Subject {
  explicit Subject(const RecipeResult &recipe);

  auto pointers() const {
    return llvm::make_filter_range(arguments, [](const Argument &a) { return a.isPointer(); });
  }

  std::string name;
  c::SignatureAttr signature;
  std::vector<Argument> arguments;
  /// The inexact operations that the recipe asked for.
  bool fastMath = false, textureFilter = false;
  /// Whether a product of reals may be taken in another order, and so overflow elsewhere.
  bool reordersProduct = false;

  /// The function before and after the recipe. They are copies, since evaluation may edit them.
  mlir::OwningOpRef<mlir::func::FuncOp> imported, scheduled;
};

} // namespace gpuopt

#endif
