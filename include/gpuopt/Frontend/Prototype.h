// A C function's parameters with their layouts, as callers in other languages need them.

#ifndef GPUOPT_FRONTEND_PROTOTYPE_H
#define GPUOPT_FRONTEND_PROTOTYPE_H

#include "gpuopt/Dialect/GPUOptDialect.h"

#include <optional>
#include <string>
#include <vector>

namespace gpuopt {

/// Integer arithmetic on the parameters.
struct Formula {
  /// One of `+ - * / %` with two operands, or 0 for a name or a number.
  char op = 0;
  std::vector<Formula> operands = {};
  /// A parameter, or a part of one such as `box.x`. Empty for a number.
  std::string name = {};
  int64_t number = 0;
};

struct CVariable;

struct CType {
  /// `Opaque` is `void`, and all that the kernels cannot read.
  enum class Kind : uint8_t { Opaque, Bool, Signed, Unsigned, Real, Complex, Struct };

  Kind kind = Kind::Opaque;
  /// A struct's name, which may be empty, or the spelling of a number's type.
  std::string name;
  int64_t bytes = 0, alignment = 1;
  std::vector<CVariable> fields;
  /// Whether the struct has opaque members or bit-fields, which `fields` leaves out.
  bool hasHiddenFields = false;
};

/// A parameter, or a field of a struct.
struct CVariable {
  std::string name;
  /// What it holds or points to, below all arrays. Opaque for a pointer behind a pointer.
  CType type;
  /// For a field: where it lies, and its dimensions if it is an array.
  int64_t offset = 0;
  std::vector<int64_t> counts;
  /// For a pointer: one entry for each dimension, which is empty if the C gives no formula.
  std::vector<std::optional<Formula>> extents;

  [[nodiscard]] bool isPointer() const { return !extents.empty(); }
};

struct Prototype {
  std::vector<CVariable> parameters;
  std::optional<CType> result;
  /// The library's status codes, and the constants of the user's enums.
  std::vector<std::pair<std::string, int64_t>> statuses, enumerators;
};

/// Reads the library's function `name` from its generated header. `interface` may be null.
mlir::FailureOr<Prototype> readPrototype(llvm::StringRef header, llvm::StringRef name,
                                         InterfaceAttr interface, mlir::Location location);

} // namespace gpuopt

#endif
