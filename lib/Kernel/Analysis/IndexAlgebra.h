// The indices of one launch as polynomials.
#ifndef GPUOPT_KERNEL_ANALYSIS_INDEXALGEBRA_H
#define GPUOPT_KERNEL_ANALYSIS_INDEXALGEBRA_H

#include "HoistingBuilder.h"
#include "StaticRanges.h"
#include "gpuopt/Support/BasicPolynomial.h"

#include <deque>
#include <map>

namespace gpuopt::kernel {

/// A monomial numbers a product of values in an IndexAlgebra.
using Polynomial = BasicPolynomial<unsigned>;
using Term = Polynomial::Term;

/// The variables are the values that are no sum or product. A sum on the host is a variable too,
/// so that a stride such as `n + 1` stays in one piece. No op may be erased while this is in use.
class IndexAlgebra {
public:
  explicit IndexAlgebra(mlir::gpu::LaunchOp launch);

  Polynomial of(mlir::Value value);
  Polynomial multiply(const Polynomial &a, const Polynomial &b);
  KnownRange range(const Polynomial &polynomial);
  llvm::ArrayRef<mlir::Value> factors(unsigned monomial) const { return monomials[monomial]; }

  /// Writes a polynomial as a sum of monomials of the kernel's values, each times a polynomial of
  /// the host's.
  std::map<unsigned, Polynomial> byKernelMonomial(const Polynomial &polynomial);

  /// Builds `(outer terms + inner terms + host terms) * common factor + constant`.
  mlir::Value emit(const Polynomial &polynomial);

  Emitter emitter;
  Ranges ranges;

private:
  Polynomial expand(mlir::Value value);
  unsigned intern(llvm::SmallVector<mlir::Value, 2> values);
  mlir::Value emitTerm(Term term);
  mlir::Value emitHostSum(const Polynomial &polynomial);

  mlir::gpu::LaunchOp launch;
  llvm::DenseMap<mlir::Value, Polynomial> known;
  llvm::DenseMap<mlir::Value, unsigned> variableNumbers;
  std::deque<llvm::SmallVector<mlir::Value, 2>> monomials;
  llvm::DenseMap<llvm::ArrayRef<mlir::Value>, unsigned> monomialNumbers;
  /// For each monomial: the product of its kernel values and that of its host values.
  llvm::DenseMap<unsigned, std::pair<unsigned, unsigned>> halves;
  std::map<Polynomial, mlir::Value> hostSums;
};

} // namespace gpuopt::kernel

#endif
