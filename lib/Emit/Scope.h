// While loops are generated, every index is an isl parameter, so that all that is known at a point
// of the code is one set of parameters.

#ifndef GPUOPT_EMIT_SCOPE_H
#define GPUOPT_EMIT_SCOPE_H

#include "gpuopt/Plan/BoundSites.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/StringSet.h"

namespace gpuopt {

/// The parameter that stands for the index of the loop at `level`.
std::string indexName(unsigned level);
bool isIndexName(llvm::StringRef name);
isl::set bindIndices(const isl::set &set);
isl::pw_aff bindIndices(const isl::pw_aff &function);
/// Where the parameter `name` lies in `[0, extent)`.
isl::set indexBelow(llvm::StringRef name, int64_t extent);

/// A point of the generated code.
struct Scope {
  poly::ExprEmitter emitter(mlir::OpBuilder &builder, mlir::Location loc) const;
  Scope assuming(const isl::set &facts) const;
  /// Whether a parameter has a value here, and with `isUniform` the same in all threads.
  bool sees(llvm::StringRef name, bool isUniform) const {
    return values.contains(name) && !(isUniform && varying.contains(name));
  }
  /// Whether `condition` involves a data-dependent trip count.
  bool isLoaded(const isl::set &condition) const;
  /// Whether `condition` involves something that differs between the threads of a block.
  bool isVarying(const isl::set &condition) const;

  isl::set known;
  /// The parameters, indices and bounds that have a value here.
  llvm::StringMap<mlir::Value> values;
  /// Those that differ between the threads of a block.
  llvm::StringSet<> varying;
  llvm::SmallVector<BoundSite> bounds;
};

/// The statements' domains, as sets of parameters.
class Domains {
public:
  const isl::set &of(StatementOp statement);
  /// Where any statement in `nodes` may run, as far as `scope` and the parameters `also` can tell.
  isl::set shadow(llvm::ArrayRef<mlir::Operation *> nodes, const Scope &scope, bool isUniform,
                  llvm::ArrayRef<std::string> also = {});

private:
  /// A statement's domain with the `hidden` parameters projected out.
  const isl::set &without(StatementOp statement, const llvm::SmallBitVector &hidden);

  llvm::DenseMap<mlir::Operation *, isl::set> bound;
  llvm::DenseMap<std::pair<mlir::Operation *, llvm::SmallBitVector>, isl::set> projected;
};

} // namespace gpuopt

#endif
