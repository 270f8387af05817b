#include "AlignmentProof.h"

using namespace mlir;

namespace gpuopt::kernel {

static int64_t lowestBit(int64_t value) { return (value | maxWidth) & -(value | maxWidth); }

int64_t Alignment::factorOf(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return lowestBit(*constant);
  if (int64_t known = factors.lookup(value))
    return known;
  int64_t factor = 1;
  Operation *op = value.getDefiningOp();
  if (scf::ForOp loop = loopCountedBy(value))
    factor = std::min(factorOf(loop.getLowerBound()), factorOf(loop.getStep()));
  else if (isa_and_present<arith::MulIOp>(op))
    factor = lowestBit(factorOf(op->getOperand(0)) * factorOf(op->getOperand(1)));
  else if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MaxSIOp,
                           arith::RemUIOp, arith::RemSIOp>(op))
    factor = std::min(factorOf(op->getOperand(0)), factorOf(op->getOperand(1)));
  else if (isa_and_present<arith::SelectOp>(op))
    factor = std::min(factorOf(op->getOperand(1)), factorOf(op->getOperand(2)));
  else if (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp>(op))
    factor = factorOf(op->getOperand(0));
  return factors[value] = factor;
}

int64_t Alignment::factorOf(const Polynomial &polynomial) {
  int64_t least = maxWidth;
  for (Term term : polynomial.terms) {
    int64_t factor = lowestBit(term.coefficient);
    for (Value value : algebra.factors(term.monomial))
      factor = lowestBit(factor * factorOf(value));
    least = std::min(least, factor);
  }
  return least;
}

bool Alignment::assume(const Access &access, int64_t width, Trust trust) {
  bool checksPointer = access.isGlobal() && !access.memory.getDefiningOp<ScratchOp>();
  if (access.constant % width != 0 || (checksPointer && trust == Trust::nothing))
    return false;

  auto [entry, isNew] = multipliers.try_emplace(access.base);
  if (isNew && access.base)
    for (const auto &[monomial, multiplier] : algebra.byKernelMonomial(algebra.of(access.base)))
      entry->second.push_back(Polynomial{}.plus(multiplier, factorOf({monomial, 1})));
  SmallVector<const Polynomial *> unproven;
  for (const Polynomial &multiplier : entry->second) {
    if (factorOf(multiplier) >= width)
      continue;
    if (multiplier.isConstant() || trust != Trust::strides)
      return false;
    unproven.push_back(&multiplier);
  }

  for (const Polynomial *multiplier : unproven) {
    // Terms that are multiples anyway would only make equal conditions look different.
    int64_t &needed = multiples[multiplier->divide(maxWidth).second];
    needed = std::max(needed, width);
  }
  if (checksPointer)
    pointers[access.memory] = std::max(pointers.lookup(access.memory), width);
  return true;
}

void Alignment::requireIn(gpu::LaunchOp version) {
  // The version stands before the launch, and so must the checks.
  ImplicitLocOpBuilder builder(launch.getLoc(), version);
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value zero = constant(0);
  Value stray = zero;
  auto check = [&](Value value, int64_t width) {
    Value bits = arith::AndIOp::create(builder, value, constant(width - 1));
    stray = builder.createOrFold<arith::OrIOp>(bits, stray);
  };
  for (auto [pointer, width] : pointers)
    check(memref::ExtractAlignedPointerAsIndexOp::create(builder, pointer), width);
  for (const auto &[polynomial, width] : multiples) {
    Value sum = zero;
    for (Term term : polynomial.terms) {
      Value product = constant(term.coefficient);
      for (Value factor : algebra.factors(term.monomial))
        product = arith::MulIOp::create(builder, factor, product);
      sum = builder.createOrFold<arith::AddIOp>(product, sum);
    }
    check(sum, width);
  }
  require(version, arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, stray, zero),
          "wide accesses are aligned");
}

} // namespace gpuopt::kernel
