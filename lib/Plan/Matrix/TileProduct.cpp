#include "gpuopt/Plan/TileProduct.h"

#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace gpuopt::matrix;

namespace gpuopt {

static size_t at(Axis axis) { return static_cast<size_t>(axis); }

int64_t TileDistribution::fragments(Axis side) const {
  return llvm::divideCeilSigned(extents[at(side)], groups[at(side)] * instruction->extent(side));
}

int64_t TileDistribution::paddedExtent(Axis side) const {
  return groups[at(side)] * fragments(side) * instruction->extent(side);
}

Fragment TileDistribution::accumulators() const {
  Fragment all = instruction->accumulator;
  for (Axis side : {Axis::column, Axis::row}) {
    all.registers.push_back({side, fragments(side), instruction->extent(side)});
    all.lanes.push_back({side, groups[at(side)], fragments(side) * instruction->extent(side)});
  }
  for (Digits *digits : {&all.lanes, &all.registers})
    llvm::erase_if(*digits, [](const Digit &digit) { return digit.size == 1; });
  return all;
}

int64_t Slab::bytes() const { return elements() * byteSize(element); }

bool variesWith(StatementOp statement, Value value, ArrayRef<unsigned> dims) {
  auto involves = [&](const isl::pw_multi_aff &function) {
    return llvm::any_of(dims, [&](unsigned dim) { return involvesDim(function, dim); });
  };
  isl::pw_multi_aff iterators = iteratorsOf(statement).value_or(scheduleOf(statement));
  auto isCounter = [&](Value operand) {
    auto argument = dyn_cast<BlockArgument>(operand);
    return argument && argument.getOwner() == statement.getBody() &&
           involves(iterators.at(static_cast<int>(argument.getArgNumber())));
  };
  bool varies = isCounter(value);
  for (Operation *op : sliceOf(statement, value))
    op->walk([&](Operation *inner) {
      varies |= llvm::any_of(inner->getOperands(), isCounter) ||
                (isa<LoadOp>(inner) && involves(Access(inner).subscripts()));
    });
  return varies;
}

bool followsSum(StatementOp statement, Value factor, unsigned side, unsigned sum) {
  for (Operation *op : sliceOf(statement, factor)) {
    for (const Access &read : accessesIn(op)) {
      SmallVector<isl::pw_aff> subscripts = poly::results(read.subscripts());
      if (involvesDim(read.subscripts(), sum) && involvesDim(read.subscripts(), side))
        return involvesDim(subscripts.back(), sum) || !involvesDim(subscripts.back(), side);
    }
  }
  return true;
}

LoadOp findOnlyRead(StatementOp statement, Value factor) {
  SmallVector<LoadOp> reads;
  for (Operation *op : sliceOf(statement, factor)) {
    auto isCounter = [&](Value operand) {
      return isa<BlockArgument>(operand) && operand.getParentBlock() == statement.getBody();
    };
    if (op->getNumRegions() != 0 || llvm::any_of(op->getOperands(), isCounter))
      return nullptr;
    if (auto read = dyn_cast<LoadOp>(op))
      reads.push_back(read);
  }
  return reads.size() == 1 && !Access(reads[0]).isUncertain() ? reads[0] : nullptr;
}

LoopOp streamLoopOf(LoopOp top) {
  auto loop = dyn_cast<LoopOp>(top->getParentOp());
  return loop && !loop.getMapping() ? loop : nullptr;
}

bool holdsProduct(Operation *node) {
  return node
      ->walk<WalkOrder::PreOrder>([](Operation *op) {
        return op->hasAttr(attr::product) ? WalkResult::interrupt()
               : isa<StatementOp>(op)     ? WalkResult::skip()
                                          : WalkResult::advance();
      })
      .wasInterrupted();
}

/// The turns that the banks of shared memory need to give each lane its first element.
static int64_t bankTurns(const Slab &slab, const Fragment &fragment) {
  constexpr int64_t banks = 32, bankBytes = 4;
  int64_t bytes = byteSize(slab.element), together = banks * bankBytes / std::max(bytes, bankBytes);
  std::array<llvm::SmallDenseSet<int64_t>, banks> words;
  for (int64_t lane : llvm::seq(together)) {
    int64_t side = positionOf(fragment.lanes, slab.side, lane);
    int64_t sum = positionOf(fragment.lanes, Axis::sum, lane);
    int64_t word = (slab.linesFollowSum ? (side * slab.pitch) + sum : (sum * slab.pitch) + side) *
                   bytes / bankBytes;
    words[word % banks].insert(word);
  }
  return static_cast<int64_t>(
      llvm::max_element(words, [](auto &a, auto &b) { return a.size() < b.size(); })->size());
}

bool isReadInWords(const Instruction &instruction, const Slab &slab) {
  return readsFragments(instruction) && !isa<ComplexType>(slab.element) &&
         (slab.linesFollowSum || byteSize(slab.element) == 2);
}

/// Pads the lines by whole pieces, so that copies stay aligned and fragments spread over the banks.
static void padLines(Slab &slab, const Instruction &instruction) {
  int64_t piece = pieceBytes / byteSize(slab.element);
  int64_t pieces = llvm::divideCeilSigned(slab.lineLength(), piece);
  slab.pitch = pieces * piece;
  if (instruction.issue == Issue::asynchronous)
    return;
  if (isReadInWords(instruction, slab)) {
    slab.pitch = (pieces | 1) * piece;
    return;
  }
  Slab best = slab;
  const Fragment &fragment = instruction.factor(slab.side);
  for (int64_t more : llvm::seq(lineBytes / pieceBytes)) {
    slab.pitch = (pieces + more) * piece;
    if (bankTurns(slab, fragment) < bankTurns(best, fragment))
      best = slab;
  }
  slab = best;
}

/// Whether the instruction can take a factor whose lines run along the tile's side.
static bool takesSideLines(const Instruction &instruction, const Slab &slab) {
  int64_t bytes = byteSize(slab.element);
  if (instruction.issue == Issue::asynchronous)
    return bytes == 2 || (bytes == 4 && slab.side == Axis::row);
  const Digit &fastest = instruction.factor(slab.side).registers.front();
  bool hasRuns = fastest.axis == Axis::sum && fastest.size > 1;
  return bytes >= 4 || !hasRuns || (bytes == 2 && readsFragments(instruction));
}

/// Whether each thread's accumulators are just the elements that it must give as a left factor.
static bool takesAccumulators(const TileProduct &product) {
  const Instruction &instruction = product.instruction();
  Digits lanes = instruction.left.lanes;
  for (Digit &digit : lanes)
    digit.axis = digit.axis == Axis::sum ? Axis::column : digit.axis;
  return product.isAsynchronous() && product.distribution.groups[1] == 1 &&
         lanes == instruction.accumulator.lanes;
}

static void chooseStages(const TileProduct &product, Slab &slab) {
  LoopOp stream = streamLoopOf(product.loops[0].front());
  slab.isResident = product.plan.getStreams() && !slab.held &&
                    !(stream && variesWith(product.statement, slab.factor.value, depthOf(stream)));
  if (slab.held && product.plan.getStreams())
    slab.stages = takesAccumulators(product) ? 0 : 1;
  else
    slab.stages = slab.isResident ? 1 : product.plan.getStages();
}

Type stagedTypeOf(const Factor &factor, const Instruction &instruction) {
  Type type = factor.value.getType();
  bool isHalf = instruction.element == Element::f16 || instruction.element == Element::bf16;
  return type.isF32() && isHalf ? typeOf(instruction.element, type.getContext()) : type;
}

static Slab describeSlab(const TileProduct &product, const ProductTerm &term, Axis side) {
  const Instruction &instruction = product.instruction();
  LoopOp sum = product.loops[at(Axis::sum)].back();
  Slab slab{};
  slab.factor = term.factors[at(side)];
  slab.side = side;
  slab.element = stagedTypeOf(slab.factor, instruction);
  bool isRounded = slab.element != slab.factor.value.getType();
  // What was widened from that type needs no rounding.
  if (auto widened = slab.factor.value.getDefiningOp<arith::ExtFOp>();
      isRounded && widened && widened.getIn().getType() == slab.element) {
    slab.factor.value = widened.getIn();
    isRounded = false;
  }
  if (side == Axis::row && product.plan.getHoldsLeft())
    slab.held = findOnlyRead(product.statement, slab.factor.value);
  chooseStages(product, slab);
  int64_t piece = pieceBytes / byteSize(slab.element);
  slab.extent = llvm::alignTo(product.distribution.paddedExtent(side), piece);
  slab.depth =
      llvm::alignTo(extentOf(sum).value_or(1), std::max(instruction.extent(Axis::sum), piece));
  slab.arrayFollowsSum = followsSum(product.statement, slab.factor.value,
                                    depthOf(product.loops[at(side)].back()), depthOf(sum));
  slab.linesFollowSum = slab.arrayFollowsSum || !takesSideLines(instruction, slab);
  padLines(slab, instruction);

  auto load = slab.factor.value.getDefiningOp<LoadOp>();
  // A factor that passes through registers anyway takes the sign along.
  slab.isNegated = side == Axis::row && term.isSubtracted &&
                   (product.isAsynchronous() || byteSize(slab.element) < 4 ||
                    (!load && !slab.factor.isComplex()));
  if (load && !load.getArray().getDefiningOp<BufferOp>() && !isRounded && !slab.isNegated &&
      slab.linesFollowSum == slab.arrayFollowsSum)
    slab.source = load;
  // An asynchronous product would drop the last bits of a float, where the others round it.
  slab.isCopiedAsItIs = slab.source &&
                        (product.plan.getStages() > 1 || product.plan.getStreams()) &&
                        traitsAround(sum, /*hasProducts=*/true).asyncCopies &&
                        !(product.isAsynchronous() && slab.element.isF32());
  return slab;
}

FailureOr<TileProduct> TileProduct::describe(LoopOp top) {
  TileProduct product;
  product.plan = top->getAttrOfType<ProductAttr>(attr::product);
  auto refuse = [&] { return emitError(top.getLoc(), "this is no planned product: "); };
  SmallVector<StatementOp> statements = statementsIn(top);
  const Instruction *instruction = findInstruction(product.plan.getInstruction());
  if (statements.size() != 1 || !instruction)
    return refuse() << "it needs one statement, and a known instruction";
  product.statement = statements.front();
  product.distribution = {
      instruction, {1, 1}, {product.plan.getRowGroups(), product.plan.getColumnGroups()}};
  SmallVector<LoopOp> around = loopsAround(product.statement);
  for (auto [level, loop] : llvm::enumerate(ArrayRef(around).drop_front(depthOf(top)))) {
    int64_t pastRows = static_cast<int64_t>(level) - product.plan.getRows();
    Axis axis = pastRows < 0                           ? Axis::row
                : pastRows < product.plan.getColumns() ? Axis::column
                                                       : Axis::sum;
    product.loops[at(axis)].push_back(loop);
    if (axis != Axis::sum)
      product.distribution.extents[at(axis)] *= extentOf(loop).value_or(0);
  }
  if (llvm::any_of(product.loops, [](ArrayRef<LoopOp> loops) { return loops.empty(); }) ||
      (product.plan.getStreams() &&
       (!product.isAsynchronous() || product.loops[at(Axis::sum)].size() != 1)) ||
      !extentOf(around.back()) || llvm::is_contained(product.distribution.extents, 0) ||
      std::min({product.plan.getRowGroups(), product.plan.getColumnGroups(),
                product.plan.getStages()}) < 1)
    return refuse()
           << "it needs rows, columns and a slab of constant lengths, and threads for them";

  FailureOr<MultiplyAdd> sum =
      matchMultiplyAdd(product.statement, product.plan.getPrecision(), refuse);
  if (failed(sum))
    return failure();
  product.sum = *sum;
  for (ProductTerm &term : product.sum.terms) {
    if (variesWith(product.statement, term.factors[0].value, product.dimsOf(Axis::column)) ||
        variesWith(product.statement, term.factors[1].value, product.dimsOf(Axis::row)))
      std::swap(term.factors[0], term.factors[1]);
    for (Axis side : {Axis::row, Axis::column})
      product.slabs.push_back(describeSlab(product, term, side));
  }
  return product;
}

bool TileProduct::isSplit() const {
  return plan.getPrecision() == Precision::tf32x3 && instruction().element == Element::tf32;
}

int64_t TileProduct::stageBytes() const {
  return llvm::sum_of(llvm::map_range(slabs, std::mem_fn(&Slab::bytes)), int64_t{0});
}

LoopOp TileProduct::leasingLoop() const {
  LoopOp loop = streamLoopOf(loops[0].front());
  return (plan.getStreams() || !isAsynchronous()) && loop && !streamLoopOf(loop) ? loop : nullptr;
}

Lease &lease(SmallVectorImpl<Lease> &leases, const TileProduct &product, Type element,
             int64_t elements) {
  LoopOp loop = product.leasingLoop();
  for (Lease &one : leases)
    if (loop && one.holder && one.holder != loop && one.element == element &&
        one.elements == elements) {
      one.holder = loop;
      return one;
    }
  return leases.emplace_back(Lease{element, elements, loop, nullptr});
}

SmallVector<unsigned> TileProduct::dimsOf(Axis axis) const {
  return llvm::to_vector(
      llvm::map_range(loops[at(axis)], [](LoopOp loop) { return depthOf(loop); }));
}

isl::set TileProduct::domainWithout(Axis axis) const {
  return eliminate(domainOf(statement), dimsOf(axis)).coalesce();
}

bool isTriangular(StatementOp statement, std::array<ArrayRef<unsigned>, 3> dims) {
  auto without = [&](Axis axis) {
    return eliminate(domainOf(statement), dims[at(axis)]).coalesce();
  };
  isl::set results = without(Axis::sum);
  return !results.intersect(without(Axis::row)).is_equal(results.intersect(without(Axis::column)));
}

bool TileProduct::needsRecovery() const {
  if (sum.factorType().isInteger())
    return false;
  auto isComplex = [](const ProductTerm &term) {
    return term.factors[0].isComplex() && term.factors[1].isComplex();
  };
  // In a triangle one factor is filled with 0 where the other, which may be infinite, is not.
  return llvm::any_of(sum.terms, isComplex) || isSplit() ||
         isTriangular(statement, {dimsOf(Axis::row), dimsOf(Axis::column), dimsOf(Axis::sum)});
}

} // namespace gpuopt
