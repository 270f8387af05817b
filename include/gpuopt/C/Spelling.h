// Signatures as C text.

#ifndef GPUOPT_C_SPELLING_H
#define GPUOPT_C_SPELLING_H

#include "gpuopt/C/Signature.h"

namespace gpuopt::c {

/// `const float name[m][n]`, or without a name the type alone. A null type is `void`.
std::string declare(mlir::Type type, llvm::StringRef name = {});
inline std::string declare(VariableAttr variable) {
  return declare(variable.getType(), variable.getName());
}

/// What must stand before the signature's declarations: includes, types, and the file-scope
/// variables. It needs none of the user's headers.
std::string prelude(SignatureAttr signature);

} // namespace gpuopt::c

#endif
