#include "Slots.h"

#include "gpuopt/Analysis/Arrays.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace gpuopt::scheduling {

/// Marks lie at least this far apart, so that a piece is worth its search.
constexpr int64_t leastDistance = 1024;

Value beginningOf(BoundOp length) {
  auto difference = length.getBody()->back().getOperand(0).getDefiningOp<arith::SubIOp>();
  return difference && difference.getRhs().getParentBlock() == length.getBody()
             ? difference.getRhs()
             : nullptr;
}

void readAt(LoadOp read, ValueRange iterators) {
  Access access(read);
  OpBuilder builder(read);
  SmallVector<Value> subscripts;
  for (auto [dim, function] : llvm::enumerate(poly::results(access.subscripts()))) {
    Value indirect = indirectAt(access, dim);
    subscripts.push_back(
        indirect ? indirect
                 : emitAt(builder, read.getLoc(), function.gist(function.domain()), iterators));
  }
  isl::space space = poly::setSpace(access.owner()->getRegion(0).getNumArguments());
  SmallVector<isl::pw_aff> zeros(subscripts.size(), poly::constant(space, 0));
  access.redirect(access.array, poly::tuple(space, zeros));
  read.getIndirectMutable().assign(subscripts);
  read.setIndirectDims(llvm::to_vector(llvm::seq<int64_t>(std::ssize(subscripts))));
}

namespace {

using Values = SmallVector<Value>;

/// Writes the body of one new bound. Its arithmetic may wrap, and does so alike in all of them.
class BoundWriter {
public:
  BoundWriter(const PackedRows &rows, const isl::set &domain, const Twine &name, Location loc)
      : rows(rows), b(loc, rows.length),
        bound(addBound(b, loc, rows.length->getParentOfType<NestOp>(), name, domain)),
        own(bound.getBody()->getArguments().back()) {}

  BoundOp writePiece() {
    layMarks();
    Value row = search(own);
    Row found = read(row);
    Marks marks = marksIn(found);
    Value isOwn = both(both(marks.areValid, isLong(found)),
                       both(atMost(marks.first, own), less(own, marks.end)));
    return yieldIf(isOwn, 3, [&]() -> Values {
      Value size = divideUp(sub(found.length, index(rows.head)), sub(marks.end, marks.first));
      Value offset = add(index(rows.head), mul(sub(own, marks.first), size));
      return {arith::MinSIOp::create(b, size, sub(found.length, offset)), row, offset};
    });
  }

  BoundOp writeShares() {
    Row row = read(own);
    isl::set sizes = poly::setSpace(0).universe_set().intersect_params(rows.sizes);
    Value hasSlots = emitAt(b, b.getLoc(), sizes.indicator_function(), {});
    return yieldIf(both(isLong(row), less(index(0), hasSlots)), 2, [&] {
      layMarks();
      Marks marks = marksIn(row);
      return valuesIf(marks.areValid, 2, [&]() -> Values {
        Value isFound =
            both(equal(search(marks.first), own), equal(search(sub(marks.end, index(1))), own));
        return {arith::SelectOp::create(b, isFound, sub(marks.end, marks.first), index(0)),
                marks.first};
      });
    });
  }

  BoundOp writeKept(BoundOp shares) {
    ValueRange iterators = bound.getBody()->getArguments();
    Value isShared = less(index(0), readValues(b, shares, iterators).front());
    Value length = readValues(b, rows.length, iterators).front();
    YieldOp::create(b, Value(arith::SelectOp::create(b, isShared, index(0), length)));
    return bound;
  }

private:
  struct Row {
    Value begin, length;
  };
  /// The slots whose marks lie in a row.
  struct Marks {
    Value first, end, areValid;
  };

  Value index(int64_t value) { return arith::ConstantIndexOp::create(b, value); }
  Value add(Value x, Value y) { return arith::AddIOp::create(b, x, y); }
  Value sub(Value x, Value y) { return arith::SubIOp::create(b, x, y); }
  Value mul(Value x, Value y) { return arith::MulIOp::create(b, x, y); }
  Value both(Value x, Value y) { return arith::AndIOp::create(b, x, y); }
  Value less(Value x, Value y) { return arith::CmpIOp::create(b, CmpIPredicate::slt, x, y); }
  Value atMost(Value x, Value y) { return arith::CmpIOp::create(b, CmpIPredicate::sle, x, y); }
  Value equal(Value x, Value y) { return arith::CmpIOp::create(b, CmpIPredicate::eq, x, y); }
  Value divideUp(Value x, Value y) {
    return arith::DivSIOp::create(b, add(x, sub(y, index(1))), y);
  }
  Value isLong(const Row &row) { return less(index(rows.head), row.length); }

  /// What `compute` gives where `condition` holds, and otherwise zeros.
  Values valuesIf(Value condition, size_t count, function_ref<Values()> compute) {
    auto choice = scf::IfOp::create(b, SmallVector<Type>(count, b.getIndexType()), condition,
                                    /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(choice.thenBlock());
    scf::YieldOp::create(b, compute());
    b.setInsertionPointToStart(choice.elseBlock());
    scf::YieldOp::create(b, Values(count, index(0)));
    return choice.getResults();
  }

  BoundOp yieldIf(Value condition, size_t count, function_ref<Values()> compute) {
    YieldOp::create(b, valuesIf(condition, count, compute));
    return bound;
  }

  ValueRange outer() { return bound.getBody()->getArguments().drop_back(); }

  Row read(Value row) {
    Block &source = *BoundOp(rows.length).getBody();
    Values iterators(outer());
    iterators.push_back(row);
    IRMapping mapping;
    mapping.map(source.getArguments(), iterators);
    for (Operation &op : source.without_terminator())
      for (const Access &access : accessesIn(b.clone(op, mapping))) {
        readAt(cast<LoadOp>(access.op), iterators);
        cast<LoadOp>(access.op).setConditional(true);
      }
    return {mapping.lookup(beginningOf(rows.length)), mapping.lookup(source.back().getOperand(0))};
  }

  void layMarks() {
    firstRow = emitAt(b, b.getLoc(), rows.span.first, outer());
    endRow = emitAt(b, b.getLoc(), rows.span.end, outer());
    origin = read(firstRow).begin;
    Row last = read(sub(endRow, index(1)));
    Value total = sub(add(last.begin, last.length), origin);
    distance = arith::MaxSIOp::create(b, divideUp(total, index(rows.slots)), index(leastDistance));
  }

  Marks marksIn(const Row &row) {
    Value begin = sub(row.begin, origin);
    Marks marks{divideUp(begin, distance), divideUp(add(begin, row.length), distance), nullptr};
    marks.areValid = both(both(atMost(index(0), marks.first), less(marks.first, marks.end)),
                          atMost(marks.end, index(rows.slots)));
    return marks;
  }

  /// The last row that begins no later than a slot's mark, if the rows are in order.
  Value search(Value slot) {
    Value mark = mul(slot, distance);
    OpBuilder::InsertionGuard guard(b);
    SmallVector<Type> types(2, b.getIndexType());
    SmallVector<Location> locs(2, b.getLoc());
    auto loop = scf::WhileOp::create(b, types, ValueRange{firstRow, endRow});
    ValueRange ends = b.createBlock(&loop.getBefore(), {}, types, locs)->getArguments();
    scf::ConditionOp::create(b, less(add(ends[0], index(1)), ends[1]), ends);
    ends = b.createBlock(&loop.getAfter(), {}, types, locs)->getArguments();
    Value middle = add(ends[0], arith::ShRSIOp::create(b, sub(ends[1], ends[0]), index(1)));
    Value hasBegun = atMost(sub(read(middle).begin, origin), mark);
    Value low = arith::SelectOp::create(b, hasBegun, middle, ends[0]);
    Value high = arith::SelectOp::create(b, hasBegun, ends[1], middle);
    scf::YieldOp::create(b, ValueRange{low, high});
    return loop.getResult(0);
  }

  const PackedRows &rows;
  ImplicitLocOpBuilder b;
  BoundOp bound;
  /// The row or the slot.
  Value own;
  Value firstRow, endRow;
  /// Of the marks.
  Value origin, distance;
};

} // namespace

SlotBounds addSlotBounds(const PackedRows &rows, const isl::set &slotDomain, StringRef stem,
                         Location loc) {
  SlotBounds bounds;
  bounds.piece = BoundWriter(rows, slotDomain, stem + "_piece", loc).writePiece();
  bounds.shares = BoundWriter(rows, rows.domain, stem + "_shares", loc).writeShares();
  bounds.kept = BoundWriter(rows, rows.domain, stem + "_kept", loc).writeKept(bounds.shares);
  return bounds;
}

} // namespace gpuopt::scheduling
