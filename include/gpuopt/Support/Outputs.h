// The only way in which a command changes the user's files. No file is replaced or deleted unless
// gpuopt wrote it, and none that the command reads.

#ifndef GPUOPT_SUPPORT_OUTPUTS_H
#define GPUOPT_SUPPORT_OUTPUTS_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace gpuopt {

enum class FileKind : uint8_t {
  /// An object or IR that `-o` names. As with any compiler, it replaces all but source files.
  intermediate,
  header,
  stub,
  module,
  sharedLibrary,
  archive,
  ptx,
  cubin,
  hsaco,
  depfile,
  recipe,
  page,
  counts,
  tuning,
  plan,
  runner,
  reference,
};

/// What gpuopt would write under this name into the folder of a library or of a pack.
FileKind kindOfProduct(llvm::StringRef path);

/// Whether this release, or an earlier one, wrote the file as one of this kind.
bool isOurs(FileKind kind, llvm::StringRef path);

/// Appends a checksum, by which `isOurs` tells that a recipe has not been edited.
std::string sealRecipe(llvm::StringRef text);
/// Whether the file looks like a recipe of the first release. It counts as ours, but may have been
/// edited unseen, so whoever replaces it keeps a copy.
bool isUnsealedRecipe(llvm::StringRef path);

/// The changes of one command, which are made together or not at all.
class Outputs {
public:
  explicit Outputs(std::vector<std::string> inputs = {}) : inputs(std::move(inputs)) {}

  /// A link is followed, and stays. A device, a pipe and `-` are written as streams.
  void add(FileKind kind, const llvm::Twine &path, std::string contents);
  /// Adds a product with the contents of the file `source`.
  llvm::Error addCopy(const llvm::Twine &source, const llvm::Twine &path);
  void addFolder(const llvm::Twine &path) { folders.push_back(path.str()); }
  /// Deletes a product of an earlier command, if it is ours and has not been added. Returns whether
  /// it will be deleted.
  bool retire(const llvm::Twine &path);

  /// Tells why the changes may not be made.
  [[nodiscard]] llvm::Error check() const;
  [[nodiscard]] llvm::Error commit() const;

private:
  struct File {
    FileKind kind;
    std::string path, contents;
  };

  [[nodiscard]] bool isInput(llvm::StringRef path) const;
  [[nodiscard]] llvm::Error check(const File &file) const;

  std::vector<std::string> inputs, folders, retired;
  std::vector<File> files;
};

} // namespace gpuopt

#endif
