#ifndef GPUOPT_FRONTEND_SIGNATURE_H
#define GPUOPT_FRONTEND_SIGNATURE_H

#include "Emitter.h"

#include "gpuopt/C/Signature.h"

namespace gpuopt::frontend {

/// Turns Clang's types into those of a signature, which need none of the user's headers or macros.
/// A reference becomes a pointer. What C cannot name becomes `void` or an incomplete struct behind
/// a pointer, and is refused elsewhere.
class SignatureBuilder {
public:
  /// With `isExact`, it also refuses what would change a C++ function's symbol.
  explicit SignatureBuilder(Emitter &b, bool isExact = false) : b(b), isExact(isExact) {}

  void addParameter(StringRef name, QualType type);
  void addVariable(const VarDecl *variable);
  c::SignatureAttr finish(QualType result, StringRef source = {}, ArrayRef<std::string> flags = {},
                          bool hasCxxLinkage = false);

private:
  mlir::Type require(QualType type);
  /// These give null for what C cannot name.
  mlir::Type convert(QualType type);
  mlir::Type convertUnqualified(QualType type);
  mlir::Type convertEnum(const clang::EnumDecl *list);
  mlir::Type convertRecord(const clang::RecordDecl *record);
  mlir::Attribute convertExtent(const Expr *expr);
  mlir::Type convertPointee(QualType type);
  mlir::Type qualify(mlir::Type converted, QualType type);

  Emitter &b;
  bool isExact;
  SmallVector<c::VariableAttr> parameters, variables;
  /// Null while a record is being converted, and for good if that has failed.
  llvm::DenseMap<const clang::RecordDecl *, mlir::Type> records;
  int enclosingRecords = 0;
};

/// The signature of a function that the library replaces. `externals` are the file-scope variables
/// that it uses.
c::SignatureAttr describeFunction(Emitter &b, const FunctionDecl *function,
                                  ArrayRef<const VarDecl *> externals, StringRef source,
                                  ArrayRef<std::string> flags);

} // namespace gpuopt::frontend

#endif
