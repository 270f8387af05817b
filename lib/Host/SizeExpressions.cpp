// A recipe gives sizes as C text, which is checked here before it enters the stub.

#include "Signature.h"
#include "gpuopt/Dialect/SizeEntry.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

namespace {
/// A name, a number or an operator.
struct Token {
  std::string text;
  bool followsSpace = false;
  /// Whether it is a name that a parameter could hide: no member's, and no tag.
  bool isOrdinaryName = false;
};
} // namespace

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

static SmallVector<Token> tokenize(StringRef text) {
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

static std::string join(ArrayRef<Token> tokens) {
  std::string text;
  for (const Token &token : tokens)
    text += (token.followsSpace && !text.empty() ? " " : "") + token.text;
  return text;
}

static bool isPureOperator(StringRef text) {
  return llvm::is_contained({"+",  "-",  "*",  "/", "%", "(",  ")",  "[",  "]",  ".",
                             "->", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&&",
                             "||", "&",  "|",  "^", "~", "!",  "?",  ":"},
                            text);
}

FailureOr<SizeExpression> Signature::translateSize(SizeAttr entry, StringRef array) const {
  std::optional<GreatestSize> greatest = GreatestSize::parse(entry.getElements());
  if (!greatest)
    return translateExpression(entry.getElements(), entry, array);
  FailureOr<SizeExpression> count = translateExpression(greatest->count, entry, array);
  FailureOr<SizeExpression> value = translateExpression(greatest->value, entry, array);
  if (failed(count) || failed(value))
    return failure();
  return SizeExpression{GreatestSize{greatest->counter, count->text, value->text}.inC(),
                        count->readsMemory || value->readsMemory, count->divides || value->divides};
}

FailureOr<SizeExpression> Signature::translateExpression(StringRef expression, SizeAttr entry,
                                                         StringRef array) const {
  auto refuse = [&] {
    return emitError(entry.getOrigin())
           << "the size of '" << array << "' must be a C expression over the parameters, but ";
  };
  SmallVector<Token> tokens = tokenize(expression);
  if (tokens.empty())
    return refuse() << "it is empty";
  SizeExpression size;
  std::string unclosed, previous;
  for (Token &token : tokens) {
    if (auto found = renamed.find(token.text); token.isOrdinaryName && found != renamed.end())
      token.text = found->second;
    std::string text = token.text;
    bool isWord = isIdentifier(text) || llvm::isDigit(text.front());
    bool isReserved = token.isOrdinaryName && (isOurs(text) || text.front() == '_') &&
                      !llvm::is_contained(names(), text);
    if (isReserved || (!isWord && !isPureOperator(text)))
      return refuse() << "it contains '" << text << "'";
    if (text == "(" && isIdentifier(previous) && previous != "sizeof")
      return refuse() << "it calls '" << previous << "'";
    if (text == "(" || text == "[") {
      unclosed += text == "(" ? ')' : ']';
    } else if (text == ")" || text == "]") {
      if (!unclosed.ends_with(text))
        return refuse() << "its brackets do not match";
      unclosed.pop_back();
    }
    size.readsMemory |= text == "[" || text == "->" || pointers.contains(text);
    size.divides |= text == "/" || text == "%";
    if (token.isOrdinaryName && integers.contains(text))
      token.text = "((long)" + text + ")";
    previous = text;
  }
  if (!unclosed.empty())
    return refuse() << "its brackets do not match";
  size.text = join(tokens);
  return size;
}
