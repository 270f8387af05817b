// A signature as languages see it that have no qualifiers, unions, bit-fields or nested pointers.

#ifndef GPUOPT_HOST_PROTOTYPE_H
#define GPUOPT_HOST_PROTOTYPE_H

#include "gpuopt/C/Signature.h"

#include <optional>
#include <string>
#include <vector>

namespace gpuopt::bindings {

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
  /// Null unless it is a number.
  const c::Scalar *number = nullptr;
  bool isStruct = false;
  /// A struct's name, which may be empty.
  std::string name;
  int64_t bytes = 0, alignment = 1;
  std::vector<CVariable> fields;
  /// Whether the struct has opaque members or bit-fields, which `fields` leaves out.
  bool hasHiddenFields = false;

  /// `void`, and all that the kernels cannot read.
  [[nodiscard]] bool isOpaque() const { return !number && !isStruct; }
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
  explicit Prototype(c::SignatureAttr signature);

  std::vector<CVariable> parameters;
  std::optional<CType> result;
  /// The constants of the user's enums.
  std::vector<std::pair<std::string, int64_t>> enumerators;
};

} // namespace gpuopt::bindings

#endif
