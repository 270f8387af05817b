// What a function does with each pointer, and the shape that its array therefore has.

#ifndef GPUOPT_HOST_SHAPES_H
#define GPUOPT_HOST_SHAPES_H

#include "Prototype.h"
#include "gpuopt/Host/LanguageModules.h"

namespace gpuopt::bindings {

struct Extent {
  Formula formula;
  /// Whether it only says how far the accesses go, so that the array may be longer.
  bool isLeast = false;
};

struct PointerUse {
  std::string label;
  const CVariable *variable;
  bool isWritten = false;
  /// Whether the function tests it against null, or never follows it.
  bool isOptional = false;
  /// The declared dimensions, or else those of the accesses if there are several.
  std::vector<std::optional<Extent>> shape = {};
  bool isDeclared = false;
  /// The number of elements, or of bytes behind a `void *`.
  std::optional<Extent> flat = {};
  /// Roughly the offset after the last byte used, where all sizes are large.
  std::optional<Formula> reach = {};
  bool isOneElement = false;
  /// Whether that is a number which is only read on entry, and so may lie on the host in any call.
  bool isNumber = false;
};

/// One entry for each pointer that a call passes, alone or in a struct.
std::vector<PointerUse> findPointerUses(const Callee &callee, const Prototype &prototype);

} // namespace gpuopt::bindings

#endif
