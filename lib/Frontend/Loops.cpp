// Counted loops become `scf.for`, and all others `scf.while`.

#include "CounterRange.h"
#include "Lowering.h"
#include "ParallelLoops.h"
#include "Regions/Captures.h"
#include "Swaps.h"

#include "gpuopt/C/Marks.h"
#include "gpuopt/Dialect/ProgramOps.h"

#include "gpuopt/Dialect/Speculation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

void Lowering::loopBody(ArrayRef<const Stmt *> body) {
  llvm::SaveAndRestore outer(frame.continued, newFlag("continued", jumpsOutOf(body).continues));
  sequence(body);
  dropIfUnread(frame.continued);
}

void Lowering::whileLoop(const Expr *test, ArrayRef<const Stmt *> body, const Expr *step,
                         bool testsFirst) {
  Jumps exits = jumpsOutOf(body);
  exits.continues = false;
  llvm::SaveAndRestore outer(frame.broken, newFlag("broken", exits.breaks));
  Attribute known = test ? fold(b, test) : nullptr;
  if (!testsFirst && known && known == zeroAttr(b.scalarType(test->getType()))) {
    loopBody(body);
    return dropIfUnread(frame.broken);
  }

  checkNoFailureBefore();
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

/// Runs the initialisation of a counted loop, and gives the counter's first value.
Scalar Lowering::startLoop(const Stmt *init, const CountedLoop &loop) {
  RValue start;

  if (const auto *declarations = dyn_cast_if_present<clang::DeclStmt>(init)) {
    for (const clang::Decl *decl : declarations->decls()) {
      if (decl == loop.counter && loop.start)
        start = value(loop.start);
      else
        declare(decl);
    }
  } else {
    for (const Expr *part : operandsOf(clang::BO_Comma, cast_if_present<Expr>(init))) {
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
  QualType type = loop.counter->getType();
  return memory.linear(type->isPointerType()
                           ? memory.castPointer(start[0].pointer, type->getPointeeType())
                           : start[0].pointer);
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

std::optional<LoopHeader> Lowering::headerOf(const CountedLoop &loop, const Scalar &start) {
  QualType type = loop.counter->getType();
  LoopHeader header{loop, {start.number, type}, {}, nullptr};
  auto addLimit = [&](const CountedLoop::Limit &limit) {
    Number bound, offset;
    if (!start.number)
      bound = {memory.distance(pointer(limit.bound), start.pointer), b.ast.LongTy};
    else
      bound = limit.bound ? number(limit.bound) : Number{zero(type)[0].number, type};
    if (limit.offset)
      offset = number(limit.offset);
    header.limits.push_back({limit.op, bound, offset, limit.subtractsOffset});
  };
  addLimit(loop.limits[0]);
  if (loop.isMet) {
    // The two meet half way, which is rounded so that the same test ends the loop there.
    Value &bound = header.limits[0].bound.value;
    bool roundsUp = header.limits[0].isInclusive() == loop.isDownward;
    Value sum = b.add(b.add(toIndex(b, header.start), toIndex(b, header.limits[0].bound)),
                      b.index(roundsUp ? 1 : 0));
    bound =
        arith::IndexCastOp::create(b, bound.getType(), arith::ShRSIOp::create(b, sum, b.index(1)));
  }

  // C evaluates the rest of the header only if the first test passes.
  NewOps guarded(b);
  llvm::for_each(llvm::drop_begin(loop.limits), addLimit);
  header.step = loop.step ? toIndex(b, number(loop.step)) : b.index(1);
  if (Value invariant = prologue.hoist(header.step))
    header.step = invariant;
  if (loop.subtractsStep != loop.isDownward)
    header.step = b.subtract(b.index(0), header.step);
  auto cannotTrap = [&](Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op))
      return load.getIndices().empty();
    // Raising guards the remainders of the prologue.
    return canSpeculate(op) || (op->getNumResults() == 1 && prologue.hoist(op->getResult(0)));
  };
  if (!llvm::all_of(guarded.collect(), cannotTrap) || constantOf(header.step).value_or(1) <= 0)
    return std::nullopt;
  return header;
}

void Lowering::countedLoop(const LoopSyntax &syntax, const CountedLoop &loop) {
  checkNoFailureBefore();
  const Stmt *stmt = syntax.stmt;
  QualType type = loop.counter->getType();
  Scalar start = startLoop(syntax.init, loop);
  if (!start.number && !start.pointer.object)
    hindsight.dropCounted(stmt);
  NewOps newOps(b);
  std::optional<LoopHeader> header = headerOf(loop, start);
  if (!header)
    hindsight.dropCounted(stmt);
  // Ordinary data wraps a narrow counter, so that is not worth assuming of a limit in memory.
  if (!requireNoWrapping(b, prologue, *header))
    hindsight.dropCounted(stmt, /*isWorthEntry=*/b.bytes(type) >= 4);
  SmallVector<Operation *> headerOps = newOps.collect();
  LoopRange range(b, *header);

  auto counterAt = [&](Value position) -> RValue {
    if (loop.isDownward)
      position = b.subtract(b.index(0), position);
    if (!start.number)
      return {memory.advance(start.pointer, position)};
    return {arith::IndexCastOp::create(b, b.scalarType(type), position).getResult()};
  };

  const auto *declarations = dyn_cast_if_present<clang::DeclStmt>(syntax.init);
  std::optional<Place> outerCounter;
  if (!declarations || !llvm::is_contained(declarations->decls(), loop.counter))
    outerCounter = variable(loop.counter);

  Value trips = range.hasPlainStep() ? nullptr : range.tripCount();
  Value first = trips ? b.index(0) : range.begin;
  auto op =
      scf::ForOp::create(b, first, trips ? trips : range.end, trips ? b.index(1) : range.step);
  StringRef name = syntax.name.empty() ? loop.counter->getName() : syntax.name;
  op->setAttr(attr::name, b.getStringAttr(isLibraryCode(frame.function) ? unnamedCounter : name));
  auto textOf = [&](const Stmt *part) { return part ? b.text(part) : ""; };
  if (!isa<clang::CXXForRangeStmt>(stmt))
    markText(op, llvm::formatv("for ({0}; {1}; {2})", StringRef(textOf(syntax.init)).rtrim(';'),
                               textOf(syntax.test), textOf(syntax.step)));
  if (loop.isDownward && !trips)
    op->setAttr(attr::downward, b.getUnitAttr());
  b.setInsertionPointToStart(op.getBody());
  Value position = trips ? range.after(op.getInductionVar()) : op.getInductionVar();
  auto setCounter = [&](Value at) {
    Place counter = memory.fixed(loop.counter->getName(), type, counterAt(at));
    variables[loop.counter] = counter;
  };
  setCounter(position);
  std::optional<Rotation> rotation;
  if (b.unrolledSwaps != nullptr && !trips && constantOf(range.step) && loop.otherSteps.empty())
    rotation = findRotation(syntax.body, {syntax.init, syntax.test, syntax.step});
  if (rotation)
    rotatingBody(*rotation, op, setCounter);
  else
    loopBody(syntax.body);
  for (const Expr *other : loop.otherSteps)
    expressionStatement(other);
  if (!loop.isMet && !isInvariant(headerOps, op))
    hindsight.dropCounted(stmt);
  if (isVouchedFor(stmt, op, frame.directives, b.ast))
    op->setAttr(c::parallelName, b.getUnitAttr());
  b.setInsertionPointAfter(op);
  if (rotation && captures)
    captures->noteRotation(stmt, *rotation, range.tripCount());

  if (!outerCounter)
    return;
  variables[loop.counter] = *outerCounter;
  memory.store(*outerCounter, counterAt(range.last()));
}

} // namespace gpuopt::frontend
