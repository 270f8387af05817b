#include "FortranText.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace gpuopt::bindings {

std::string FortranScope::declare(StringRef wish, StringRef ending) {
  constexpr size_t longestName = 63;
  std::string stem = wish.drop_until(llvm::isAlpha).str();
  std::ranges::replace_if(stem, [](char c) { return !llvm::isAlnum(c); }, '_');
  if (stem.empty())
    stem = "x";
  for (unsigned attempt = 0;; ++attempt) {
    std::string tail =
        std::string(attempt == 0 ? "" : "_") + (attempt > 1 ? std::to_string(attempt) : "");
    tail += ending;
    std::string name = stem.substr(0, longestName - tail.size()) + tail;
    if (taken.insert(StringRef(name).lower()).second)
      return name;
  }
}

void FortranScope::reserve(StringRef names) { taken.insert_range(llvm::split(names, ' ')); }

std::string continueLines(StringRef text) {
  constexpr size_t width = 98;
  std::string result;
  for (StringRef line : llvm::split(text.rtrim('\n'), '\n')) {
    std::string indent(line.size() - line.ltrim().size() + 4, ' ');
    // After a leading `&` a line goes on exactly where it broke off, within a name or a string too.
    for (size_t room = width; line.size() > room; room = width - indent.size() - 1) {
      size_t space = line.rfind(' ', room);
      size_t end = space != StringRef::npos && space > indent.size() ? space + 1 : room;
      result += line.take_front(end).str() + "&\n" + indent + "&";
      line = line.drop_front(end);
    }
    result += line.str() + "\n";
  }
  return result;
}

} // namespace gpuopt::bindings
