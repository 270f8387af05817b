#include "CText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace gpuopt::host;

/// Bytes beyond ASCII are parts of accented letters.
static bool isNameByte(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c);
}

bool gpuopt::host::isIdentifier(StringRef text) {
  return !text.empty() && !llvm::isDigit(text.front()) && llvm::all_of(text, isNameByte);
}

static size_t tokenLength(StringRef text) {
  if (llvm::isDigit(text.front()))
    return text.take_while([](char c) { return isNameByte(c) || c == '.'; }).size();
  if (isNameByte(text.front()))
    return text.take_while(isNameByte).size();
  for (StringRef spelling : {"<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
                             "&&",  "||",  "::", "//", "/*", "<:", ":>", "<%", "%>", "%:", "??"})
    if (text.starts_with(spelling))
      return spelling.size();
  return 1;
}

SmallVector<Token> gpuopt::host::tokenize(StringRef text) {
  SmallVector<Token> tokens;
  while (!text.ltrim().empty()) {
    bool followsSpace = llvm::isSpace(text.front());
    text = text.ltrim();
    StringRef word = text.take_front(tokenLength(text));
    text = text.drop_front(word.size());
    bool isQualified =
        !tokens.empty() &&
        llvm::is_contained({".", "->", "::", "struct", "union", "enum"}, tokens.back().text);
    tokens.push_back({word.str(), followsSpace, isIdentifier(word) && !isQualified});
  }
  return tokens;
}

std::string gpuopt::host::join(ArrayRef<Token> tokens) {
  std::string text;
  for (const Token &token : tokens)
    text += (token.followsSpace && !text.empty() ? " " : "") + token.text;
  return text;
}

size_t gpuopt::host::closingBracket(ArrayRef<Token> tokens, size_t opening) {
  size_t at = opening;
  for (int depth = 1; depth > 0 && at + 1 < tokens.size();) {
    ++at;
    depth += int(tokens[at].text == "[") - int(tokens[at].text == "]");
  }
  return at;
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
