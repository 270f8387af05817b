// Counted loops become `scf.for`, and all others `scf.while`.

#include "Lowering.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

/// The counter's values, negated if the loop is downward, so that `step` is positive.
struct Lowering::Range {
  Value begin, end, step;
};

void Lowering::loopBody(const Stmt *body) {
  llvm::SaveAndRestore outer(frame.continued, newFlag("continued", jumpsOutOf(body).continues));
  statement(body);
  dropIfUnread(frame.continued);
}

void Lowering::whileLoop(const Expr *test, const Stmt *body, const Expr *step, bool testsFirst) {
  Jumps exits = jumpsOutOf(body);
  exits.continues = false;
  llvm::SaveAndRestore outer(frame.broken, newFlag("broken", exits.breaks));
  Attribute known = test ? fold(b, test) : nullptr;
  if (!testsFirst && known && known == zeroAttr(b.scalarType(test->getType()))) {
    loopBody(body);
    return dropIfUnread(frame.broken);
  }

  OpBuilder::InsertionGuard guard(b);
  auto loop = scf::WhileOp::create(b, TypeRange(), ValueRange(), ArrayRef<NamedAttribute>());
  markText(loop, (testsFirst ? "while (" : "do while (") + (test ? b.text(test) : "1") + ")");
  b.createBlock(&loop.getBefore());
  if (!testsFirst)
    loopBody(body);
  Value proceeds = noneTaken(exits);
  if (test)
    proceeds = conjunction(proceeds, [&] { return condition(test); });
  scf::ConditionOp::create(b, proceeds, ValueRange());
  b.createBlock(&loop.getAfter());
  if (testsFirst)
    loopBody(body);
  if (step)
    branch(noneTaken(exits), [&] { expressionStatement(step); });
  scf::YieldOp::create(b);
}

void Lowering::forStatement(const clang::ForStmt *stmt) {
  if (stmt->getConditionVariable())
    b.refuse("a declaration in a loop's condition is not supported; declare it before the loop");
  if (!uncounted.contains(stmt))
    if (std::optional<CountedLoop> loop = matchCountedLoop(stmt, uses, b.ast))
      return countedLoop(stmt, *loop);
  statement(stmt->getInit());
  whileLoop(stmt->getCond(), stmt->getBody(), stmt->getInc(), /*testsFirst=*/true);
}

/// Runs the initialisation of a counted loop, and gives the counter's first value.
Scalar Lowering::startLoop(const clang::ForStmt *stmt, const CountedLoop &loop) {
  RValue start;

  if (const auto *declarations = dyn_cast_if_present<clang::DeclStmt>(stmt->getInit())) {
    for (const clang::Decl *decl : declarations->decls()) {
      if (decl == loop.counter && loop.start)
        start = value(loop.start);
      else
        declare(decl);
    }
  } else {
    for (const Expr *part : operandsOf(clang::BO_Comma, cast_if_present<Expr>(stmt->getInit()))) {
      const auto *assignment = dyn_cast<clang::BinaryOperator>(part);
      if (assignment && assignment->getRHS() == loop.start)
        start = value(loop.start);
      else
        expressionStatement(part);
    }
  }
  if (!loop.start)
    start = memory.load(variable(loop.counter));
  if (start[0].number)
    return start[0];
  return memory.linear(
      memory.castPointer(start[0].pointer, loop.counter->getType()->getPointeeType()));
}

/// The end of the range that one limit allows. A pointer counts from where it starts.
Value Lowering::endOf(const CountedLoop &loop, const CountedLoop::Limit &limit,
                      const Scalar &start) {
  Value bound = b.index(0);
  if (!start.number)
    bound = memory.distance(pointer(limit.bound), start.pointer);
  else if (limit.bound)
    bound = toIndex(b, number(limit.bound));
  if (limit.offset) {
    Value offset = toIndex(b, number(limit.offset));
    bound = limit.subtractsOffset ? b.add(bound, offset) : b.subtract(bound, offset);
  }
  if (loop.isDownward)
    bound = b.subtract(b.index(0), bound);
  bool isInclusive = limit.op == clang::BO_LE || limit.op == clang::BO_GE;
  return isInclusive ? b.add(bound, b.index(1)) : bound;
}

namespace {

/// The ops that are built between two points in time, in one block.
class NewOps {
public:
  explicit NewOps(Emitter &b) : b(b), before(b.index(0).getDefiningOp()) {}

  SmallVector<Operation *> collect() const {
    SmallVector<Operation *> ops;
    for (Operation &op : llvm::make_range(before->getIterator(), b.getInsertionPoint()))
      op.walk([&](Operation *nested) { ops.push_back(nested); });
    return ops;
  }

private:
  Emitter &b;
  Operation *before;
};

/// Whether `op` is safe where the C would not have evaluated it.
bool cannotTrap(Operation *op) {
  auto load = dyn_cast<memref::LoadOp>(op);
  return load ? load.getIndices().empty() : isPure(op);
}

bool mayOverlap(Value lhs, Value rhs) {
  auto first = lhs.getDefiningOp<ArrayOp>(), second = rhs.getDefiningOp<ArrayOp>();
  if (!first || !second)
    return lhs == rhs;
  return first.getBase() == second.getBase() &&
         (!first.getField() || !second.getField() || first.getField() == second.getField());
}

/// Whether running `header` once is the same as running it before every iteration of `loop`.
bool isInvariant(ArrayRef<Operation *> header, scf::ForOp loop) {
  llvm::SetVector<Value> written;
  loop.walk([&](memref::StoreOp store) { written.insert(store.getMemRef()); });
  return llvm::all_of(header, [&](Operation *op) {
    if (auto store = dyn_cast<memref::StoreOp>(op))
      return llvm::is_contained(header, store.getMemRef().getDefiningOp());
    auto load = dyn_cast<memref::LoadOp>(op);
    return !load ||
           llvm::none_of(written, [&](Value to) { return mayOverlap(to, load.getMemRef()); });
  });
}

} // namespace

std::optional<Lowering::Range> Lowering::rangeOf(const CountedLoop &loop, const Scalar &start) {
  Range range;
  if (loop.form == CountedLoop::Form::WrapsBelowZero) {
    Value count = toIndex(b, number(loop.limits[0].bound));
    return Range{b.subtract(b.index(1), count), b.index(1), b.index(1)};
  }
  range.begin = start.number ? toIndex(b, {start.number, loop.counter->getType()}) : b.index(0);
  if (loop.isDownward)
    range.begin = b.subtract(b.index(0), range.begin);
  range.end = endOf(loop, loop.limits[0], start);

  // C evaluates the rest of the header only if the first test passes.
  NewOps guarded(b);
  // A `size_t` limit may be SIZE_MAX, to mean none.
  bool areSizes = llvm::all_of(loop.limits, [](const CountedLoop::Limit &limit) {
    return limit.op == clang::BO_LT && !limit.offset &&
           limit.bound->getType()->isUnsignedIntegerType();
  });
  for (const CountedLoop::Limit &limit : llvm::drop_begin(loop.limits)) {
    Value end = endOf(loop, limit, start);
    range.end = areSizes ? Value(arith::MinUIOp::create(b, range.end, end))
                         : arith::MinSIOp::create(b, range.end, end);
  }
  range.step = loop.step ? toIndex(b, number(loop.step)) : b.index(1);
  if (Value invariant = prologue.hoist(range.step))
    range.step = invariant;
  if (loop.subtractsStep != loop.isDownward)
    range.step = b.subtract(b.index(0), range.step);
  if (!llvm::all_of(guarded.collect(), cannotTrap) || constantOf(range.step).value_or(1) <= 0)
    return std::nullopt;
  if (loop.form == CountedLoop::Form::StepsInTest) {
    range.begin = b.add(range.begin, range.step);
    range.end = b.add(range.end, range.step);
  }
  return range;
}

void Lowering::countedLoop(const clang::ForStmt *stmt, const CountedLoop &loop) {
  QualType type = loop.counter->getType();
  Scalar start = startLoop(stmt, loop);
  if (!start.number && !start.pointer.object)
    throw NotCounted(stmt);
  NewOps headerOps(b);
  std::optional<Range> range = rangeOf(loop, start);
  if (!range)
    throw NotCounted(stmt);
  SmallVector<Operation *> header = headerOps.collect();
  auto [begin, end, step] = *range;

  auto counterAt = [&](Value position) -> RValue {
    if (loop.isDownward)
      position = b.subtract(b.index(0), position);
    if (!start.number)
      return {memory.advance(start.pointer, position)};
    return {arith::IndexCastOp::create(b, b.scalarType(type), position).getResult()};
  };
  // A step that is not positive would never reach the end.
  bool hasConstantStep = constantOf(step).has_value();
  if (!hasConstantStep)
    step = arith::MaxSIOp::create(b, step, b.index(1));
  auto tripCount = [&] {
    Value span = arith::MaxSIOp::create(b, b.subtract(end, begin), b.index(0));
    return b.createOrFold<arith::DivSIOp>(b.add(span, b.subtract(step, b.index(1))), step);
  };
  Value runs = loop.needsNonNegativeStart
                   ? compare(b, clang::BO_GE, {begin, b.ast.LongTy}, {b.index(0), b.ast.LongTy})
                   : b.integer(b.getI1Type(), 1);

  const auto *declarations = dyn_cast_if_present<clang::DeclStmt>(stmt->getInit());
  std::optional<Place> outerCounter;
  if (!declarations || !llvm::is_contained(declarations->decls(), loop.counter))
    outerCounter = variable(loop.counter);
  branch(runs, [&] {
    OpBuilder::InsertionGuard guard(b);
    Value trips = hasConstantStep ? nullptr : tripCount();
    Value first = hasConstantStep ? begin : b.index(0);
    auto op = scf::ForOp::create(b, first, trips ? trips : end, trips ? b.index(1) : step);
    op->setAttr(attr::name, b.getStringAttr(loop.counter->getName()));
    auto textOf = [&](const Stmt *part) { return part ? b.text(part) : ""; };
    markText(op, llvm::formatv("for ({0}; {1}; {2})", StringRef(textOf(stmt->getInit())).rtrim(';'),
                               textOf(stmt->getCond()), textOf(stmt->getInc())));
    if (loop.isDownward && hasConstantStep)
      op->setAttr(attr::downward, b.getUnitAttr());
    b.setInsertionPointToStart(op.getBody());
    Value position = op.getInductionVar();
    if (!hasConstantStep)
      position = b.add(begin, b.multiply(position, step));
    Place counter = memory.fixed(loop.counter->getName(), type, counterAt(position));
    variables[loop.counter] = counter;
    loopBody(stmt->getBody());
    for (const Expr *other : loop.otherSteps)
      expressionStatement(other);
    if (!isInvariant(header, op))
      throw NotCounted(stmt);
  });

  if (!outerCounter)
    return;
  variables[loop.counter] = *outerCounter;
  Value last = constantOf(step) == 1 ? arith::MaxSIOp::create(b, begin, end)
                                     : b.add(begin, b.multiply(tripCount(), step));
  if (loop.needsNonNegativeStart)
    last = arith::SelectOp::create(b, runs, last, begin);
  memory.store(*outerCounter, counterAt(last));
}

} // namespace gpuopt::frontend
