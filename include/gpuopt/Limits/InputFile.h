#ifndef GPUOPT_LIMITS_INPUTFILE_H
#define GPUOPT_LIMITS_INPUTFILE_H

#include "llvm/Support/Error.h"

namespace gpuopt {

constexpr size_t maxInputMegabytes = 64;

/// The text of a file without its byte-order mark. A binary, UTF-16 or huge file is an error, which
/// reads "cannot read 'path': cause".
llvm::Expected<std::string> readText(llvm::StringRef path, size_t maxMegabytes = maxInputMegabytes);

/// The same for MLIR, which may also be bytecode or, with `-`, the standard input.
llvm::Expected<std::string> readIR(llvm::StringRef path);

} // namespace gpuopt

#endif
