#include "Depfile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;
using namespace gpuopt;
namespace fs = llvm::sys::fs;

std::vector<std::string> gpuopt::prerequisitesOf(StringRef rule) {
  std::vector<std::string> paths(1);
  for (StringRef rest = rule.split(':').second; !rest.empty(); rest = rest.drop_front()) {
    if (rest.starts_with("\\ ") || rest.starts_with("\\#") || rest.starts_with("$$")) {
      rest = rest.drop_front();
      paths.back() += rest.front();
    } else if (rest.front() == ' ' || rest.front() == '\n' || rest.starts_with("\\\n")) {
      paths.emplace_back();
    } else {
      paths.back() += rest.front();
    }
  }
  llvm::erase(paths, "");
  return paths;
}

static std::string escape(StringRef path) {
  SmallString<128> plain(path);
  llvm::sys::path::remove_dots(plain);
  std::string text;
  for (char c : plain) {
    // Backslashes stand for themselves, except before a character that needs one.
    if (StringRef(" \t#:").contains(c))
      text.append(text.size() - StringRef(text).rtrim('\\').size() + 1, '\\');
    text.append(c == '$' ? 2 : 1, c);
  }
  return text;
}

static std::string format(const Rule &rule) {
  std::string text = llvm::join(llvm::map_range(rule.outputs, escape), " ") + ":";
  // With a rule of its own, an input that has been deleted means a rebuild and not an error.
  std::string emptyRules;
  std::set<fs::UniqueID> seen;
  for (const std::string &input : rule.inputs) {
    fs::file_status status;
    if (fs::status(input, status) || !fs::is_regular_file(status) ||
        !seen.insert(status.getUniqueID()).second)
      continue;
    text += " \\\n  " + escape(input);
    emptyRules += escape(input) + ":\n";
  }
  return text + "\n" + emptyRules;
}

llvm::Error gpuopt::addDepfile(Outputs &outputs, StringRef path, const Rule &rule) {
  for (const std::string &file : llvm::concat<const std::string>(rule.outputs, rule.inputs))
    if (StringRef(file).contains('\n'))
      return llvm::createStringError("cannot write the depfile '" + path + "': Make cannot name '" +
                                     file + "', which has a line break");
  if (StringRef folder = llvm::sys::path::parent_path(path); !folder.empty())
    outputs.addFolder(folder);
  outputs.add(FileKind::depfile, path, format(rule));
  return llvm::Error::success();
}
