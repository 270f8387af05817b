#include "CText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace gpuopt::host;

bool gpuopt::host::isNameByte(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c);
}

bool gpuopt::host::isIdentifier(StringRef text) {
  return !text.empty() && !llvm::isDigit(text.front()) && llvm::all_of(text, isNameByte);
}

std::string gpuopt::host::quote(StringRef text) {
  std::string literal = "\"";
  llvm::raw_string_ostream os(literal);
  for (char c : text) {
    if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?'))
      os << '\\' << c;
    else if (llvm::isPrint(c))
      os << c;
    else
      os << llvm::format("\\%03o", static_cast<unsigned char>(c));
  }
  os << '"';
  return literal;
}

std::string gpuopt::host::declare(StringRef type, StringRef name) {
  return (type + (type.ends_with("*") ? "" : " ") + name).str();
}

std::string gpuopt::host::wrapList(StringRef head, ArrayRef<std::string> items, unsigned indent,
                                   StringRef brackets) {
  constexpr size_t lastColumn = 96;
  std::string text = (head + brackets.take_front()).str();
  size_t column = indent + text.size();
  for (auto [position, item] : llvm::enumerate(items)) {
    if (position > 0) {
      bool wraps = column + 2 + item.size() > lastColumn;
      text += wraps ? ",\n" + std::string(indent + 4, ' ') : ", ";
      column = wraps ? indent + 4 : column + 2;
    }
    text += item;
    column += item.size();
  }
  return text + brackets.back();
}
