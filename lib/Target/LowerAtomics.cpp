// Atomic updates: the chip's instruction where that computes what the C does, and otherwise a
// compare-and-swap loop.

#include "KernelLowering.h"

#include "gpuopt/Dialect/Operators.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using arith::CmpFPredicate;

namespace gpuopt::target {

constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;

/// A term this large makes a subnormal element vanish in the rounding, and cannot cancel an
/// element down to a subnormal.
constexpr double leastTerm = 0x1p-100;
/// The same for a `double`, whose last place is finer. Up to the second limit it also cannot make
/// an element overflow.
constexpr double leastWideTerm = 0x1p-70;
constexpr double mostWideTerm = 0x1p100;

/// The instruction for an atomic operator. Multiplication has none.
static std::optional<LLVM::AtomicBinOp> getAtomicInstruction(Operator kind, bool isReal) {
  using enum LLVM::AtomicBinOp;
  switch (kind) {
  case Operator::add:
    return isReal ? fadd : add;
  case Operator::min:
    return isReal ? fmin : min;
  case Operator::max:
    return isReal ? fmax : max;
  case Operator::umin:
    return umin;
  case Operator::umax:
    return umax;
  case Operator::bit_and:
    return _and;
  case Operator::bit_or:
    return _or;
  case Operator::bit_xor:
    return _xor;
  case Operator::mul:
    return std::nullopt;
  }
  llvm_unreachable("unknown operator");
}

static Value compareAndSwap(Builder &b, const Backend &backend, UpdateAttr update, Value address,
                            Type type, Value term) {
  Type bits = b.getIntegerType(type.getIntOrFloatBitWidth());
  Value guess = LLVM::LoadOp::create(b, bits, address, bits.getIntOrFloatBitWidth() / 8, false,
                                     false, false, false, relaxed, backend.getAtomicScope());
  auto loop = scf::WhileOp::create(
      b, bits, guess,
      [&](OpBuilder &inner, Location location, ValueRange arguments) {
        Builder body(location, inner);
        Value expected = arguments[0];
        Value old = LLVM::BitcastOp::create(body, type, expected);
        Value next =
            LLVM::BitcastOp::create(body, bits, applyUpdate(body, location, update, old, term));
        auto differs = [&](Value value) {
          return arith::CmpIOp::create(body, arith::CmpIPredicate::ne, value, expected);
        };
        // Most terms of a minimum or maximum change nothing, and need no exchange.
        auto swap = scf::IfOp::create(body, bits, differs(next), /*withElseRegion=*/true);
        body.setInsertionPointToStart(swap.thenBlock());
        Value exchange = LLVM::AtomicCmpXchgOp::create(body, address, expected, next, relaxed,
                                                       relaxed, backend.getAtomicScope());
        scf::YieldOp::create(body, LLVM::ExtractValueOp::create(body, exchange, 0).getResult());
        body.setInsertionPointToStart(swap.elseBlock());
        scf::YieldOp::create(body, expected);
        body.setInsertionPointAfter(swap);
        scf::ConditionOp::create(body, differs(swap.getResult(0)), swap.getResults());
      },
      [](OpBuilder &inner, Location location, ValueRange seen) {
        scf::YieldOp::create(inner, location, seen);
      });
  return LLVM::BitcastOp::create(b, type, loop.getResult(0));
}

/// Adds a `double` to a `float` without retries, which take seconds where many threads meet. The
/// rounded term goes first, and then what the element lacks of the sum that the C would have made.
static Value addWideTerm(Builder &b, const Backend &backend, UpdateAttr update, Value address,
                         Value term) {
  auto add = [&](Builder &at, Value addend) {
    return LLVM::AtomicRMWOp::create(at, LLVM::AtomicBinOp::fadd, address, addend, relaxed,
                                     backend.getAtomicScope());
  };
  Value rounded = arith::TruncFOp::create(b, b.getF32Type(), term);
  Value old = add(b, rounded);
  Value wanted = applyUpdate(b, b.getLoc(), update, old, term);
  // It runs at most twice.
  scf::WhileOp::create(
      b, old.getType(), arith::AddFOp::create(b, old, rounded).getResult(),
      [&](OpBuilder &test, Location location, ValueRange sum) {
        Value lacks = arith::CmpFOp::create(test, location, CmpFPredicate::ONE, sum[0], wanted);
        scf::ConditionOp::create(test, location, lacks, sum);
      },
      [&](OpBuilder &inner, Location location, ValueRange sum) {
        Builder body(location, inner);
        Value rest = arith::SubFOp::create(body, wanted, sum[0]);
        add(body, rest);
        scf::YieldOp::create(body, arith::AddFOp::create(body, sum[0], rest).getResult());
      });
  return old;
}

Value emitAtomicUpdate(Builder &b, const Backend &backend, UpdateAttr update, Value address,
                       Type type, Value term) {
  std::optional<LLVM::AtomicBinOp> instruction =
      getAtomicInstruction(update.getKind(), isa<FloatType>(type));
  bool isWide = term.getType() != type;
  bool isFloatSum = update.isSum() && type.isF32();
  if (!instruction || update.getPredicate() || (isWide && !isFloatSum))
    return compareAndSwap(b, backend, update, address, type, term);
  // LLVM turns into compare-and-swap what a chip has no instruction for.
  auto useInstruction = [&]() -> Value {
    return isWide ? addWideTerm(b, backend, update, address, term)
                  : LLVM::AtomicRMWOp::create(b, *instruction, address, term, relaxed,
                                              backend.getAtomicScope());
  };
  if (!isWide && !(isFloatSum && backend.flushesAtomicSums()))
    return useInstruction();

  Value size = LLVM::FAbsOp::create(b, term);
  auto compare = [&](CmpFPredicate predicate, double limit) -> Value {
    return arith::CmpFOp::create(
        b, predicate, size, arith::ConstantOp::create(b, b.getFloatAttr(size.getType(), limit)));
  };
  Value isExtreme = compare(CmpFPredicate::OLT, isWide ? leastWideTerm : leastTerm);
  if (isWide)
    isExtreme = arith::OrIOp::create(b, isExtreme, compare(CmpFPredicate::OGT, mostWideTerm));
  auto choice = scf::IfOp::create(b, type, isExtreme, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(b, compareAndSwap(b, backend, update, address, type, term));
  b.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(b, useInstruction());
  return choice.getResult(0);
}

} // namespace gpuopt::target
