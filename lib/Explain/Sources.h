// The user's own words, found again from the locations in the IR.

#ifndef GPUOPT_LIB_EXPLAIN_SOURCES_H
#define GPUOPT_LIB_EXPLAIN_SOURCES_H

#include "gpuopt/Explain/Report.h"

namespace gpuopt::explain {

/// A file that cannot be read counts as empty.
class Sources {
public:
  /// Lets `text` stand for a file.
  void define(const std::string &path, std::string text) { texts[path] = std::move(text); }
  llvm::StringRef text(const std::string &path);

  /// A line of Lua, and the lines over which its brackets stay open.
  std::string command(const Place &place);

  /// The C that names an element, such as `bodies[j].x`, from the place that Clang gives it.
  std::string reference(const Place &place);

private:
  /// Where a line begins, or the end of the text.
  size_t offsetOf(const Place &place);

  std::map<std::string, std::string> texts;
};

} // namespace gpuopt::explain

#endif
