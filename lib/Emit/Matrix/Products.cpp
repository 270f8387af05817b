// The main loop of a product on the matrix units. Slabs of the factors pass through a ring of
// stages in shared memory, filled `stages - 1` iterations before they are multiplied, with one
// barrier for each. The loops of the sum count as one, so the ring never drains between them.
#include "Matrix/Products.h"

#include "Bodies.h"
#include "Matrix/Filler.h"
#include "Matrix/Multiply.h"
#include "Matrix/Streams.h"
#include "Matrix/TensorCopies.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/MatrixOps.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace gpuopt::matrix {
namespace {

class MainLoop {
public:
  explicit MainLoop(Site &site) : site(site), builder(site.builder), stages(site.stages) {
    for (auto [at, slab] : llvm::enumerate(site.product.slabs)) {
      fillers.emplace_back(site, slab, site.product.sum.terms[at / 2].isSubtracted);
      if (slab.isCopiedAsItIs)
        awaited.push_back(site.bufferOf(slab));
    }
  }

  Values emit(const Values &sums) {
    if (!site.product.isAsynchronous())
      return withFragments(sums);
    SmallVector<Tensor, 2> tensors;
    for (const Slab &slab : site.product.slabs)
      if (std::optional<Tensor> tensor = findTensor(site, slab))
        tensors.push_back(*tensor);
    bool hasMaps = tensors.size() == fillers.size();
    logDecision(builder.getLoc(), "the factors {0} tensor maps", hasMaps ? "have" : "have no");
    if (!hasMaps)
      return withThreadCopies(sums, /*isRare=*/false);
    TensorCopies copies(site, tensors);
    return site.choose(
        copies.exist(), sums, [&] { return withTensorCopies(copies, sums); },
        [&] { return withThreadCopies(sums, /*isRare=*/true); });
  }

private:
  void ifPresent(Index number, function_ref<void(Filler &, Index, Index)> step) {
    site.when(number < site.slabCount, [&] {
      for (Filler &filler : fillers)
        step(filler, number, number % stages);
    });
  }
  void start(Index number) { ifPresent(number, std::mem_fn(&Filler::start)); }
  void finish(Index number) { ifPresent(number, std::mem_fn(&Filler::finish)); }

  void await(int64_t pending) {
    if (!awaited.empty())
      AwaitOp::create(builder, pending, awaited);
  }

  void barrier() { gpu::BarrierOp::create(builder); }

  /// How many slabs the filling is ahead. With one stage, the next one waits in registers.
  [[nodiscard]] int64_t lead() const { return std::max<int64_t>(stages - 1, 1); }

  void fill(Index number, bool isCompact) {
    if (isCompact)
      return ifPresent(number, std::mem_fn(&Filler::fillCompactly));
    start(number);
    finish(number);
  }

  void fillFirstStages(bool isCompact) {
    site.repeat(site.constant(lead()), Unrolling::none, [&](Index number) {
      fill(number, isCompact);
      await(lead() - 1);
    });
  }

  void makeNextReady(Index number) {
    if (stages == 1)
      barrier();
    finish(number + lead());
    await(lead() - 1);
    barrier();
  }

  Values withFragments(const Values &sums) {
    // The product that had these stages before has read ahead in its last step.
    if (streamLoopOf(site.product.loops[0].front()))
      barrier();
    fillFirstStages(/*isCompact=*/false);
    barrier();
    if (site.product.instruction().issue != Issue::plain)
      return site.choose(
          site.constant(0) < site.slabCount, sums, [&] { return withFragmentsAhead(sums); },
          [&] { return sums; });
    return site.repeat(site.slabCount, Unrolling::none, sums, [&](Index number, Values values) {
      start(number + lead());
      values = site.repeat(site.constant(stepsOf(site.product)), Unrolling::none, values,
                           [&](Index step, Values running) {
                             multiplyFragments(site, readFragments(site, number % stages, step),
                                               running);
                             return running;
                           });
      makeNextReady(number);
      return values;
    });
  }

  /// The fragments of each step are read during the step before, also across the barrier. So the
  /// units have work while the warps wait for it, and for shared memory.
  Values withFragmentsAhead(Values carried) {
    size_t count = carried.size();
    int64_t steps = stepsOf(site.product);
    llvm::append_range(carried, readFragments(site, site.constant(0), site.constant(0)));
    Index last = site.slabCount + -1;
    carried =
        site.repeat(site.slabCount, Unrolling::none, carried, [&](Index number, Values values) {
          Values fragments(ArrayRef(values).drop_front(count));
          values.resize(count);
          // The units truncate when they add, which a long sum of nearly exact products would show.
          Values running = values;
          if (site.product.isSplit())
            llvm::fill(running, createZero(builder, builder.getLoc(), values[0].getType()));
          Index following =
              site.index(arith::MinSIOp::create(builder, (number + 1).value, last.value));
          for (int64_t step : llvm::seq<int64_t>(1, steps + 1)) {
            if (steps == 1)
              start(number + lead());
            if (step == steps)
              makeNextReady(number);
            Values next = readFragments(site, (step == steps ? following : number) % stages,
                                        site.constant(step % steps));
            multiplyFragments(site, std::exchange(fragments, next), running);
            if (step == 1 && steps > 1)
              start(number + lead());
          }
          for (auto [sum, partial] : llvm::zip_equal(values, running))
            sum = site.product.isSplit() ? arith::AddFOp::create(builder, sum, partial) : partial;
          values.append(fragments);
          return values;
        });
    carried.resize(count);
    return carried;
  }

  /// The barrier says that the stage before is free, and that the next one has arrived.
  Values withThreadCopies(const Values &sums, bool isRare) {
    fillFirstStages(/*isCompact=*/true);
    PublishOp::create(builder);
    barrier();
    return drain(
        site.repeat(site.slabCount, Unrolling::none, sums, [&](Index number, Values values) {
          return startProducts(site, number % stages, std::move(values), [&] {
            await(lead() - 2);
            PublishOp::create(builder);
            barrier();
            fill(number + lead(), /*isCompact=*/isRare);
          });
        }));
  }

  Values withTensorCopies(TensorCopies &tensors, const Values &sums) {
    Value isLeader = site.thread < 1;
    auto startTensors = [&](Index number) {
      site.when(arith::AndIOp::create(builder, isLeader, number < site.slabCount),
                [&] { tensors.start(number, site.atSlab(number)); });
    };
    site.when(isLeader, [&] { tensors.begin(); });
    site.repeat(site.constant(lead()), Unrolling::none, startTensors);
    barrier();
    Values results =
        drain(site.repeat(site.slabCount, Unrolling::none, sums, [&](Index number, Values values) {
          tensors.await(number);
          return startProducts(site, number % stages, std::move(values), [&] {
            barrier();
            startTensors(number + lead());
          });
        }));
    site.when(isLeader, [&] { tensors.end(); });
    return results;
  }

  Values drain(const Values &sums) {
    Values results = AwaitMmaOp::create(builder, ValueRange(sums).getTypes(), 0, sums).getResults();
    barrier();
    return results;
  }

  Site &site;
  ImplicitLocOpBuilder &builder;
  int64_t stages;
  SmallVector<Filler, 2> fillers;
  Values awaited;
};

/// The real parts of complex numbers, and then their imaginary ones.
Values partsOf(ImplicitLocOpBuilder &builder, const Values &numbers) {
  if (!isa<ComplexType>(numbers.front().getType()))
    return numbers;
  Values parts;
  for (Value number : numbers)
    parts.push_back(complex::ReOp::create(builder, number));
  for (Value number : numbers)
    parts.push_back(complex::ImOp::create(builder, number));
  return parts;
}

Values numbersOf(ImplicitLocOpBuilder &builder, const Values &parts, Type type) {
  if (!isa<ComplexType>(type))
    return parts;
  Values numbers;
  for (size_t at : llvm::seq(parts.size() / 2))
    numbers.push_back(
        complex::CreateOp::create(builder, type, parts[at], parts[at + (parts.size() / 2)]));
  return numbers;
}

Values loadAll(Site &site, Value buffer) {
  Values values;
  for (int64_t at : llvm::seq(cast<MemRefType>(buffer.getType()).getNumElements()))
    values.push_back(memref::LoadOp::create(site.builder, buffer, site.constant(at).value));
  return values;
}

void storeAll(Site &site, const Values &values, Value buffer) {
  for (auto [at, value] : llvm::enumerate(values))
    memref::StoreOp::create(site.builder, value, buffer,
                            site.constant(static_cast<int64_t>(at)).value);
}

Value holdsForAny(ImplicitLocOpBuilder &builder, const Values &values,
                  function_ref<Value(Value)> test) {
  Value any = arith::ConstantIntOp::create(builder, 0, 1);
  for (Value value : values)
    any = builder.createOrFold<arith::OrIOp>(test(value), any);
  return any;
}

/// Runs the statement as the C has it for each of the thread's accumulators, which `saved` holds.
void computePlainly(Site &site, Value saved) {
  ImplicitLocOpBuilder &builder = site.builder;
  const TileProduct &product = site.product;
  Fragment map = product.distribution.accumulators();
  int64_t depth = product.slabs[0].depth;
  Value own =
      memref::AllocaOp::create(builder, MemRefType(cast<MemRefType>(saved.getType()).clone({1})));
  IRMapping buffers = site.buffers;
  buffers.map(StoreOp(product.sum.store).getArray(), own);
  site.repeat(site.constant(countOf(map.registers)), Unrolling::none, [&](Index number) {
    storeAll(site, {memref::LoadOp::create(builder, saved, number.value)}, own);
    site.repeat(site.slabCount, Unrolling::none, [&](Index slab) {
      site.repeat(site.constant(depth), Unrolling::none, [&](Index term) {
        Scope scope = site.atSlab(slab);
        for (Axis side : {Axis::row, Axis::column})
          site.bind(scope, side,
                    site.positionOf(map.lanes, side, site.thread) +
                        site.positionOf(map.registers, side, number),
                    site.constant(0));
        site.bind(scope, Axis::sum, term, site.constant(0));
        site.when(bindIndices(domainOf(product.statement)), scope, [&] {
          emitInstance(builder, product.statement, site.withInnerBounds(scope), buffers);
        });
      });
    });
    memref::StoreOp::create(builder, loadAll(site, own).front(), saved, number.value);
  });
}

/// What the units get wrong is a NaN, or a zero that has lost its sign. A thread with such a result
/// starts again without them.
void emitWithRecovery(Site &site, Value accumulators,
                      function_ref<Values(const Values &)> multiply) {
  ImplicitLocOpBuilder &builder = site.builder;
  auto type = cast<MemRefType>(accumulators.getType());
  auto saved = memref::AllocaOp::create(builder, type);
  saved->setAttr(attr::spill, builder.getUnitAttr());
  Values before = loadAll(site, accumulators);
  storeAll(site, before, saved);
  before = partsOf(builder, before);
  unsigned width = before.front().getType().getIntOrFloatBitWidth();
  Value hadNegativeZero = holdsForAny(builder, before, [&](Value value) {
    Value bits = arith::BitcastOp::create(builder, builder.getIntegerType(width), value);
    Value sign = arith::ConstantIntOp::create(builder, bits.getType(), APInt::getSignMask(width));
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, bits, sign);
  });

  Values after = multiply(before);
  storeAll(site, numbersOf(builder, after, type.getElementType()), accumulators);
  Value zero = createZero(builder, builder.getLoc(), after.front().getType());
  auto anyIs = [&](arith::CmpFPredicate predicate) {
    return holdsForAny(builder, after, [&](Value value) {
      return arith::CmpFOp::create(builder, predicate, value, zero);
    });
  };
  Value mayLoseSign =
      arith::AndIOp::create(builder, hadNegativeZero, anyIs(arith::CmpFPredicate::OEQ));
  site.when(arith::OrIOp::create(builder, anyIs(arith::CmpFPredicate::UNO), mayLoseSign), [&] {
    computePlainly(site, saved);
    storeAll(site, loadAll(site, saved), accumulators);
    builder.getBlock()->getTerminator()->setAttr(attr::rare, builder.getUnitAttr());
  });
}

} // namespace

LogicalResult emitProduct(OpBuilder &builder, LoopOp top, const KernelShape &shape,
                          const Scope &scope, Domains &domains, const IRMapping &buffers,
                          Leases &leases) {
  FailureOr<TileProduct> product = TileProduct::describe(top);
  if (failed(product))
    return failure();
  Site site(builder, *product, shape, scope, buffers, leases);
  if (failed(site.countSlabs(domains)))
    return failure();
  Value accumulators = buffers.lookup(product->sum.store.getArray());
  auto multiply = [&](const Values &sums) {
    return product->plan.getStreams() ? emitStreamStep(site, domains, sums)
                                      : MainLoop(site).emit(sums);
  };
  if (product->needsRecovery())
    emitWithRecovery(site, accumulators, multiply);
  else
    storeAll(site,
             numbersOf(site.builder, multiply(partsOf(site.builder, loadAll(site, accumulators))),
                       getElementTypeOrSelf(accumulators)),
             accumulators);
  return success();
}

} // namespace gpuopt::matrix
