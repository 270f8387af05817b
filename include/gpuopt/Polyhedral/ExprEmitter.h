#ifndef GPUOPT_POLYHEDRAL_EXPREMITTER_H
#define GPUOPT_POLYHEDRAL_EXPREMITTER_H

#include "gpuopt/Polyhedral/Isl.h"
#include "mlir/IR/Builders.h"

#include <functional>

namespace gpuopt::poly {

/// Emits functions of parameters, and conditions on them, as `affine` and `arith` ops.
class ExprEmitter {
public:
  /// Gives the index value of a parameter.
  using Lookup = std::function<mlir::Value(llvm::StringRef)>;

  /// `known` holds wherever the emitted code runs.
  ExprEmitter(mlir::OpBuilder &builder, mlir::Location loc, isl::set known, Lookup lookup);

  /// An index value, which means nothing where `function` is not defined.
  mlir::Value emit(const isl::pw_aff &function);
  /// An i1 value.
  mlir::Value emit(const isl::set &condition);
  /// The same for the expressions of a tree that isl has generated.
  mlir::Value emitIndex(const isl::ast_expr &expr);
  mlir::Value emitCondition(const isl::ast_expr &expr);

private:
  mlir::Value emitNonLinear(const isl::ast_expr_op &op);
  mlir::AffineExpr toLinear(const isl::ast_expr &expr, llvm::SmallVectorImpl<mlir::Value> &terms);

  mlir::OpBuilder &builder;
  mlir::Location loc;
  isl::set known;
  Lookup lookup;
};

/// The same as C text, for people to read.
std::string toC(const isl::pw_aff &function, const isl::set &known);
std::string toC(const isl::set &condition, const isl::set &known);

} // namespace gpuopt::poly

#endif
