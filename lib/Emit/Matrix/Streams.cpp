// An asynchronous product of one slab, among other work in a loop. Its ring of stages runs across
// that loop: the first iteration fills the stages, and each refills one that has become free.
// A factor that is the same in all iterations is copied once.
#include "Matrix/Streams.h"

#include "Matrix/Filler.h"
#include "Matrix/Multiply.h"
#include "Matrix/TensorCopies.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/MatrixOps.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;

namespace gpuopt::matrix {
namespace {

class Stream {
public:
  explicit Stream(Site &site)
      : site(site), builder(site.builder), number(site.constant(0)), count(site.constant(1)),
        first(number), anywhere(site.scope), isLeader(site.thread < 1) {}

  /// It spans the loop only if the product is known to run in just the iterations of a range.
  void findIterations(Domains &domains) {
    LoopOp top = site.product.loops[0].front(), loop = streamLoopOf(top);
    if (!loop)
      return;
    std::string index = indexName(depthOf(loop));
    isl::set iterations = domains.shadow({top}, site.scope, /*isUniform=*/true);
    Scope outer = site.scope;
    outer.known = outer.known.project_out_param(index);
    std::optional<LoopRange> range = LoopRange::around(iterations, index, outer.known);
    if (!range || !range->lowerTrim.empty() || !range->upperTrim.empty())
      return;
    isl::set facts = range->lower.facts(index).intersect(range->upper.facts(index));
    Scope inside = outer.assuming(facts);
    if (!inside.known.is_equal(site.scope.known) || !inside.known.is_subset(iterations))
      return;
    logDecision(builder.getLoc(), "the stages run across loop '{0}'", loop.getName());
    auto [begin, end] = range->emit(builder, builder.getLoc(), outer);
    name = index;
    anywhere = inside;
    first = site.index(begin);
    number = site.index(builder.createOrFold<arith::SubIOp>(site.scope.values.lookup(name), begin));
    count = site.index(builder.createOrFold<arith::SubIOp>(end, begin));
  }

  Values emit(Values sums) {
    findCopies();
    Index place = number % site.stages;
    Value exist = arith::ConstantIntOp::create(builder, 1, 1);
    forAllCopies([&](TensorCopies &copies) {
      exist = builder.createOrFold<arith::AndIOp>(copies.exist(), exist);
    });
    if (!copied.empty())
      site.when(exist, [&] { awaitCopies(); }, [&] { fill(copied, place); });
    if (!filled.empty())
      fill(filled, place);
    Value leads = arith::AndIOp::create(builder, exist, isLeader);
    auto refill = [&] {
      if (!ring)
        return;
      gpu::BarrierOp::create(builder);
      site.when(leads, [&] { start(number + lead()); });
    };
    // While its product runs, a group loses no time at a barrier. So the groups can drift apart,
    // and one uses the units while another does the work between products.
    bool hasSpareStage = site.stages > 1;
    sums = multiplyAtOnce(site, place, sums, [&] { return hasSpareStage ? refill() : void(); });
    if (!hasSpareStage)
      refill();
    site.when(count < number + 2, [&] {
      gpu::BarrierOp::create(builder);
      site.when(leads, [&] { forAllCopies(std::mem_fn(&TensorCopies::end)); });
    });
    return sums;
  }

private:
  /// How many iterations the copies are ahead.
  int64_t lead() const { return std::max<int64_t>(site.stages - 1, 1); }

  void findCopies() {
    SmallVector<Tensor, 2> staying, passing;
    for (const Slab &slab : site.product.slabs) {
      if (slab.stages == 0)
        continue;
      std::optional<Tensor> tensor = findTensor(site, slab);
      (tensor ? copied : filled).push_back(&slab);
      if (tensor)
        (slab.isResident ? staying : passing).push_back(*tensor);
    }
    if (!staying.empty())
      resident.emplace(site, staying);
    if (!passing.empty())
      ring.emplace(site, passing);
  }

  void forAllCopies(function_ref<void(TensorCopies &)> visit) {
    for (std::optional<TensorCopies> *copies : {&resident, &ring})
      if (*copies)
        visit(**copies);
  }

  /// Starts the copies for the iteration `later`, if there is one.
  void start(Index later) {
    if (!ring)
      return;
    Scope scope = anywhere;
    if (!name.empty())
      scope.values[name] = (first + later).value;
    site.when(later < count, [&, &copies = *ring] { copies.start(later, scope); });
  }

  void awaitCopies() {
    site.when(number < 1, [&] {
      site.when(isLeader, [&] {
        forAllCopies(std::mem_fn(&TensorCopies::begin));
        if (resident)
          resident->start(site.constant(0), site.scope);
        site.repeat(site.constant(lead()), Unrolling::none, [&](Index one) { start(one); });
      });
      gpu::BarrierOp::create(builder);
      if (resident)
        resident->await(site.constant(0));
    });
    if (ring)
      ring->await(number);
  }

  /// The threads fill these slabs for the present iteration alone.
  void fill(ArrayRef<const Slab *> slabs, Index place) {
    gpu::BarrierOp::create(builder);
    Values awaited;
    for (const Slab *slab : slabs) {
      size_t term = (slab - site.product.slabs.data()) / 2;
      Filler(site, *slab, site.product.sum.terms[term].isSubtracted)
          .fillCompactly(site.constant(0), place);
      if (slab->isCopiedAsItIs)
        awaited.push_back(site.bufferOf(*slab));
    }
    if (!awaited.empty())
      AwaitOp::create(builder, 0, awaited);
    PublishOp::create(builder);
    gpu::BarrierOp::create(builder);
  }

  Site &site;
  ImplicitLocOpBuilder &builder;
  /// The number of this iteration, how many there are, and the loop's index in the first.
  Index number, count, first;
  /// That index's name, and what is known in all of them.
  std::string name;
  Scope anywhere;
  Value isLeader;
  SmallVector<const Slab *, 2> copied, filled;
  std::optional<TensorCopies> resident, ring;
};

} // namespace

Values emitStreamStep(Site &site, Domains &domains, const Values &sums) {
  Stream stream(site);
  stream.findIterations(domains);
  return stream.emit(sums);
}

} // namespace gpuopt::matrix
