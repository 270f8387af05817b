#include "gpuopt/Driver/MovedSource.h"

#include "gpuopt/C/Signature.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <filesystem>

using namespace mlir;
using namespace gpuopt;
using std::filesystem::path;

/// The IR may lie this far below the folder that has moved, as in `build/scripts`.
constexpr int maxLevels = 2;

static bool isThere(const path &file) {
  std::error_code unreadable;
  return std::filesystem::exists(file, unreadable);
}

/// The longest end of `old` that exists under `folder`, or else under a folder just above.
static std::optional<path> findNear(path folder, const path &old) {
  for (int level = 0; level <= maxLevels; ++level, folder = folder.parent_path()) {
    std::string relative = old.relative_path();
    for (StringRef end = relative; !end.empty(); end = end.split('/').second)
      if (isThere(folder / end.str()))
        return folder / end.str();
  }
  return std::nullopt;
}

namespace {
/// The folders of the IR, and of the source then and now.
struct Move {
  path stored, before, after;

  /// `flag`, with the new place of the path in it if that is gone.
  [[nodiscard]] std::string follow(StringRef flag) const {
    size_t start = flag.starts_with("-I") ? 2 : flag.find('/');
    path old = flag.substr(start).str();
    if (old.empty() || flag.starts_with("-D") || isThere(old))
      return flag.str();
    // A relative one started from wherever the IR was written.
    std::optional<path> moved = old.is_relative()
                                    ? findNear(stored, old)
                                    : (after / old.lexically_relative(before)).lexically_normal();
    return moved && isThere(*moved) ? flag.take_front(start).str() + moved->string() : flag.str();
  }
};
} // namespace

LogicalResult gpuopt::followMovedSource(ModuleOp module, StringRef stored) {
  std::error_code unreadable;
  path folder = std::filesystem::canonical(stored.str(), unreadable).parent_path();
  for (auto function : module.getOps<func::FuncOp>()) {
    c::SignatureAttr signature = c::signatureOf(function);
    path old = signature ? signature.getSourcePath().str() : "";
    if (old.empty())
      continue;
    std::optional<path> found = isThere(old) ? old : findNear(folder, old);
    if (!found)
      return emitError(function.getLoc())
             << "'" << old.string() << "' is gone, and the library needs it to fall back on; put '"
             << old.filename().string() << "' beside '" << stored << "'";
    if (found != old)
      emitRemark(function.getLoc())
          << "'" << old.string() << "' is gone, so '" << found->string() << "' takes its place";
    Move move{folder, old.parent_path(), found->parent_path()};
    Builder builder(module);
    auto flags = llvm::map_to_vector(signature.getFlags(), [&](StringAttr flag) {
      return builder.getStringAttr(move.follow(flag));
    });
    c::setSignature(function, c::SignatureAttr::get(module.getContext(), signature.getParameters(),
                                                    signature.getResult(), signature.getVariables(),
                                                    builder.getStringAttr(found->string()), flags,
                                                    signature.getCxxLinkage()));
  }
  return success();
}
