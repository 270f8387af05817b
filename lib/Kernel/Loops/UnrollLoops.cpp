// Unrolls the loops that a recipe has marked, and those whose counter indexes registers, within a
// budget of ops. A loop whose trip count is only bounded gets predicated copies.

#include "Analysis/IndexAlgebra.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace gpuopt {
#define GEN_PASS_DEF_UNROLLLOOPS
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// Limits on the ops in a loop that nobody asked to unroll, and in one of a general version.
constexpr int64_t maxUnaskedOps = 4096;
constexpr int64_t maxGeneralOps = 128;
/// An accurate transcendental function is inlined as about this many instructions.
constexpr int64_t libraryCallOps = 100;

bool indexesRegisters(scf::ForOp loop) {
  SetVector<Operation *> users;
  users.insert_range(loop.getInductionVar().getUsers());
  for (size_t i = 0; i < users.size(); ++i) {
    Operation *user = users[i];
    if (isa<memref::LoadOp, memref::StoreOp>(user)) {
      auto buffer =
          user->getOperand(isa<memref::LoadOp>(user) ? 0 : 1).getDefiningOp<memref::AllocaOp>();
      if (buffer && !buffer->hasAttr(attr::spill) && buffer.getType().hasStaticShape() &&
          buffer.getType().getNumElements() <= maxRegisters)
        return true;
    } else if (user->getNumResults() == 1 && user->getResult(0).getType().isIndex()) {
      users.insert_range(user->getUsers());
    }
  }
  return false;
}

int64_t mostSpan(IndexAlgebra &algebra, Value begin, Value end) {
  int64_t most = algebra.range(algebra.of(end).plus(algebra.of(begin), -1)).high;
  if (auto clipped = end.getDefiningOp<arith::MinSIOp>())
    for (Value bound : clipped.getOperands())
      most = std::min(most, mostSpan(algebra, begin, bound));
  return most;
}

KnownRange tripCount(scf::ForOp loop) {
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (step <= 0)
    return {0, INT64_MAX};
  IndexAlgebra algebra(loop->getParentOfType<gpu::LaunchOp>());
  Value begin = loop.getLowerBound();
  Value end = loop.getUpperBound();
  int64_t least = algebra.range(algebra.of(end).plus(algebra.of(begin), -1)).low;
  int64_t most = mostSpan(algebra, begin, end);
  auto trips = [&](int64_t span) { return span <= 0 ? 0 : llvm::divideCeilSigned(span, step); };
  return {trips(least), most > INT32_MAX ? INT64_MAX : trips(most)};
}

/// Copies a loop's body in front of the loop, or wherever the builder has been moved.
struct Copier {
  scf::ForOp loop;
  ImplicitLocOpBuilder builder{loop.getLoc(), loop};

  Value constant(int64_t value) { return arith::ConstantIndexOp::create(builder, value); }

  Value counter(Value first, int64_t iteration) {
    Value offset = builder.createOrFold<arith::MulIOp>(loop.getStep(), constant(iteration));
    return builder.createOrFold<arith::AddIOp>(first, offset);
  }

  SmallVector<Value> copy(Value index, ValueRange carried) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), index);
    mapping.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator())
      builder.clone(op, mapping);
    return llvm::map_to_vector(loop.getYieldedValues(),
                               [&](Value value) { return mapping.lookupOrDefault(value); });
  }

  SmallVector<Value> copies(Value first, int64_t count, SmallVector<Value> carried) {
    for (int64_t iteration = 0; iteration < count; ++iteration)
      carried = copy(counter(first, iteration), carried);
    return carried;
  }

  SmallVector<Value> ifRuns(Value index, function_ref<SmallVector<Value>()> yes,
                            function_ref<SmallVector<Value>()> no) {
    Value runs =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, index, loop.getUpperBound());
    auto branch = scf::IfOp::create(builder, loop.getResultTypes(), runs, /*addThenBlock=*/true,
                                    /*addElseBlock=*/true);
    builder.setInsertionPointToEnd(branch.thenBlock());
    scf::YieldOp::create(builder, yes());
    builder.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(builder, no());
    builder.setInsertionPointAfter(branch);
    return branch.getResults();
  }
};

/// A loop that may stop early gets one copy for when it does not, and one with guards.
void unrollFully(scf::ForOp loop, KnownRange trips) {
  assert(trips.high < INT64_MAX && "the trip count is bounded");
  logDecision(loop.getLoc(), "unrolls all {0} iterations", trips.high);
  Copier copier{loop};
  Value first = loop.getLowerBound();
  auto whole = [&] { return copier.copies(first, trips.high, loop.getInitArgs()); };
  auto clipped = [&] {
    SmallVector<Value> carried = copier.copies(first, trips.low, loop.getInitArgs());
    for (int64_t iteration = trips.low; iteration < trips.high - 1; ++iteration) {
      Value index = copier.counter(first, iteration);
      carried = copier.ifRuns(
          index, [&] { return copier.copy(index, carried); }, [&] { return carried; });
    }
    return carried;
  };
  loop->replaceAllUsesWith(
      trips.low >= trips.high
          ? whole()
          : copier.ifRuns(copier.counter(first, trips.high - 1), whole, clipped));
  loop.erase();
}

/// The loop itself stays for the remainder.
void unrollPartly(scf::ForOp loop, int64_t factor, KnownRange trips) {
  assert(factor > 1);
  logDecision(loop.getLoc(), "unrolls by {0}", factor);
  Copier copier{loop};
  ImplicitLocOpBuilder &builder = copier.builder;
  Value first = loop.getLowerBound();
  Value step = builder.createOrFold<arith::MulIOp>(loop.getStep(), copier.constant(factor));
  Value end;
  if (trips.low == trips.high) {
    end = copier.counter(first, trips.low / factor * factor);
  } else {
    Value span = builder.createOrFold<arith::SubIOp>(loop.getUpperBound(), first);
    Value rounding = builder.createOrFold<arith::SubIOp>(loop.getStep(), copier.constant(1));
    span = builder.createOrFold<arith::AddIOp>(span, rounding);
    span = arith::MaxSIOp::create(builder, span, copier.constant(0));
    Value rounds = arith::DivUIOp::create(builder, span, step);
    end = builder.createOrFold<arith::AddIOp>(first, arith::MulIOp::create(builder, rounds, step));
  }
  auto unrolled =
      scf::ForOp::create(builder, first, end, step, loop.getInitArgs(),
                         [&](OpBuilder &body, Location, Value index, ValueRange carried) {
                           builder.setInsertionPointToEnd(body.getInsertionBlock());
                           scf::YieldOp::create(builder, copier.copies(index, factor, carried));
                         });
  keepRolled(unrolled);
  keepRolled(loop);
  if (trips.low == trips.high && trips.low % factor == 0) {
    loop->replaceAllUsesWith(unrolled);
    loop.erase();
    return;
  }
  loop.setLowerBound(end);
  loop.getInitArgsMutable().assign(unrolled.getResults());
}

struct UnrollLoops : gpuopt::impl::UnrollLoopsBase<UnrollLoops> {
  using UnrollLoopsBase::UnrollLoopsBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    UnrollLoopsBase::getDependentDialects(registry);
    registry.insert<LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    remarked.clear();
    // Unrolling a loop can make the trip counts of those inside it constant.
    for (bool changed = true; changed;) {
      changed = false;
      forEachLoop([&](scf::ForOp loop, bool general) { changed |= unroll(loop, general); });
      if (changed)
        cleanUp(getOperation());
    }
    forEachLoop([&](scf::ForOp loop, bool general) {
      if (!general && (loop->hasAttr(attr::unroll) || loop->hasAttr(attr::vectorize)))
        remark(loop, "this loop stays rolled, because its trip count is not a constant; tile it, "
                     "or give unroll an amount");
      unmark(loop);
      if (general)
        keepRolled(loop);
    });
  }

  void forEachLoop(function_ref<void(scf::ForOp, bool)> visit) {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation()))
      for (scf::ForOp loop : collect<scf::ForOp>(launch))
        if (loop.getInductionVar().getType().isIndex() && !loop.getUnsignedCmp())
          visit(loop, isGeneral(launch));
  }

  static void unmark(scf::ForOp loop) {
    loop->removeAttr(attr::unroll);
    loop->removeAttr(attr::vectorize);
  }

  void remark(scf::ForOp loop, const Twine &message) {
    if (remarked.insert(loop.getLoc()).second)
      emitRemark(loop.getLoc(), message);
  }

  int64_t sizeOf(scf::ForOp loop) {
    bool approximate = getOperation()->hasAttr(attr::fastMath);
    int64_t size = 0;
    loop.getBody()->walk([&](Operation *op) {
      bool isCall = isa_and_present<math::MathDialect>(op->getDialect()) &&
                    !isa<math::AbsFOp, math::AbsIOp, math::FloorOp, math::CeilOp, math::FmaOp,
                         math::SqrtOp, math::CopySignOp, math::TruncOp>(op);
      size += isCall && !approximate ? libraryCallOps : 1;
    });
    return size;
  }

  /// Returns whether the loop has changed.
  bool unroll(scf::ForOp loop, bool general) {
    auto amount = loop->getAttrOfType<IntegerAttr>(attr::unroll);
    bool vectorize = loop->hasAttr(attr::vectorize);
    bool asked = amount || vectorize;
    bool forRegisters = indexesRegisters(loop);
    if (!asked && !forRegisters)
      return false;

    KnownRange trips = tripCount(loop);
    bool exact = trips.low >= trips.high;
    int64_t factor = amount && amount.getInt() > 0 && !vectorize ? amount.getInt() : INT64_MAX;
    factor = std::min(factor, trips.high);
    if (factor == INT64_MAX || (!asked && !exact))
      return false;
    int64_t limit = asked ? maxOps : maxUnaskedOps;
    if (general && !forRegisters)
      limit = maxGeneralOps;
    int64_t size = sizeOf(loop);
    bool fits = factor <= limit / size / (exact ? 1 : 2);
    if (!fits && (general || !asked)) {
      logDecision(loop.getLoc(), "stays rolled: {0} copies of {1} ops are too many", factor, size);
      return false;
    }

    if (vectorize)
      loop.walk([&](Operation *op) {
        if (isa<memref::LoadOp, memref::StoreOp>(op))
          op->setAttr(attr::vectorize, loop->getAttr(attr::vectorize));
      });
    unmark(loop);
    if (fits && factor == trips.high) {
      unrollFully(loop, trips);
      return true;
    }
    if (!fits) {
      factor = static_cast<int64_t>(llvm::bit_floor<uint64_t>(limit / 16 / size));
      remark(loop, "unrolling this loop as asked would make too much code, so it " +
                       (factor > 1 ? "is unrolled " + std::to_string(factor) + " times"
                                   : std::string("stays rolled")));
    }
    if (factor > 1)
      unrollPartly(loop, factor, trips);
    return factor > 1;
  }

  DenseSet<Location> remarked;
};

} // namespace
