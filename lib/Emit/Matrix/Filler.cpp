#include "Matrix/Filler.h"

#include "Bodies.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Dialect/Builders.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace gpuopt::matrix {

/// What a thread may keep of one factor while it multiplies.
constexpr int64_t maxHeldBytes = 128;
/// In a partial slab, so many elements of a thread get a predicated copy each, without branches.
constexpr int64_t maxGuardedElements = 16;
/// More reads than these of single elements stay in a loop, which compiles far sooner.
constexpr int64_t maxUnrolledReads = 32;

static bool readsBound(const Site &site, const Slab &slab) {
  return site.hasInnerBounds() && llvm::any_of(sliceOf(site.product.statement, slab.factor.value),
                                               llvm::IsaPred<BoundValuesOp>);
}

Filler::Filler(Site &site, const Slab &slab, bool isSubtracted)
    : site(site), slab(slab), isSubtracted(isSubtracted), isRagged(readsBound(site, slab)),
      run(isRagged && !site.product.isAsynchronous() ? 1 : pieceBytes / byteSize(slab.element)),
      turns(llvm::divideCeilSigned(slab.extent * slab.depth / run, site.shape.threadCount())),
      valid(site.validFor(slab)),
      box(site.boxOf(slab.side, slab.extent).intersect(site.boxOf(Axis::sum, slab.depth))),
      known(site.buffers) {
  StatementOp statement = site.product.statement;
  SmallVector<Operation *> slice = sliceOf(statement, slab.factor.value);
  DenseSet<Operation *> isEarly;
  for (Operation *op : slice)
    if (!accessesIn(op).empty() || isa<BoundValuesOp>(op))
      isEarly.insert_range(sliceOf(statement, op->getResult(0)));
  for (Operation *op : slice)
    (isEarly.contains(op) ? early : late).push_back(op);
  if (isRagged && slab.isCopiedAsItIs && !site.product.isAsynchronous() && slab.arrayFollowsSum &&
      site.shape.threadCount() % slab.depth == 0) {
    SmallVector<unsigned> side = site.product.dimsOf(slab.side);
    auto isOfTerm = [&](Operation *op) { return !variesWith(statement, op->getResult(0), side); };
    ofTerm = llvm::filter_to_vector(early, isOfTerm);
    llvm::erase_if(early, isOfTerm);
  }
  // An asynchronous product runs on by itself while the threads wait for their reads.
  if (slab.isCopiedAsItIs || slab.held || site.product.isAsynchronous() ||
      turns * run > maxUnrolledReads)
    return;

  Values passed;
  int64_t bytes = 0;
  auto isLate = [&](Operation *user) {
    return llvm::any_of(late, [&](Operation *op) { return op->isAncestor(user); });
  };
  for (Operation *op : early) {
    for (Value result : op->getResults()) {
      if (result != slab.factor.value && llvm::none_of(result.getUsers(), isLate))
        continue;
      passed.push_back(result);
      bytes += turns * run * byteSize(result.getType());
    }
  }
  for (Value value : bytes <= maxHeldBytes ? passed : Values())
    waiting.emplace_back(value, memref::AllocaOp::create(
                                    site.builder, MemRefType::get({turns, run}, value.getType())));
}

void Filler::start(Index number, Index place) {
  if (!ofTerm.empty())
    gather(number, place);
  else if (slab.isCopiedAsItIs)
    visit(Step::both, site.atSlab(number), place);
  else if (!waiting.empty())
    visit(Step::read, site.atSlab(number), place);
}

void Filler::finish(Index number, Index place) {
  if (slab.held)
    writeHeld(number, place);
  else if (!slab.isCopiedAsItIs)
    visit(waiting.empty() ? Step::both : Step::write, site.atSlab(number), place);
}

/// Each thread writes the elements that it holds.
void Filler::writeHeld(Index number, Index place) {
  Scope scope = site.atSlab(number);
  Fragment map = site.product.distribution.accumulators();
  ArrayRef<LoopOp> sum = site.product.loops[static_cast<size_t>(Axis::sum)];
  Index first = sum.size() == 1
                    ? site.constant(0)
                    : site.index(scope.values[indexName(depthOf(sum.front()))]) * slab.depth;
  site.repeat(site.constant(countOf(map.registers)), Unrolling::full, [&](Index own) {
    auto position = [&](Axis side) {
      return site.positionOf(map.lanes, side, site.thread) +
             site.positionOf(map.registers, side, own);
    };
    Index row = position(Axis::row), column = position(Axis::column);
    Value isInSlab = arith::CmpIOp::create(site.builder, arith::CmpIPredicate::eq,
                                           (column / slab.depth * slab.depth).value, first.value);
    site.when(isInSlab, [&] {
      Index term = column % slab.depth;
      Piece piece{own, row, term / run * run, place};
      Value isValid = site.test(valid, locate(scope.assuming(box), piece, term % run));
      write(arith::SelectOp::create(site.builder, isValid, staged(readHeld(site, slab, own)),
                                    createFill()),
            piece, term % run);
    });
  });
}

void Filler::fillCompactly(Index number, Index place) {
  if (slab.held)
    return writeHeld(number, place);
  fillRolled(site.atSlab(number).assuming(box), place);
}

void Filler::fillRolled(const Scope &scope, Index place) {
  forEachPiece(Unrolling::none, place, [&](const Piece &piece) { visitPiece(scope, piece); });
}

/// A thread has the same term in all its turns, and finds that one's address once.
void Filler::gather(Index number, Index place) {
  Scope scope = site.atSlab(number);
  site.bind(scope, Axis::sum, site.thread % slab.depth, site.constant(0));
  site.when(
      site.hide(valid.intersect(box), slab.side), scope.assuming(box),
      [&] {
        scope = site.withInnerBounds(scope);
        emitPart(site.builder, site.product.statement, ofTerm, scope, known);
        visit(Step::both, scope, place);
      },
      [&] {
        forEachPiece(Unrolling::full, place,
                     [&](const Piece &piece) { write(createFill(), piece, site.constant(0)); });
      });
  known = site.buffers;
}

void Filler::visit(Step step, const Scope &scope, Index place) {
  isl::set clipped = site.hide(site.hide(box.subtract(valid), slab.side), Axis::sum);
  isl::set whole = poly::withoutDivisions(clipped.gist(scope.known)).complement().coalesce();
  Scope inside = scope.assuming(box);
  site.when(
      whole, scope,
      [&] {
        bool isLong = !slab.isCopiedAsItIs && turns * run > maxUnrolledReads;
        forEachPiece(isLong ? Unrolling::none : Unrolling::full, place,
                     [&](const Piece &piece) { moveWhole(step, inside, piece); });
      },
      [&] {
        if (step == Step::both && turns * run > maxGuardedElements)
          return fillRolled(inside, place);
        forEachPiece(Unrolling::full, place, [&](const Piece &piece) {
          moveGuarded(step, inside, piece, Unrolling::full);
        });
      });
}

/// Neighbouring threads take what is contiguous in the array.
void Filler::forEachPiece(Unrolling unrolling, Index place,
                          function_ref<void(const Piece &)> body) {
  bool isTransposed = slab.linesFollowSum != slab.arrayFollowsSum;
  int64_t threads = site.shape.threadCount(), pieces = slab.extent * slab.depth / run;
  int64_t fast = isTransposed ? slab.lineCount() : slab.lineLength() / run;
  site.repeat(site.constant(turns), unrolling, [&](Index turn) {
    Index number = (turn * threads) + site.thread;
    Index near = threads % fast == 0 ? site.thread % fast : number % fast;
    Index far =
        threads % fast == 0 ? (site.thread / fast) + (turn * (threads / fast)) : number / fast;
    Piece piece{turn, isTransposed ? near : far, (isTransposed ? far : near) * run, place};
    if (pieces % threads == 0)
      body(piece);
    else
      site.when(number < pieces, [&] { body(piece); });
  });
}

Scope Filler::locate(Scope scope, const Piece &piece, Index inRun) const {
  site.bind(scope, slab.linesFollowSum ? Axis::sum : slab.side, piece.along, inRun);
  site.bind(scope, slab.linesFollowSum ? slab.side : Axis::sum, piece.line, site.constant(0));
  return scope;
}

void Filler::moveWhole(Step step, const Scope &scope, const Piece &piece) {
  site.repeat(site.constant(run), Unrolling::merged,
              [&](Index inRun) { move(step, locate(scope, piece, inRun), piece, inRun); });
}

Value Filler::createFill() {
  auto pair = dyn_cast<ComplexType>(slab.element);
  Type part = pair ? pair.getElementType() : slab.element;
  Value zero = createZero(site.builder, site.builder.getLoc(), part);
  // Only -0 leaves every sum as it is.
  if (part.isF64() && slab.side == Axis::row && (!isSubtracted || slab.isNegated))
    zero = arith::NegFOp::create(site.builder, zero);
  return pair ? complex::CreateOp::create(site.builder, pair, zero, zero) : zero;
}

Value Filler::staged(Value value) {
  value = asStaged(site.builder, slab, value);
  return site.product.isAsynchronous() && slab.element.isF32() ? roundToTF32(site.builder, value)
                                                               : value;
}

void Filler::moveGuarded(Step step, const Scope &scope, const Piece &piece, Unrolling unrolling) {
  auto writeZero = [&](Index inRun) {
    if (step != Step::read)
      write(createFill(), piece, inRun);
  };
  site.repeat(site.constant(run), unrolling, [&](Index inRun) {
    Scope element = locate(scope, piece, inRun);
    site.when(
        valid, element, [&] { move(step, element, piece, inRun); }, [&] { writeZero(inRun); });
  });
}

void Filler::visitPiece(const Scope &scope, const Piece &piece) {
  if (run == 1 || valid.n_basic_set() != 1 || valid.involves_locals())
    return moveGuarded(Step::both, scope, piece, Unrolling::full);
  Value isFirstValid = site.test(valid, locate(scope, piece, site.constant(0)));
  Value isLastValid = site.test(valid, locate(scope, piece, site.constant(run - 1)));
  site.when(
      arith::AndIOp::create(site.builder, isFirstValid, isLastValid),
      [&] { moveWhole(Step::both, scope, piece); },
      [&] { moveGuarded(Step::both, scope, piece, Unrolling::none); });
}

void Filler::move(Step step, const Scope &scope, const Piece &piece, Index inRun) {
  ImplicitLocOpBuilder &builder = site.builder;
  IRMapping mapping = known;
  std::array<Value, 2> slot = {piece.turn.value, inRun.value};
  if (step != Step::write)
    emitPart(builder, site.product.statement, early, isRagged ? site.withInnerBounds(scope) : scope,
             mapping);
  for (auto [value, registers] : waiting) {
    if (step == Step::read)
      memref::StoreOp::create(builder, mapping.lookup(value), registers, slot);
    else if (step == Step::write)
      mapping.map(value, memref::LoadOp::create(builder, registers, slot));
  }
  if (step == Step::read)
    return;
  emitPart(builder, site.product.statement, late, scope, mapping);
  write(staged(mapping.lookupOrDefault(slab.factor.value)), piece, inRun);
}

void Filler::write(Value value, const Piece &piece, Index inRun) {
  Index cell = site.cellOf(slab, piece.place, piece.line, piece.along) + inRun;
  memref::StoreOp::create(site.builder, value, site.bufferOf(slab), cell.value);
}

} // namespace gpuopt::matrix
