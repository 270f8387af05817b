#ifndef GPUOPT_SUPPORT_SUGGEST_H
#define GPUOPT_SUPPORT_SUGGEST_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace gpuopt {

/// "; did you mean 'x'?" if one of `candidates` is close to `name`, and otherwise nothing.
std::string didYouMean(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> candidates);

} // namespace gpuopt

#endif
