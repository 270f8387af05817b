// Sources that ask which compiler reads them, as by `#ifdef __clang__`.

#ifndef GPUOPT_FRONTEND_COMPILERNAME_H
#define GPUOPT_FRONTEND_COMPILERNAME_H

#include "clang/Lex/Preprocessor.h"

namespace gpuopt::frontend {

using MacroObserver = std::function<void(const clang::IdentifierInfo &, clang::SourceLocation)>;

/// Reports each macro that the user's own files test or expand.
void observeMacroTests(clang::Preprocessor &reader, MacroObserver observer);
/// Makes the user's own files, and not the system's, see the macros that GCC names itself by.
void poseAsGcc(clang::Preprocessor &reader, llvm::StringRef version);
/// Sets `where` to the first place at which the user's own files ask which compiler reads them.
void findCompilerTest(clang::Preprocessor &reader, clang::SourceLocation &where);

} // namespace gpuopt::frontend

#endif
