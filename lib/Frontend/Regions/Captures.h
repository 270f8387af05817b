// What a region uses of the host code around it becomes its parameters. A number or pointer that
// has no alias is passed by value, and is returned if host code needs its new value; inside, it is
// a local variable like any other. Everything else is passed by address.

#ifndef GPUOPT_FRONTEND_REGIONS_CAPTURES_H
#define GPUOPT_FRONTEND_REGIONS_CAPTURES_H

#include "Region.h"

#include "../Memory.h"

namespace gpuopt::frontend {

struct Rotation;

class Captures {
public:
  /// Builds an array size of the C as an `index` in the prologue, or gives null if it cannot.
  using SizeEvaluator = std::function<Value(const Expr *)>;

  Captures(Emitter &b, Prologue &prologue, Memory &memory, const Uses &uses, Region &region,
           SizeEvaluator evaluate)
      : b(b), prologue(prologue), memory(memory), uses(uses), region(region),
        evaluate(std::move(evaluate)) {}

  bool isSpeculative() const { return region.isSpeculative; }
  void noteAllocation() { region.allocates = true; }
  /// The place of a variable that is declared outside the region, at its first use.
  Place capture(const VarDecl *variable);
  /// What `this` points to.
  Place object(QualType type);
  /// The integer parameters of the host function that a recipe may speak of, used or not.
  SmallVector<const VarDecl *> sizeParameters() const;
  /// Where a region that ends in a `return` puts the value.
  Place result();
  /// Ends the region by storing the values that host code needs.
  void returnValues(llvm::function_ref<Place(const VarDecl *)> placeOf);

  /// Lets host code know where the pointers of `loop` are after `steps` of its iterations.
  void noteRotation(const Stmt *loop, const Rotation &rotation, Value steps);

private:
  struct Changed {
    const VarDecl *variable;
    Scalar before;
  };

  bool isVisible(const VarDecl *variable) const;
  bool isPassedByValue(const VarDecl *variable) const;
  bool isScratch(const VarDecl *variable) const;
  bool isDeadStruct(const VarDecl *variable) const;
  bool keepsValue(const Stmt *size) const;
  std::string add(Capture::Kind kind, const VarDecl *variable, const llvm::Twine &name,
                  QualType type, unsigned depth = 0);
  void bindSizes(const VarDecl *variable);
  Value recomputedProduct(const VarDecl *variable);
  Value declaredRows(const VarDecl *variable);
  Place pointerTo(Capture::Kind kind, const VarDecl *variable, const llvm::Twine &name,
                  QualType pointee, Value rows);
  Place byValue(const VarDecl *variable);
  Place byAddress(const VarDecl *variable);
  void returnValue(Capture::Kind kind, const VarDecl *variable, QualType type, Value value);

  Emitter &b;
  Prologue &prologue;
  Memory &memory;
  const Uses &uses;
  Region &region;
  SizeEvaluator evaluate;
  SmallVector<Changed> changed;
  /// For each pointer that a loop has only exchanged: its ring, and its position there.
  llvm::DenseMap<const VarDecl *, std::pair<SmallVector<const VarDecl *, 0>, Value>> exchanged;
  std::optional<Place> self;
};

} // namespace gpuopt::frontend

#endif
