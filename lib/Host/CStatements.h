// Loops, branches and scalar ops as C statements.

#ifndef GPUOPT_HOST_CSTATEMENTS_H
#define GPUOPT_HOST_CSTATEMENTS_H

#include "CExpressions.h"
#include "Signature.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace gpuopt::host {

/// Writes one C function. A subclass adds the ops that have effects.
class StatementEmitter {
public:
  virtual ~StatementEmitter() = default;

  llvm::raw_ostream &line() { return os.indent(2 * depth); }
  /// A variable or a literal, or "" if the value has not been emitted.
  std::string nameOf(mlir::Value value) const { return names.lookup(value); }
  std::string freshName(llvm::StringRef prefix) {
    return prefix.str() + std::to_string(variableCount++);
  }

protected:
  /// The function takes the call, and the scalar arguments of `function`.
  void openFunction(llvm::StringRef name, mlir::func::FuncOp function, const Signature &signature,
                    llvm::function_ref<bool(mlir::Value)> isUsed);
  mlir::LogicalResult emitBlock(mlir::Block &block);
  virtual mlir::LogicalResult emitOp(mlir::Operation *op);
  /// Follows the header of a loop.
  virtual void beginIteration(mlir::Operation * /*loop*/) {}

  void open(const llvm::Twine &head) { os.indent(2 * depth++) << head << "{\n"; }
  void close() { os.indent(2 * --depth) << "}\n"; }
  std::string newVariable(mlir::Type type, llvm::StringRef initialValue);
  void define(mlir::Value value, llvm::StringRef initialValue);
  llvm::SmallVector<std::string> namesOf(mlir::ValueRange values) const {
    return llvm::map_to_vector(values, [&](mlir::Value value) { return nameOf(value); });
  }

  llvm::DenseMap<mlir::Value, std::string> names;
  unsigned depth = 0;
  std::string text;

private:
  mlir::LogicalResult emitScalar(mlir::Operation *op);
  mlir::LogicalResult emitIf(mlir::scf::IfOp op);
  mlir::LogicalResult emitFor(mlir::scf::ForOp op);
  mlir::LogicalResult emitWhile(mlir::scf::WhileOp op);
  void assign(mlir::ValueRange variables, mlir::ValueRange values);

  unsigned variableCount = 0;
  llvm::raw_string_ostream os{text};
};

} // namespace gpuopt::host

#endif
