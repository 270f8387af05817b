#include "Sources.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace gpuopt::explain {

constexpr size_t maxCommandLines = 12, maxReferenceLength = 200;
constexpr StringLiteral byteOrderMark = "\xEF\xBB\xBF";

StringRef Sources::text(const std::string &path) {
  auto [entry, isNew] = texts.try_emplace(path);
  // Opening a pipe once more would wait for ever.
  if (isNew && llvm::sys::fs::is_regular_file(path))
    if (auto file = llvm::MemoryBuffer::getFile(path))
      entry->second = (*file)->getBuffer().str();
  return entry->second;
}

/// Takes the first line off `text`.
static StringRef takeLine(StringRef &text) {
  StringRef line = text.take_until([](char c) { return c == '\n' || c == '\r'; });
  text = text.drop_front(line.size());
  if (!text.consume_front("\r\n"))
    text = text.substr(1);
  return line;
}

size_t Sources::offsetOf(const Place &place) {
  StringRef all = text(place.file), rest = all;
  for (unsigned line = 1; line < place.line && !rest.empty(); ++line)
    takeLine(rest);
  return all.size() - rest.size();
}

static int nesting(char c) { return StringRef("([{").count(c) - StringRef(")]}").count(c); }

std::string Sources::command(const Place &place) {
  StringRef rest = text(place.file).substr(offsetOf(place));
  rest.consume_front(byteOrderMark);
  SmallVector<StringRef> lines;
  int depth = 0;
  do {
    lines.push_back(takeLine(rest).rtrim());
    depth += llvm::sum_of(llvm::map_range(lines.back().split("--").first, nesting), 0);
  } while (depth > 0 && !rest.empty() && lines.size() < maxCommandLines);
  return StringRef(llvm::join(lines, "\n")).trim().str();
}

static bool isInName(char c) { return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c); }

/// The length of the brackets with which `text` begins.
static size_t groupLength(StringRef text) {
  int depth = 0;
  for (auto [at, c] : llvm::enumerate(text))
    if ((depth += nesting(c)) <= 0)
      return at + 1;
  return text.size();
}

/// Takes the `a[i].` off what comes before an `x`, or with `hasEnded` the whole of `a[i].x`.
static StringRef withoutStart(StringRef before, bool hasEnded) {
  for (StringRef rest = before.rtrim();
       std::exchange(hasEnded, false) || rest.consume_back(".") || rest.consume_back("->");
       rest = before.rtrim()) {
    rest = rest.rtrim();
    for (int depth = 0; !rest.empty() && (depth < 0 || isInName(rest.back()) ||
                                          rest.back() == ']' || rest.back() == ')');
         rest = rest.drop_back())
      depth += nesting(rest.back());
    before = rest;
  }
  return before;
}

static StringRef withoutReference(StringRef rest) {
  bool isDereference = rest.starts_with("*");
  rest = rest.ltrim("*+- ");
  while (true) {
    rest = rest.drop_while(isInName);
    StringRef next = rest.ltrim();
    if (next.starts_with("[") || next.starts_with("("))
      rest = next.drop_front(groupLength(next));
    else if (next.consume_front(".") || next.consume_front("->"))
      rest = next.ltrim();
    else if (isDereference && (next.consume_front("++") || next.consume_front("--")))
      return next;
    else
      return rest;
  }
}

std::string Sources::reference(const Place &place) {
  StringRef all = text(place.file);
  size_t at = std::min(all.size(), offsetOf(place) + std::max(place.column, 1U) - 1);
  // Clang places `a[i].x` at the `x`, and the write of `a[i] += 1` or `a[i]++` at the operator.
  StringRef before = all.take_front(at), rest = all.substr(at);
  static const llvm::Regex update(R"(^(([-+*/%&|^]|<<|>>)?=|(\+\+|--)[]);, ]))");
  StringRef spelt = update.match(rest.take_front(3))
                        ? before.substr(withoutStart(before, true).rtrim('*').size())
                        : all.slice(withoutStart(before, false).size(),
                                    all.size() - withoutReference(rest).size());
  SmallVector<StringRef> words;
  llvm::SplitString(spelt, words);
  std::string result = llvm::join(words, " ");
  return result.size() > maxReferenceLength ? result.substr(0, maxReferenceLength) + "..." : result;
}

} // namespace gpuopt::explain
