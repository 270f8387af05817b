#ifndef GPUOPT_FRONTEND_REGIONS_REGION_H
#define GPUOPT_FRONTEND_REGIONS_REGION_H

#include "Aliases.h"
#include "Liveness.h"

#include "../Syntax.h"

namespace gpuopt::frontend {

/// A function whose statements are divided between host code and regions.
struct HostFunction {
  HostFunction(const FunctionDecl *decl, Aliases &aliases)
      : decl(decl), uses(decl), liveness(decl), aliases(aliases) {}

  const FunctionDecl *decl;
  Uses uses;
  Liveness liveness;
  Aliases &aliases;
};

/// One parameter of a region's stub.
struct Capture {
  enum class Kind : uint8_t {
    /// The value of `variable`, which is a number or a pointer.
    Value,
    /// Its address.
    Address,
    /// `this`.
    Object,
    /// The extent of the variable's array that lies `depth` subscripts deep.
    Extent,
    /// Gets the variable's last value.
    Result,
    /// Gets the number of elements by which the pointer has moved.
    Advance,
    /// Gets the position in `ring` of the pointer whose old value the variable ends with.
    Exchange,
    /// Gets the value of a variable that the region declares.
    Export,
    /// Gets what the host function returns.
    Return
  };

  Kind kind;
  const VarDecl *variable;
  std::string name;
  /// The parameter's type.
  QualType type;
  unsigned depth = 0;
  SmallVector<const VarDecl *, 0> ring = {};
};

/// Consecutive statements that become one function of the module.
struct Region {
  const HostFunction &host;
  SmallVector<const Stmt *> statements;
  /// What follows them in their block.
  ArrayRef<const Stmt *> rest;
  /// The local variables in whose scope they lie, the innermost last.
  ArrayRef<const VarDecl *> scope;
  /// Whether host code may run them more than once in a call.
  bool isRepeated;
  /// Whether ErrorBranches has changed them.
  bool isSpeculative = false;

  /// Lowering fills these. `lowered` counts the statements that it has got through.
  SmallVector<Capture> captures = {};
  /// The region declares these, and host code assigns them later.
  SmallVector<const VarDecl *> redeclared = {};
  size_t lowered = 0;
  bool isLowered = false;
  /// Whether the iterations of a loop allocate memory.
  bool allocates = false;
};

} // namespace gpuopt::frontend

#endif
