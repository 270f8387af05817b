#ifndef GPUOPT_FRONTEND_EXTENSIONS_H
#define GPUOPT_FRONTEND_EXTENSIONS_H

#include "Emitter.h"

#include "clang/Lex/Preprocessor.h"

namespace gpuopt::frontend {

/// The attributes and pragmas that change what a program means to GCC, and that Clang ignores. They
/// leave no trace in the AST, so they are found among the tokens.
class Extensions {
public:
  /// Before the first token.
  void attach(clang::Preprocessor &reader);
  void read(const clang::Token &token);

  /// Refuses `function` if one of them, or an attribute that lowering lacks, applies to it or to a
  /// type that it uses.
  void check(Emitter &b, const FunctionDecl *function);

private:
  /// An extension, and the stretch of the source whose types or functions it applies to.
  struct Mark {
    std::string name, arguments;
    clang::SourceLocation where, begin, end;
    /// How many braces are open at an attribute, or 0 for a pragma.
    size_t depth = 0;

    [[nodiscard]] bool isForFunctions() const { return name == "optimize" || name == "target"; }
  };
  /// Where the last declaration within a pair of braces ended, and the last inner pair.
  struct Scope {
    clang::SourceLocation semicolon, statement;
  };

  void readAttribute(const clang::Token &token);
  void readPragma(StringRef name, clang::SourceLocation where, std::string arguments);
  void checkDecl(Emitter &b, const clang::Decl *decl) const;
  void checkType(Emitter &b, QualType type);
  void checkStmt(Emitter &b, const Stmt *stmt);

  std::vector<Mark> marks;
  SmallVector<Scope> scopes = {{}};
  /// The places of the `push_options` that are in force.
  SmallVector<size_t> pushed;
  /// The last `#pragma GCC target`, while it is in force.
  clang::SourceLocation target;
  /// The parentheses that are open within an attribute, or -1 outside, and the token before.
  int parentheses = -1;
  bool readsArguments = false;
  StringRef previous;
  llvm::SmallPtrSet<const clang::Type *, 32> checked;
};

} // namespace gpuopt::frontend

#endif
