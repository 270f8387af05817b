#ifndef GPUOPT_LIB_RAISE_PROLOGUE_H
#define GPUOPT_LIB_RAISE_PROLOGUE_H

#include "Magnitudes.h"
#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Polyhedral/Isl.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

#include <map>

namespace gpuopt::raising {

/// A product of functions of the parameters, as sorted results of `Prologue::factor`.
using Monomial = std::vector<unsigned>;

/// The ops before the nest, and the parameters and requirements that they define.
class Prologue {
public:
  /// Puts an empty nest at the start of `function`, and moves before it whatever is computed
  /// from the scalar arguments alone.
  explicit Prologue(mlir::func::FuncOp function);

  NestOp getNest() const { return nest; }
  mlir::OpBuilder builder() const { return mlir::OpBuilder(nest); }
  bool defines(mlir::Value value) const;

  /// An integer of the prologue as a parameter.
  isl::pw_aff parameter(mlir::Value value, bool isUnsigned, llvm::StringRef wanted = "");
  /// The same for a value that matters only in the iterations `where`.
  isl::pw_aff parameterIn(const isl::set &where, mlir::Value value, bool isUnsigned);
  /// `function` itself if it is affine, and otherwise a parameter with its value.
  isl::pw_aff withoutPieces(const isl::pw_aff &function, const llvm::Twine &wanted);
  unsigned factor(const isl::pw_aff &function);
  isl::pw_aff product(const Monomial &monomial);
  /// Calls the parameter for `monomial` what the C calls `value`.
  void nameAfter(const Monomial &monomial, mlir::Value value);
  /// What the parameters' types say of them.
  const isl::set &typeRanges() const { return ranges; }
  /// The same with the ends of 64-bit types, which only proofs can afford.
  isl::set fullTypeRanges() const { return ranges.intersect(magnitudes.typeRanges()); }
  /// Whether `value` is a parameter already, and then whether an unsigned one.
  std::optional<bool> readingOf(mlir::Value value) const;
  /// Whether `value` depends on a 64-bit argument that no loop or array is measured by, such as a
  /// seed or a set of flags. Its magnitude may be anything.
  bool isArbitrary(mlir::Value value) const { return arbitrary.contains(value); }

  /// Reserves the name of a `gpuopt.bound`.
  std::string addBound(const llvm::Twine &wanted);
  isl::set withoutBounds(isl::set set) const;
  /// Takes each bound to be at most `longest`.
  isl::set withShortBounds(isl::set set, int64_t longest) const;
  bool usesBounds(const isl::set &set) const { return !withoutBounds(set).is_subset(set); }

  mlir::Value emit(const isl::pw_aff &function);
  mlir::Value emit(const isl::set &condition);
  mlir::Value emit(int64_t constant);
  /// The function that `value` was emitted for.
  std::optional<isl::pw_aff> meaningOf(mlir::Value value) const;
  mlir::Value valueOf(llvm::StringRef name) const { return values.lookup(name); }
  void replaceValueOf(llvm::StringRef name, mlir::Value value) { values[name] = value; }
  /// Whether `value` is that of a parameter in the nest's sets, or in a requirement.
  bool isPrintedParameter(mlir::Value value) const;

  /// Has the stub check that the parameters are outside `violated`, which lies within `relevant`.
  /// The user reads `what`, or else the condition itself.
  void exclude(const isl::set &violated, const isl::set &relevant, mlir::Location loc,
               llvm::StringRef what = "");
  void require(mlir::Value condition, const llvm::Twine &what, mlir::Location loc);
  /// Whether `relevant` has points outside `violated` with every parameter at least `size`. If not,
  /// excluding `violated` would send ordinary inputs to the CPU.
  bool canExclude(const isl::set &violated, const isl::set &relevant, int64_t size = 1024) const;
  /// An analysis that fails takes back the requirements it made.
  size_t requirementCount() const { return requirements.size(); }
  void keepRequirements(size_t count) { requirements.truncate(count); }

  /// The text of an attribute of the nest, with the iterators named after `loops`.
  std::string print(isl::set set, llvm::ArrayRef<std::string> loops);
  std::string print(isl::pw_multi_aff function, llvm::ArrayRef<std::string> loops);

  /// Gives the nest the parameters that it uses, and writes out the requirements.
  void finish();

private:
  struct Requirement {
    /// There is either a set or a condition.
    std::optional<isl::set> violated;
    mlir::Value condition;
    std::string what;
    mlir::Location loc;
  };

  void hoist(mlir::Operation *op);
  void findArbitraryValues();
  std::string addParameter(mlir::Value value, bool isUnsigned, llvm::StringRef wanted);
  bool isTaken(llvm::StringRef name) const;
  std::vector<std::string> iteratorNames(llvm::ArrayRef<std::string> loops) const;
  std::string describe(mlir::Value value) const;
  std::string spell(mlir::Value value, unsigned depth) const;
  std::string explain(mlir::Value value) const;
  void stateRequirements();

  mlir::func::FuncOp function;
  NestOp nest;
  llvm::DenseMap<mlir::Value, mlir::StringAttr> sourceNames;
  llvm::MapVector<std::pair<mlir::Value, unsigned>, std::string> parameters;
  llvm::StringMap<mlir::Value> values;
  llvm::DenseMap<mlir::Value, std::optional<isl::pw_aff>> meanings;
  llvm::StringSet<> bounds;
  llvm::StringSet<> flags;
  llvm::StringSet<> printed;
  std::vector<isl::pw_aff> factors;
  std::map<Monomial, isl::pw_aff> products;
  std::map<Monomial, mlir::StringAttr> productNames;
  llvm::DenseSet<mlir::Value> arbitrary;
  Magnitudes magnitudes{*this};
  isl::set ranges;
  isl::set context;
  llvm::SmallVector<Requirement, 0> requirements;
};

} // namespace gpuopt::raising

#endif
