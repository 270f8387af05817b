// The one form of a size entry that is not plain C.

#ifndef GPUOPT_DIALECT_SIZEENTRY_H
#define GPUOPT_DIALECT_SIZEENTRY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <optional>
#include <string>

namespace gpuopt {

/// `max(counter < count, value)`: the greatest `value` for a counter from 0, and at least 0.
struct GreatestSize {
  static std::optional<GreatestSize> parse(llvm::StringRef entry) {
    static const llvm::Regex form(
        R"(^ *max *\( *([A-Za-z][A-Za-z0-9_]*) *<([^=<,][^,]*),(.*)\) *$)");
    llvm::SmallVector<llvm::StringRef> parts;
    if (!form.match(entry, &parts))
      return std::nullopt;
    return GreatestSize{parts[1].str(), parts[2].trim().str(), parts[3].trim().str()};
  }

  /// An expression in GNU C and C++. The products reject pointers and structs.
  std::string inC() const {
    return llvm::formatv(
        "__extension__({{\n"
        "      long gpuopt_most = 0, gpuopt_count = (long)(({1}) * 1L);\n"
        "      for (long {0} = 0; {0} < gpuopt_count; {0}++) {{\n"
        "        long gpuopt_one = (long)(({2}) * 1L);\n"
        "        gpuopt_most = gpuopt_one > gpuopt_most ? gpuopt_one : gpuopt_most;\n"
        "      }\n"
        "      gpuopt_most;\n"
        "    })",
        counter, count, value);
  }

  std::string counter, count, value;
};

} // namespace gpuopt

#endif
