#include "Matrix/Site.h"

#include "Bodies.h"
#include "LaunchEmission.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::matrix {

template <typename OpT>
static Index apply(Index left, Value right) {
  return {left.builder, left.builder->createOrFold<OpT>(left.value, right)};
}

static Value constantFor(Index user, int64_t value) {
  return arith::ConstantIndexOp::create(*user.builder, value);
}

Index Index::operator+(Index other) const { return apply<arith::AddIOp>(*this, other.value); }
Index Index::operator^(Index other) const { return apply<arith::XOrIOp>(*this, other.value); }

Index Index::operator+(int64_t addend) const {
  return apply<arith::AddIOp>(*this, constantFor(*this, addend));
}

Index Index::operator*(int64_t factor) const {
  return apply<arith::MulIOp>(*this, constantFor(*this, factor));
}

Index Index::operator/(int64_t divisor) const {
  return apply<arith::DivUIOp>(*this, constantFor(*this, divisor));
}

Index Index::operator%(int64_t divisor) const {
  return apply<arith::RemUIOp>(*this, constantFor(*this, divisor));
}

Value Index::operator<(Index other) const {
  return builder->createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, value, other.value);
}

Value Index::operator<(int64_t limit) const {
  return *this < Index{builder, constantFor(*this, limit)};
}

static gpu::LaunchOp launchAround(OpBuilder &builder) {
  return builder.getBlock()->getParent()->getParentOfType<gpu::LaunchOp>();
}

/// What the source calls the first array that a factor reads.
static StringRef nameOf(StatementOp statement, const Slab &slab) {
  for (Operation *op : sliceOf(statement, slab.factor.value))
    for (const Access &read : accessesIn(op))
      return arrayName(read.array);
  return "factor";
}

Site::Site(OpBuilder &at, const TileProduct &product, const KernelShape &shape, Scope scope,
           const IRMapping &buffers, Leases &leases)
    : builder(product.loops[0].front()->getLoc(), at), product(product), shape(shape),
      scope(std::move(scope)), buffers(buffers), stages(product.plan.getStages()),
      thread(index(launchAround(at).getThreadIds().x)), slabCount(constant(1)), leases(leases),
      innerBounds(findBoundSites(shape, product.statement, this->scope.bounds)) {
  for (const Slab &slab : product.slabs)
    slabBuffers.push_back(slab.stages == 0
                              ? nullptr
                              : addShared(nameOf(product.statement, slab),
                                          slab.stages * slab.elements(), slab.element));
}

Value Site::addShared(StringRef name, int64_t elements, Type element) {
  Value &buffer = lease(leases, product, element, elements).buffer;
  if (!buffer)
    buffer = addSharedBuffer(launchAround(builder), builder.getLoc(), name, elements, element);
  return buffer;
}

LogicalResult Site::countSlabs(Domains &domains) {
  for (LoopOp loop : ArrayRef(product.loops[static_cast<size_t>(Axis::sum)]).drop_back()) {
    std::string name = indexName(depthOf(loop));
    std::optional<LoopRange> range = LoopRange::around(
        domains.shadow({loop}, scope, /*isUniform=*/true, name), name, scope.known);
    if (!range)
      return emitError(builder.getLoc(), "loop '")
             << loop.getName() << "' has no end that holds for the whole tile; keep it outside";
    auto [first, end] = range->emit(builder, builder.getLoc(), scope);
    Value count = builder.createOrFold<arith::MaxSIOp>(
        builder.createOrFold<arith::SubIOp>(end, first), constant(0).value);
    slabCount = apply<arith::MulIOp>(slabCount, count);
    outerLoops.push_back(
        {name, first, count, range->lower.facts(name).intersect(range->upper.facts(name))});
  }
  return success();
}

Index Site::constant(int64_t value) {
  return index(arith::ConstantIndexOp::create(builder, value));
}

Index Site::positionOf(const Digits &digits, Axis axis, Index number) {
  Index position = constant(0);
  int64_t weight = 1;
  for (const Digit &digit : digits) {
    if (digit.axis == axis)
      position = position + (number / weight % digit.size * digit.stride);
    weight *= digit.size;
  }
  return position;
}

isl::set Site::slabFacts() const {
  isl::set facts = scope.known;
  for (const OuterLoop &loop : outerLoops)
    facts = facts.intersect(loop.facts);
  return facts;
}

Scope Site::atSlab(Index number) {
  Scope inner = scope.assuming(slabFacts());
  for (const OuterLoop &loop : llvm::reverse(outerLoops)) {
    Index digit = number;
    if (&loop != outerLoops.begin()) {
      digit = apply<arith::RemUIOp>(number, loop.count);
      number = apply<arith::DivUIOp>(number, loop.count);
    }
    inner.values[loop.name] = (digit + index(loop.first)).value;
  }
  return inner;
}

ArrayRef<LoopOp> Site::loopsOf(Axis axis) const {
  ArrayRef<LoopOp> loops = product.loops[static_cast<size_t>(axis)];
  return axis == Axis::sum ? loops.take_back() : loops;
}

void Site::bind(Scope &inner, Axis axis, Index base, Index inRun) const {
  ArrayRef<LoopOp> loops = loopsOf(axis);
  for (LoopOp loop : llvm::reverse(loops)) {
    Index digit = base;
    if (loop != loops.front()) {
      digit = base % extentOf(loop).value_or(1);
      base = base / extentOf(loop).value_or(1);
    }
    inner.values[indexName(depthOf(loop))] = (loop == loops.back() ? digit + inRun : digit).value;
  }
}

isl::set Site::boxOf(Axis axis, int64_t extent) const {
  ArrayRef<LoopOp> loops = loopsOf(axis);
  isl::set box = isl::space::unit(poly::context()).universe_set();
  for (LoopOp loop : llvm::reverse(loops)) {
    int64_t count = loop == loops.front() ? extent : extentOf(loop).value_or(1);
    box = box.intersect(indexBelow(indexName(depthOf(loop)), count));
    extent = llvm::divideCeilSigned(extent, count);
  }
  return box;
}

isl::set Site::hide(isl::set set, Axis axis) const {
  for (LoopOp loop : loopsOf(axis))
    set = set.project_out_param(indexName(depthOf(loop)));
  return set;
}

Scope Site::withInnerBounds(Scope inner) {
  for (BoundSite site : innerBounds) {
    isl::set uses = bindIndices(site.iterators.as_map().wrap().flatten());
    unsigned rank = depthOf(product.statement);
    auto isMissing = [&](unsigned level) {
      return !inner.values.contains(indexName(level)) && involvesParameter(uses, indexName(level));
    };
    if (inner.values.contains(site.bound.getName()) || llvm::any_of(llvm::seq(rank), isMissing))
      continue;
    site.values = emitBound(builder, site, inner, buffers);
    inner.values[site.bound.getName()] = site.values.front();
    inner.bounds.push_back(site);
  }
  return inner;
}

isl::set Site::validFor(const Slab &slab) const {
  return bindIndices(product.domainWithout(slab.side == Axis::row ? Axis::column : Axis::row));
}

Index placeOf(const Slab &slab, Index place) { return slab.stages > 1 ? place : place * 0; }

Index Site::cellOf(const Slab &slab, Index place, Index line, Index along) const {
  Index start = placeOf(slab, place) * slab.elements();
  if (!product.isAsynchronous())
    return start + (line * slab.pitch) + along;
  int64_t width = lineBytes / byteSize(slab.element), piece = pieceBytes / byteSize(slab.element);
  Index swizzled = (along % width / piece) ^ (line % (swizzleBytes / lineBytes));
  return start + (((along / width * slab.lineCount()) + line) * width) + (swizzled * piece);
}

Values Site::repeat(Index count, Unrolling unrolling, ValueRange carried,
                    function_ref<Values(Index, Values)> body) {
  if (isOneInteger(count.value))
    return body(constant(0), carried);
  Value zero = constant(0).value, one = constant(1).value;
  auto loop = scf::ForOp::create(builder, zero, count.value, one, carried,
                                 [](OpBuilder &, Location, Value, ValueRange) {});
  if (unrolling == Unrolling::none)
    keepRolled(loop);
  else if (unrolling == Unrolling::full)
    loop->setAttr(attr::unroll, builder.getI64IntegerAttr(0));
  else
    loop->setAttr(attr::vectorize, builder.getBoolAttr(false));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(builder,
                       body(index(loop.getInductionVar()), ValueRange(loop.getRegionIterArgs())));
  return loop.getResults();
}

void Site::repeat(Index count, Unrolling unrolling, function_ref<void(Index)> body) {
  repeat(count, unrolling, {}, [&](Index counter, Values none) {
    body(counter);
    return none;
  });
}

void Site::when(Value condition, function_ref<void()> then, function_ref<void()> otherwise) {
  auto branch = scf::IfOp::create(builder, condition, /*withElseRegion=*/!!otherwise);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  then();
  if (!otherwise)
    return;
  builder.setInsertionPointToStart(branch.elseBlock());
  otherwise();
}

Values Site::choose(Value condition, ValueRange like, function_ref<Values()> then,
                    function_ref<Values()> otherwise) {
  auto branch = scf::IfOp::create(builder, like.getTypes(), condition, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, then());
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, otherwise());
  return branch.getResults();
}

Value Site::test(const isl::set &condition, const Scope &inner) {
  return inner.emitter(builder, builder.getLoc()).emit(condition.gist(inner.known));
}

void Site::when(const isl::set &condition, const Scope &inner, function_ref<void()> then,
                function_ref<void()> otherwise) {
  if (inner.known.is_subset(condition))
    then();
  else if (!inner.known.is_disjoint(condition))
    when(test(condition, inner), then, otherwise);
  else if (otherwise)
    otherwise();
}

Value asStaged(ImplicitLocOpBuilder &builder, const Slab &slab, Value value) {
  if (slab.isNegated && byteSize(value.getType()) == 2)
    value = arith::ExtFOp::create(builder, builder.getF32Type(), value);
  if (slab.isNegated)
    value = arith::NegFOp::create(builder, value);
  return value.getType() == slab.element ? value
                                         : arith::TruncFOp::create(builder, slab.element, value);
}

Value readHeld(Site &site, const Slab &slab, Index number) {
  LoadOp held = slab.held;
  IRMapping mapping;
  mapping.map(
      held.getResult(),
      memref::LoadOp::create(site.builder, site.buffers.lookup(held.getArray()), number.value));
  for (Operation *op : sliceOf(site.product.statement, slab.factor.value))
    if (op != held)
      site.builder.clone(*op, mapping);
  return mapping.lookup(slab.factor.value);
}

Value roundToTF32(ImplicitLocOpBuilder &builder, Value value) {
  constexpr int64_t halfOfLastPlace = 0x1000, quietNaN = 0x7fc00000;
  Value bits = arith::BitcastOp::create(builder, builder.getI32Type(), value);
  bits = arith::AddIOp::create(builder, bits,
                               arith::ConstantIntOp::create(builder, halfOfLastPlace, 32));
  Value isNaN = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, value, value);
  bits = arith::SelectOp::create(builder, isNaN,
                                 arith::ConstantIntOp::create(builder, quietNaN, 32), bits);
  return arith::BitcastOp::create(builder, value.getType(), bits);
}

} // namespace gpuopt::matrix
