#include "gpuopt/Harness/PackFolder.h"

#include "gpuopt/Limits/InputFile.h"
#include "gpuopt/Support/Outputs.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace gpuopt {

static Error addPack(Outputs &outputs, StringRef made, StringRef folder) {
  outputs.addFolder(folder);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(made, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string path = folder.str() + entry->path().substr(made.size());
    if (fs::is_directory(entry->path()))
      outputs.addFolder(path);
    else if (Error failure = outputs.addCopy(entry->path(), path))
      return failure;
  }
  return errorCodeToError(error);
}

/// The folders of the variants that the pack in `folder` lists, if there is a pack.
static std::vector<std::string> variantsIn(StringRef folder) {
  std::string path = (folder + "/plan.txt").str();
  if (!isOurs(FileKind::plan, path))
    return {};
  std::string plan = expectedToOptional(readText(path)).value_or("");
  std::vector<std::string> variants;
  for (StringRef line : split(plan, '\n'))
    if (line.consume_front("variant ") && all_of(line, isAlnum))
      variants.push_back((folder + "/variants/" + line).str());
  return variants;
}

Error checkPackFolder(StringRef made, StringRef folder) {
  Outputs outputs;
  Error error = addPack(outputs, made, folder);
  return error ? std::move(error) : outputs.check();
}

Error publishPack(StringRef made, StringRef folder) {
  Outputs outputs;
  if (Error error = addPack(outputs, made, folder))
    return error;
  std::vector<std::string> earlier = variantsIn(folder);
  for (const std::string &variant : earlier) {
    std::error_code error;
    for (fs::directory_iterator file(variant, error), end; !error && file != end;
         file.increment(error))
      outputs.retire(file->path());
  }
  if (Error error = outputs.commit())
    return error;
  // This fails for a folder that still holds anything.
  for (const std::string &variant : earlier)
    rmdir(variant.c_str());
  return Error::success();
}

} // namespace gpuopt
