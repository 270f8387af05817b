// The C that host code gets around a region. The statements stay where they are, as the fallback,
// and every line keeps its number.

#ifndef GPUOPT_FRONTEND_REGIONS_REWRITING_H
#define GPUOPT_FRONTEND_REGIONS_REWRITING_H

#include "Region.h"

namespace gpuopt::frontend {

/// The bytes `[begin, end)` of a file.
struct TextRange {
  clang::FileID file;
  unsigned begin, end;
};

/// Where a statement is written, with its semicolon. Nothing if a macro or an `#include` makes both
/// a part of it and something else.
std::optional<TextRange> textOf(const Stmt *stmt, const clang::ASTContext &ast);

struct Rewriting {
  TextRange range;
  std::string opening, closing;
  /// What goes before the file, and after it.
  SmallVector<std::string> declarations, definitions;
};

Rewriting rewrite(const Region &region, StringRef name, const clang::ASTContext &ast);

} // namespace gpuopt::frontend

#endif
