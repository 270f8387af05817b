// Small pieces of C as text.

#ifndef GPUOPT_LIB_HOST_CTEXT_H
#define GPUOPT_LIB_HOST_CTEXT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace gpuopt::host {

/// A name, a number or an operator.
struct Token {
  std::string text;
  bool followsSpace = false;
  /// Whether it is a name that a parameter could hide: no member's, and no tag.
  bool isOrdinaryName = false;
};

llvm::SmallVector<Token> tokenize(llvm::StringRef text);
std::string join(llvm::ArrayRef<Token> tokens);
/// The position of the `]` that matches the `[` at `opening`, or else of the last token.
size_t closingBracket(llvm::ArrayRef<Token> tokens, size_t opening);

bool isIdentifier(llvm::StringRef text);
/// A string literal with these bytes.
std::string quote(llvm::StringRef text);
/// `type name`, with no space after a `*`.
std::string declare(llvm::StringRef type, llvm::StringRef name);
/// `head(item, item, ...)` or the like, wrapped to 100 columns if it starts at column `indent`.
std::string wrapList(llvm::StringRef head, llvm::ArrayRef<std::string> items, unsigned indent = 0,
                     llvm::StringRef brackets = "()");

} // namespace gpuopt::host

#endif
