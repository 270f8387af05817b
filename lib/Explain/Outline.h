// A schedule in the recipe's terms: its statements, loops and references, without the IR.

#ifndef GPUOPT_LIB_EXPLAIN_OUTLINE_H
#define GPUOPT_LIB_EXPLAIN_OUTLINE_H

#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Explain/Report.h"

namespace gpuopt::explain {

NestOp nestIn(mlir::ModuleOp module);

/// The loops on each hardware dimension, in the order of `HardwareDim`, and there slowest first.
using Mapping = std::array<std::vector<std::string>, 6>;
inline constexpr size_t threadX = 3;

struct Loop {
  std::string name;
  std::optional<HardwareDim> dim;
  /// Its most iterations, if a constant limits them.
  std::optional<int64_t> trips;
  llvm::SmallVector<StageAttr> stages;

  [[nodiscard]] bool isThread() const { return dim && *dim >= HardwareDim::tx; }
  [[nodiscard]] bool isBlock() const { return dim && !isThread(); }
};

struct Reference {
  Place place;
  /// What a recipe calls the array. For a field, that is the name of its struct.
  std::string array;
  /// `bodies.x` for a field, and otherwise the same.
  std::string fullName;
  bool writes = false;
  /// By loop, the elements from one iteration to the next, as C. A loop is missing if that varies,
  /// and all are unless the reference goes to global memory.
  std::map<std::string, std::string> strides;

  [[nodiscard]] llvm::StringRef stride(const std::string &loop) const;
};

struct Statement {
  /// Code outside loops has none.
  std::optional<int64_t> number;
  /// The kernel as `cudaize` named it, and the kernels that it became.
  std::string mappedTo;
  llvm::StringSet<> kernels;
  Mapping mapping;
  /// Outermost first.
  std::vector<Loop> loops;
  std::vector<Reference> references;
};

/// The loop whose index differs between neighbouring threads, or null.
const Loop *fastestThreadLoop(const Statement &statement);

struct Outline {
  /// `planned` is `scheduled` after `gpuopt-plan`. What isl cannot work out is left unknown.
  Outline(mlir::ModuleOp scheduled, mlir::ModuleOp planned);

  /// The reference that an access of a kernel stands for. Both are null if there is none.
  std::pair<const Statement *, const Reference *> find(const KernelReport &kernel,
                                                       const AccessReport &access) const;

  std::vector<Statement> statements;
  /// By the name of each kernel.
  llvm::StringMap<Mapping> mappings;
};

/// `bodies` for `bodies.x` or `&bodies`.
inline llvm::StringRef rootName(llvm::StringRef array) { return array.ltrim('&').split('.').first; }

} // namespace gpuopt::explain

#endif
