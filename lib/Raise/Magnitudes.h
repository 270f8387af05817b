#ifndef GPUOPT_LIB_RAISE_MAGNITUDES_H
#define GPUOPT_LIB_RAISE_MAGNITUDES_H

#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Polyhedral/Isl.h"
#include "llvm/ADT/MapVector.h"

#include <map>
#include <set>

namespace gpuopt::raising {

class Prologue;

/// Keeps the 64-bit parameters of a nest so small that nothing derived from its sets overflows.
class Magnitudes {
public:
  /// Counters and constants up to this leave a clamped parameter out of their reach.
  static constexpr int64_t ordinary = int64_t{1} << 40;

  explicit Magnitudes(Prologue &prologue) : prologue(prologue) {}

  /// The user reads `label`. `isCopy` says that its `index` serves only as this parameter, and may
  /// be replaced.
  void add(const std::string &name, std::string label, bool isUnsigned, bool isCopy);
  /// What the types of these parameters say of them.
  isl::set typeRanges() const;

  /// Whether a piece of `function` may overflow for parameters that belong to another piece.
  bool mayOverflow(const isl::pw_aff &function) const;

  /// These tell it how the parameters are used.
  void noteUse(const std::string &name, const isl::set &where);
  void noteIterations(const isl::set &domain);
  void noteCondition(const isl::set &set);
  void noteFunction(const isl::pw_multi_aff &function);
  void noteTest(mlir::Value condition) { tests.insert(condition); }

  /// Clamps each parameter, or has the stub check it.
  void enforce();

private:
  struct Parameter {
    std::string label;
    bool isUnsigned;
    /// More than comparisons depend on it, so it cannot be clamped.
    bool needsValue;
    bool isUsed = false;
    int64_t limit;
    /// The other parameters for which its value matters.
    isl::set relevant;
    /// For the negative and the positive side.
    std::array<bool, 2> isClamped{};
  };
  /// Two parameters of one constraint, and whether their coefficients have the same sign.
  using Pair = std::tuple<std::string, std::string, bool>;

  template <typename Object>
  bool involves(const Object &object) const;
  void noteConstraint(const isl::aff &constraint);
  void noteValue(const isl::aff &value);
  void followUses(const std::string &name);
  isl::set whereFar(const isl::set &domain) const;
  isl::set whereClampsMislead();
  void chooseClamps();
  mlir::Value clamp(const std::string &name);
  void clampAll(const isl::set &misleads);
  void requireLimit(const std::string &name);

  Prologue &prologue;
  llvm::MapVector<std::string, Parameter, std::map<std::string, unsigned>> parameters;
  std::vector<isl::set> domains;
  std::set<Pair> pairs;
  llvm::DenseSet<mlir::Value> tests;
};

} // namespace gpuopt::raising

#endif
