#ifndef GPUOPT_C_SIGNATURE_H
#define GPUOPT_C_SIGNATURE_H

#include "gpuopt/C/Scalars.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"

#include "gpuopt/C/SignatureDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "gpuopt/C/SignatureAttributes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "gpuopt/C/SignatureTypes.h.inc"

namespace gpuopt::c {

inline constexpr llvm::StringLiteral signatureName = "c.signature";

/// Null for a function that was written in MLIR and has not been raised.
SignatureAttr signatureOf(mlir::Operation *function);
void setSignature(mlir::Operation *function, SignatureAttr signature);

/// The C type that passes a number of the IR, or null.
ScalarType scalarFor(mlir::Type type);
/// `void *`.
mlir::Type untypedPointer(mlir::MLIRContext *context);

mlir::Type unqualified(mlir::Type type);
/// What a pointer points to or an array holds, with its qualifiers. Null for other types.
mlir::Type elementOf(mlir::Type type);
/// The type below all pointers and arrays, with its qualifiers.
mlir::Type innermost(mlir::Type type);
/// The row of a number, or of an enum's integer. Null for other types.
const Scalar *scalarOf(mlir::Type type);
/// The type of a variable that holds a parameter: `float (*)[n]` for `float [m][n]`.
mlir::Type decayed(mlir::Type type);
/// Whether a pointer or an array has elements whose size is not constant.
bool hasRunTimeRows(mlir::Type type);
/// The type of the part `.box.corner[1]` of a value, through any pointers and arrays on the way.
/// Null if there is none.
mlir::Type typeOfPart(mlir::Type whole, llvm::StringRef path);

/// What the label of a `gpuopt.argument` refers to: `n`, `box.x`, `&total` or `(A != 0)`.
struct Origin {
  /// The parameter or file-scope variable, or null.
  VariableAttr variable;
  bool isParameter = false;
  /// The part of it, and that part's type, which may be null.
  llvm::StringRef path = {};
  mlir::Type type = {};
  /// The label is `prefix`, the variable's name, `path` and `suffix`.
  llvm::StringRef prefix = {}, suffix = {};

  [[nodiscard]] bool isNullTest() const { return prefix == "("; }
};

Origin resolve(SignatureAttr signature, llvm::StringRef label);

} // namespace gpuopt::c

#endif
