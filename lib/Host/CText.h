// Small pieces of C as text.

#ifndef GPUOPT_LIB_HOST_CTEXT_H
#define GPUOPT_LIB_HOST_CTEXT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace gpuopt::host {

/// Bytes beyond ASCII are parts of accented letters.
bool isNameByte(char c);
bool isIdentifier(llvm::StringRef text);
/// Whether a name belongs to the generated library.
inline bool isOurs(llvm::StringRef name) { return name.starts_with_insensitive("gpuopt_"); }
/// A string literal with these bytes.
std::string quote(llvm::StringRef text);
/// `type name`, with no space after a `*`.
std::string declare(llvm::StringRef type, llvm::StringRef name);
/// `head(item, item, ...)` or the like, wrapped to 100 columns if it starts at column `indent`.
std::string wrapList(llvm::StringRef head, llvm::ArrayRef<std::string> items, unsigned indent = 0,
                     llvm::StringRef brackets = "()");

} // namespace gpuopt::host

#endif
