#ifndef GPUOPT_FRONTEND_COUNTEDLOOP_H
#define GPUOPT_FRONTEND_COUNTEDLOOP_H

#include "Syntax.h"

namespace gpuopt::frontend {

/// A loop of any kind that tests first, as the parts of a `for`. Each may be null.
struct LoopSyntax {
  const Stmt *stmt, *init;
  const Expr *test, *step;
  SmallVector<const Stmt *, 2> body;
  /// If empty, it goes by its counter.
  StringRef name = {};
  /// The statement of the body in which `step` is an operand, as in `y[i++] = 0`.
  const Stmt *stepsIn = nullptr;
  /// Operands of the test's `&&` that have been tested before the loop.
  SmallVector<const Expr *, 1> settled = {};
};

/// A loop whose header moves one variable steadily towards its limits, and whose body neither
/// assigns that variable nor leaves early. Whether the limits stay fixed is left to the lowering.
struct CountedLoop {
  enum class Form : uint8_t {
    Plain,
    /// `for (i = n; i-- > 0;)`
    StepsInTest,
    /// `for (unsigned i = n - 1; i < n; i--)`
    WrapsBelowZero
  };

  /// `counter + offset op bound`, compared in the type of `bound`.
  struct Limit {
    clang::BinaryOperatorKind op;
    /// Null for zero.
    const Expr *bound = nullptr;
    const Expr *offset = nullptr;
    bool subtractsOffset = false;
  };

  const VarDecl *counter = nullptr;
  Form form = Form::Plain;
  /// The counter's first value, if it can go straight into the loop without being stored.
  const Expr *start = nullptr;
  SmallVector<Limit, 1> limits;
  /// Null for one.
  const Expr *step = nullptr;
  bool subtractsStep = false;
  bool isDownward = false;
  /// Whether the one limit is a variable that comes to meet the counter, as in `l < r; l++, r--`.
  bool isMet = false;
  /// What else the header does after each iteration.
  SmallVector<const Expr *> otherSteps;
};

/// `function` covers the whole function that the loop is in.
std::optional<CountedLoop> matchCountedLoop(const LoopSyntax &loop, const Uses &function,
                                            const clang::ASTContext &ast);

} // namespace gpuopt::frontend

#endif
