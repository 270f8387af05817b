#include "Carry.h"

#include "Tree.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Analysis/UpdateChain.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::scheduling {

isl::pw_multi_aff indicesOutside(LoopOp loop, StatementOp statement) {
  return leadingResults(scheduleOf(statement), depthOf(loop));
}

static isl::map timesOf(StatementOp statement) {
  return poly::parse<isl::map>(*statement.getOrder()).intersect_domain(domainOf(statement));
}

isl::map earlierIterations(LoopOp loop, StatementOp statement) {
  isl::map runs = indicesOutside(loop, statement).as_map(), times = timesOf(statement);
  return isl::manage(isl_map_lex_gt_map(times.copy(), times.copy()))
      .intersect(runs.apply_range(runs.reverse()));
}

bool canTest(StatementOp statement, const isl::set &iterations) {
  isl::set test =
      isl::manage(isl_set_drop_unused_params(iterations.gist(domainOf(statement)).release()));
  return llvm::none_of(poly::parameterNames(test.space()), [&](const std::string &name) {
    return boundNamed(statement->getParentOfType<NestOp>(), name);
  });
}

template <typename SetOrFunction>
static Value emitInStatement(OpBuilder &builder, Location loc, const SetOrFunction &what) {
  auto statement = builder.getBlock()->getParent()->getParentOfType<StatementOp>();
  auto names = llvm::map_to_vector(llvm::seq(statement.getBody()->getNumArguments()),
                                   [](unsigned dim) { return "iterator." + std::to_string(dim); });
  auto lookup = [&](StringRef name) -> Value {
    const auto *found = llvm::find(names, name);
    return found == names.end() ? parameterValue(statement->getParentOfType<NestOp>(), name)
                                : statement.getBody()->getArgument(found - names.begin());
  };
  isl::set all = withoutBounds(statement->getParentOfType<NestOp>(), domainOf(statement));
  return poly::ExprEmitter(builder, loc, poly::bind(all, names), lookup)
      .emit(poly::bind(what.gist(domainOf(statement)), names));
}

Value emitTest(OpBuilder &builder, Location loc, const isl::set &iterations) {
  return emitInStatement(builder, loc, iterations);
}

Value emitIndex(OpBuilder &builder, Location loc, const isl::pw_aff &function) {
  return emitInStatement(builder, loc, function);
}

/// The store whose value `load` is sure to find, or null.
static StoreOp storeBefore(LoadOp load) {
  for (Operation *at = load; at == load || isa<scf::IfOp>(at); at = at->getParentOp()) {
    for (Operation *op = at->getPrevNode(); op; op = op->getPrevNode()) {
      auto store = dyn_cast<StoreOp>(op);
      if (store && store.getArray() == load.getArray() &&
          store.getSubscripts() == load.getSubscripts() &&
          store.getIndirectDims() == load.getIndirectDims() &&
          llvm::equal(store.getIndirect(), load.getIndirect()))
        return store;
      if (mayWrite(op, load.getArray()))
        return {};
    }
  }
  return {};
}

void forwardStores(StatementOp statement) {
  statement.walk([](LoadOp load) {
    StoreOp store = storeBefore(load);
    if (!store || load->hasAttr(attr::search))
      return;
    // Without its load, the store that follows is no longer an update.
    if (load.getUpdate() && store.getUpdate())
      return;
    if (load.getUpdate())
      storeOf(load).removeUpdateAttr();
    load.replaceAllUsesWith(store.getValue());
    load.erase();
  });
}

static void forwardCopy(LoopOp loop, StoreOp copy) {
  auto widening = copy.getValue().getDefiningOp<arith::ExtSIOp>();
  auto source = (widening ? widening.getIn() : copy.getValue()).getDefiningOp<LoadOp>();
  auto statement = dyn_cast<StatementOp>(copy->getParentOp());
  if (!source || !statement || !source.getIndirect().empty() || source.getUpdate() ||
      !source.getArray().getDefiningOp<TemporaryOp>() ||
      !copy.getArray().getDefiningOp<TemporaryOp>())
    return;
  isl::pw_multi_aff cell = Access(copy).subscripts();
  unsigned count = statement.getBody()->getNumArguments();
  SmallVector<std::pair<LoadOp, isl::pw_multi_aff>> loads;
  bool hasChanged = false;
  for (const Access &access : accessesIn(loop)) {
    if (access.writes && access.array == source.getArray()) {
      hasChanged = true;
      if (access.owner()->getParentOp() != statement->getParentOp() ||
          access.op->getParentOfType<LoopLikeOpInterface>())
        return;
    }
    if (access.array != copy.getArray() || access.op == copy)
      continue;
    isl::space space = access.subscripts().space().domain();
    if (hasChanged || access.writes || access.isIndirect() || poly::rank(space) < count ||
        !statement->getParentOp()->isAncestor(access.op) || !precedes(copy, access.op))
      return;
    isl::pw_multi_aff outer = poly::tuple(space, leadingDims(space, count));
    if (!access.subscripts().as_map().is_subset(cell.pullback(outer).as_map()))
      return;
    loads.emplace_back(cast<LoadOp>(access.op), Access(source).subscripts().pullback(outer));
  }
  auto isOfCopy = [&](const Access &access) { return access.array == copy.getArray(); };
  size_t uses = llvm::count_if(accessesIn(loop->getParentOfType<NestOp>()), isOfCopy);
  if (!hasChanged || !cell.as_map().is_injective() || uses != loads.size() + 1)
    return;
  for (auto &[load, subscripts] : loads) {
    OpBuilder builder(load);
    Operation *again = builder.clone(*source);
    Access(again).redirect(source.getArray(), subscripts);
    cast<LoadOp>(again).setConditional(load.getConditional());
    load.replaceAllUsesWith(widening ? arith::ExtSIOp::create(builder, load.getLoc(),
                                                              load.getType(), again->getResult(0))
                                           .getOperation()
                                     : again);
    load.erase();
  }
  copy.erase();
}

void forwardCopies(LoopOp loop) {
  SmallVector<StoreOp> stores;
  loop.walk([&](StoreOp store) { stores.push_back(store); });
  for (StoreOp store : stores)
    forwardCopy(loop, store);
}

static bool alwaysStores(Block &block, Value array) {
  return llvm::any_of(block, [&](Operation &op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return branch.elseBlock() && alwaysStores(*branch.thenBlock(), array) &&
             alwaysStores(*branch.elseBlock(), array);
    return isa<StoreOp>(op) && cast<StoreOp>(op).getArray() == array;
  });
}

/// Returns the temporary, or null if no load takes the previous iteration's element of `array`.
static TemporaryOp carry(LoopOp loop, StatementOp statement, Value array) {
  SmallVector<Access> stores, loads;
  for (const Access &access : accessesIn(loop))
    if (mayOverlap(access.array, array) && access.writes)
      stores.push_back(access);
  if (!alwaysStores(*statement.getBody(), array) || llvm::any_of(stores, [&](const Access &store) {
        return store.statement() != statement || store.array != array || store.isIndirect();
      }))
    return {};
  isl::map stored = stores.front().elements();
  for (const Access &store : stores)
    stored = stored.unite(store.elements());
  if (!stored.is_single_valued())
    return {};

  isl::map times = timesOf(statement);
  isl::map previous =
      earlierIterations(loop, statement).apply_range(times).lexmax().apply_range(times.reverse());
  isl::map passed = previous.apply_range(stored);
  if (!passed.intersect(stored).is_empty())
    return {};
  for (const Access &load : accessesIn(statement)) {
    if (load.array != array || load.writes || load.isIndirect())
      continue;
    isl::map later = load.subscripts().as_map().intersect_domain(previous.domain());
    if (!later.is_empty() && later.is_subset(passed))
      loads.push_back(load);
  }
  isl::set first = domainOf(statement).subtract(previous.domain()).coalesce();
  if (loads.empty() || !canTest(statement, first))
    return {};

  Location loc = loads.front().op->getLoc();
  Type element = elementTypeOf(array);
  TemporaryOp temporary = addTemporary(loop->getParentOfType<NestOp>(), loc,
                                       "running " + arrayName(array), depthOf(loop), element);
  isl::pw_multi_aff cell = indicesOutside(loop, statement);
  auto builder = OpBuilder::atBlockBegin(statement.getBody());
  Value carried = addLoad(builder, loc, temporary, cell);
  for (const Access &access : stores) {
    auto store = cast<StoreOp>(access.op);
    builder.setInsertionPoint(store);
    addStore(builder, store.getLoc(), store.getValue(), temporary, cell)
        .setConditional(store.getConditional());
  }
  for (const Access &access : accessesIn(statement))
    if (access.array == array)
      removeUpdate(access.op);

  // Only the first iteration of a run still reads the array.
  for (Access &load : loads) {
    isl::pw_multi_aff subscripts = load.subscripts().intersect_domain(first);
    if (subscripts.domain().is_empty()) {
      load.op->replaceAllUsesWith(ValueRange(carried));
      load.op->erase();
      continue;
    }
    load.redirect(array, subscripts);
    builder.setInsertionPoint(load.op);
    auto choice = scf::IfOp::create(builder, loc, element, emitTest(builder, loc, first), true);
    load.op->replaceAllUsesWith(choice);
    builder.setInsertionPointToStart(choice.thenBlock());
    load.op->moveBefore(scf::YieldOp::create(builder, loc, load.op->getResults()));
    builder.setInsertionPointToStart(choice.elseBlock());
    scf::YieldOp::create(builder, loc, carried);
  }
  return temporary;
}

SmallVector<Operation *> carryInTemporaries(LoopOp loop, StatementOp statement) {
  // A length that is loaded inside the loop differs from one iteration to the next.
  isl::set domain = domainOf(statement);
  if (!poly::isSubset(withoutBounds(loop->getParentOfType<NestOp>(), domain), domain) &&
      statement->getParentOp() != loop)
    return {};
  llvm::SetVector<Value> written, read;
  for (const Access &access : accessesIn(statement))
    (access.writes ? written : read).insert(access.array);
  SmallVector<Operation *> temporaries;
  for (Value array : written)
    if (TemporaryOp temporary = read.contains(array) ? carry(loop, statement, array) : nullptr)
      temporaries.push_back(temporary);
  return temporaries;
}

} // namespace gpuopt::scheduling
