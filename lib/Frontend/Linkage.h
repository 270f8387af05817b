// What a name stands for once the program is linked and has started, which need not be what the
// file shows.

#ifndef GPUOPT_FRONTEND_LINKAGE_H
#define GPUOPT_FRONTEND_LINKAGE_H

#include "Emitter.h"

namespace gpuopt::frontend {

/// Whether `callee` is the compiler's or the C or C++ library's, and no namesake.
bool isFromLibrary(const FunctionDecl *callee);
/// Whether this is `std::min` or `std::max` of two numbers, which refers to one of them.
bool isStdExtreme(const clang::CallExpr *call);
/// Whether the file defines a function that the compiler would otherwise know as the library's.
bool hidesBuiltin(const FunctionDecl *function);

/// Refuses a function whose place the library cannot take.
void checkReplaceable(Emitter &b, const FunctionDecl *function);
/// Refuses a helper whose calls may reach another definition.
void checkInlinable(Emitter &b, const FunctionDecl *definition);
/// Whether a variable holds its initialiser in every program and for good.
bool isConstantVariable(const VarDecl *variable);
/// Refuses a file-scope variable that the stub cannot refer to by its name.
void checkReachable(Emitter &b, const VarDecl *variable);
/// Refuses code that runs before or after `main` and has to do with `variables`. The library leaves
/// it out, since the program may also link the file itself.
void checkStartup(Emitter &b, ArrayRef<const VarDecl *> variables);
/// Refuses a function with host code if its library, which has copies of the file's static
/// variables, could part ways with the rest of the file.
void checkSeparable(Emitter &b, const FunctionDecl *function);

/// What a function can reach, through bodies and initialisers. The functions are the user's.
struct Dependencies {
  SmallVector<const FunctionDecl *> defined, undefined;
  SmallVector<const VarDecl *> variables;
};
Dependencies dependenciesOf(const FunctionDecl *function);

/// Whether this is a copy of a declaration in another file, so that host code cannot name it.
bool isImported(const clang::Decl *decl);
void markImported(clang::Decl *decl);
/// Why a function that another file defines has not been copied, as in "is defined in...". Or
/// empty.
StringRef whyUndefined(const FunctionDecl *function);
void explainUndefined(const FunctionDecl *function, const llvm::Twine &cause);
/// Refuses a variable that is no constant, and that code in another file cannot reach.
void checkSharable(Emitter &b, const VarDecl *variable);
/// Refuses a variable that another file cannot reach by its symbol.
void checkHasSymbol(Emitter &b, const VarDecl *variable);

} // namespace gpuopt::frontend

#endif
