// The function as C sees it.

#ifndef GPUOPT_LIB_HOST_SIGNATURE_H
#define GPUOPT_LIB_HOST_SIGNATURE_H

#include "CText.h"
#include "gpuopt/Host/Stub.h"
#include "llvm/ADT/StringSet.h"

namespace gpuopt::host {

struct Parameter {
  std::string name;
  mlir::Type type;
};

/// An argument of the MLIR function.
struct Argument {
  /// As the user knows it, and as an expression over the stub's parameters.
  std::string label, expression;
  int64_t elementBytes = 1;
  /// The file-scope variable that it comes from, if any.
  std::string variable = {};
};

struct SizeExpression {
  std::string text;
  bool readsMemory = false, divides = false;
};

/// Every name of the stub's own begins with `gpuopt_`. Parameters are renamed if they do too, or
/// if they are keywords of C++.
class Signature {
public:
  static mlir::FailureOr<Signature> get(mlir::func::FuncOp function, llvm::StringRef suffix);

  /// Checks that an entry is one expression without effects, and widens its integers to 64 bits.
  mlir::FailureOr<SizeExpression> translateSize(SizeAttr entry, llvm::StringRef array) const;

  [[nodiscard]] bool returnsValue() const { return !!typed.getResult(); }
  /// The declarations of the parameters, in one of the two languages.
  [[nodiscard]] llvm::SmallVector<std::string> declarations(bool inCxx) const;
  [[nodiscard]] llvm::SmallVector<std::string> names() const;
  /// `wish`, made to differ from all names in the parameters' declarations.
  [[nodiscard]] std::string freshName(llvm::StringRef wish) const;
  /// A name in the stub that belongs to this function. The regions of a module share one stub.
  [[nodiscard]] std::string own(llvm::StringRef wish) const {
    return wish.str() + (isRegion ? "_" + name : "");
  }

  c::SignatureAttr typed;
  /// What the library exports, and what the source defines.
  std::string name, originalName;
  std::string result, prelude, source;
  std::vector<std::string> flags, variables;
  bool isCxx = false, hasCxxLinkage = false, isRegion = false;
  llvm::SmallVector<Parameter> parameters;
  llvm::SmallVector<Argument> arguments;

private:
  mlir::FailureOr<SizeExpression> translateExpression(llvm::StringRef expression, SizeAttr entry,
                                                      llvm::StringRef array) const;
  void readParameters();
  mlir::LogicalResult readArguments(mlir::func::FuncOp function);

  llvm::StringMap<std::string> renamed;
  llvm::StringSet<> usedNames, integers, pointers;
};

/// The text of F.h.
std::string emitHeader(const Signature &signature, const StubOptions &options);

} // namespace gpuopt::host

#endif
