// Lets the stores of a scatter, such as `y[to[i]] = x[i]`, run in any order. A first pass finds the
// last iteration that stores to each element, and the loop then leaves out the others' stores.
//
// How far the subscripts reach is not known, so that pass fills a hash table with linear probing.
// An entry is a 32-bit address above the number of an iteration, and 0 is an empty slot. The only
// operation on the table is an atomic maximum: the greater entry stays, and the lesser moves on
// unless it has the same address. So each address ends with its last iteration, behind greater
// addresses alone, whatever the order of the threads.

#include "Carry.h"
#include "CopyNest.h"
#include "Order.h"
#include "Tree.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "gpuopt/Schedule/Scan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace gpuopt::scheduling {

/// The table has two slots for each store, and its hash has 32 bits.
constexpr int64_t mostStores = INT32_MAX;

namespace {

/// Numbers the iterations of a statement within one run of a loop, by the box around them.
struct Numbering {
  SmallVector<isl::pw_aff> indices;
  SmallVector<Value> firsts, extents;
  Value count;
};

class Table {
public:
  Table(LoopOp loop, StatementOp statement, StringRef name, const Numbering &numbering,
        int64_t stores, Location loc);

  void addClearing(int64_t number);
  /// Enters this iteration for the element of `store`.
  void claim(StoreOp store);
  /// Whether this iteration is the last one that has, computed before `store`.
  Value isLast(StoreOp store);

private:
  Value entryOf(ImplicitLocOpBuilder &b, StoreOp store, bool isChecked);
  Value homeOf(ImplicitLocOpBuilder &b, Value entry);
  Value after(ImplicitLocOpBuilder &b, Value slot);

  LoopOp loop;
  const Numbering &numbering;
  Location loc;
  Value slots;
  TemporaryOp memory;
  std::string parameter, subscripts;
  int64_t slotDim;
};

} // namespace

static Value wide(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIntOp::create(b, value, 64);
}

static Value wide(ImplicitLocOpBuilder &b, Value index) {
  return arith::IndexCastOp::create(b, b.getI64Type(), index);
}

static Value addressIn(ImplicitLocOpBuilder &b, Value entry) {
  return arith::ShRUIOp::create(b, entry, wide(b, 32));
}

Table::Table(LoopOp loop, StatementOp statement, StringRef name, const Numbering &numbering,
             int64_t stores, Location loc)
    : loop(loop), numbering(numbering), loc(loc), slotDim(depthOf(loop)) {
  auto nest = loop->getParentOfType<NestOp>();
  ImplicitLocOpBuilder b(loc, nest);
  auto index = [&](int64_t value) { return arith::ConstantIndexOp::create(b, value); };
  Value entries = b.createOrFold<arith::MulIOp>(numbering.count, index(stores));
  RequireOp::create(b, arith::CmpIOp::create(b, CmpIPredicate::sle, entries, index(mostStores)),
                    ("loop '" + loop.getName() + "' has fewer than 2^31 stores").str());
  slots = b.createOrFold<arith::MulIOp>(entries, index(2));
  parameter = addParameter(nest, "slots", slots);
  memory = addTemporary(nest, loc, name, slotDim + 1, b.getI64Type(), slots);
  isl::pw_multi_aff outside = indicesOutside(loop, statement);
  Indices cell = poly::results(outside);
  cell.push_back(poly::constant(outside.space().domain(), 0));
  subscripts = poly::print(poly::tuple(outside.space().domain(), cell));
}

void Table::addClearing(int64_t number) {
  isl::set cells = widen(poly::prefix(iterationsOf(loop), slotDim), slotDim + 1);
  isl::pw_aff slot = poly::dimension(cells.space(), slotDim);
  cells = cells.intersect(slot.ge_set(poly::constant(cells.space(), 0)))
              .intersect(slot.lt_set(poly::parameter(cells.space(), parameter)));
  addCopyNest(OpBuilder(loop), loc, {nullptr, memory, memory.getName().str(), cells, true}, number);
}

Value Table::entryOf(ImplicitLocOpBuilder &b, StoreOp store, bool isChecked) {
  Access access(store);
  auto array = store.getArray().getDefiningOp<ArrayOp>();
  SmallVector<Value> at;
  for (auto [dim, subscript] : llvm::enumerate(poly::results(access.subscripts()))) {
    Value indirect = indirectAt(access, dim);
    at.push_back(indirect ? indirect : emitIndex(b, b.getLoc(), subscript));
  }
  Value address = wide(b, at.front());
  bool isNarrow = false;
  if (at.size() == 1 && getConstantIntValue(array.getStrides().front()).value_or(0) != 0) {
    Operation *cast = at.front().getDefiningOp();
    isNarrow = isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp>(cast) &&
               cast->getOperand(0).getType().getIntOrFloatBitWidth() <= 32 &&
               llvm::count_if(accessesIn(loop), [&](const Access &other) {
                 return other.array == access.array;
               }) == 1;
  } else {
    address = wide(b, int64_t{0});
    for (auto [subscript, stride] : llvm::zip_equal(at, array.getStrides()))
      address = arith::AddIOp::create(
          b, address, arith::MulIOp::create(b, wide(b, subscript), wide(b, stride)));
    int64_t bytes = byteSize(array.getType().getElementType());
    address = arith::ShRSIOp::create(b, address, wide(b, llvm::Log2_64(bytes)));
  }
  Value entry = arith::ShLIOp::create(b, address, wide(b, 32));
  if (isChecked && !isNarrow)
    cf::AssertOp::create(b,
                         arith::CmpIOp::create(b, CmpIPredicate::eq, address,
                                               arith::ShRSIOp::create(b, entry, wide(b, 32))),
                         ("'" + array.getName() + "' is scattered within 2^31 elements").str());

  Value number = wide(b, int64_t{0});
  for (auto [index, first, extent] :
       llvm::zip_equal(numbering.indices, numbering.firsts, numbering.extents)) {
    Value place = arith::SubIOp::create(b, emitIndex(b, b.getLoc(), index), first);
    number =
        arith::AddIOp::create(b, arith::MulIOp::create(b, number, wide(b, extent)), wide(b, place));
  }
  return arith::OrIOp::create(b, entry, arith::AddIOp::create(b, number, wide(b, 1)));
}

/// Fibonacci hashing, which spreads neighbouring addresses evenly.
Value Table::homeOf(ImplicitLocOpBuilder &b, Value entry) {
  Value hash = arith::MulIOp::create(b, addressIn(b, entry), wide(b, int64_t{0x9E3779B1}));
  hash = arith::AndIOp::create(b, hash, wide(b, int64_t{UINT32_MAX}));
  return arith::ShRUIOp::create(b, arith::MulIOp::create(b, hash, wide(b, slots)), wide(b, 32));
}

Value Table::after(ImplicitLocOpBuilder &b, Value slot) {
  Value next = arith::AddIOp::create(b, slot, wide(b, 1));
  Value isEnd = arith::CmpIOp::create(b, CmpIPredicate::eq, next, wide(b, slots));
  return arith::SelectOp::create(b, isEnd, wide(b, int64_t{0}), next);
}

/// A loop that repeats `step` on a slot and an entry. That gives whether to go on, and with what.
static scf::WhileOp probe(ImplicitLocOpBuilder &b, Value slot, Value entry,
                          function_ref<std::array<Value, 3>(Value, Value)> step) {
  OpBuilder::InsertionGuard guard(b);
  SmallVector<Type> types(2, b.getI64Type());
  SmallVector<Location> places(2, b.getLoc());
  auto loop = scf::WhileOp::create(b, types, ValueRange{slot, entry});
  Block *body = b.createBlock(&loop.getBefore(), {}, types, places);
  auto [goesOn, nextSlot, nextEntry] = step(body->getArgument(0), body->getArgument(1));
  scf::ConditionOp::create(b, goesOn, ValueRange{nextSlot, nextEntry});
  Block *rest = b.createBlock(&loop.getAfter(), {}, types, places);
  scf::YieldOp::create(b, rest->getArguments());
  return loop;
}

void Table::claim(StoreOp store) {
  ImplicitLocOpBuilder b(store.getLoc(), store);
  Value own = entryOf(b, store, /*isChecked=*/true);
  probe(b, homeOf(b, own), own, [&](Value slot, Value entry) -> std::array<Value, 3> {
    Value at = arith::IndexCastOp::create(b, b.getIndexType(), slot);
    Value old = StoreOp::create(b, b.getI64Type(), entry, memory, subscripts, ValueRange(at),
                                ArrayRef(slotDim), true, b.getAttr<UpdateAttr>(Operator::umax),
                                /*atomic=*/true)
                    .getOld();
    Value wasTaken = arith::CmpIOp::create(b, CmpIPredicate::ne, old, wide(b, int64_t{0}));
    Value kept = addressIn(b, old);
    Value isOther = arith::CmpIOp::create(b, CmpIPredicate::ne, kept, addressIn(b, entry));
    return {arith::AndIOp::create(b, wasTaken, isOther), after(b, slot),
            arith::MinUIOp::create(b, old, entry)};
  });
}

Value Table::isLast(StoreOp store) {
  ImplicitLocOpBuilder b(store.getLoc(), store);
  Value own = entryOf(b, store, /*isChecked=*/false), address = addressIn(b, own);
  auto search = probe(b, homeOf(b, own), own, [&](Value slot, Value) -> std::array<Value, 3> {
    Value at = arith::IndexCastOp::create(b, b.getIndexType(), slot);
    Value found = LoadOp::create(b, b.getI64Type(), memory, subscripts, ValueRange(at),
                                 ArrayRef(slotDim), true, nullptr);
    return {arith::CmpIOp::create(b, CmpIPredicate::ugt, addressIn(b, found), address),
            after(b, slot), found};
  });
  return arith::CmpIOp::create(b, CmpIPredicate::eq, search.getResult(1), own);
}

/// The arrays whose indirect stores keep the statement's iterations in order. Fails if `loop` does
/// more with them, or if other indirect accesses of the statement may collide.
static FailureOr<llvm::SetVector<Value>> findScatters(LoopOp loop, StatementOp statement,
                                                      Location loc) {
  auto refuse = [&](Value array, StringRef cause) {
    return emitError(loc) << "the last stores of loop '" << loop.getName() << "' to '"
                          << arrayName(array) << "' cannot be found ahead: " << cause;
  };
  llvm::SetVector<Value> arrays;
  for (const Dependence &dependence : findDependencesAmong(statement)) {
    const Access &source = dependence.source, &sink = dependence.sink;
    if ((source.isIndirect() || sink.isIndirect() || source.array != sink.array) &&
        liesWithin(dependence, depthOf(loop)))
      arrays.insert(source.array);
  }
  for (Value array : arrays) {
    for (const Access &access : accessesIn(loop)) {
      if (!mayOverlap(access.array, array))
        continue;
      if (!access.writes || access.array != array || access.owner() != statement)
        return refuse(array, "the loop also reads it, or writes it elsewhere");
      if (!array.getDefiningOp<ArrayOp>())
        return refuse(array, "it is a local array");
      if (access.op->getParentOfType<LoopLikeOpInterface>())
        return refuse(array, "a loop that is not counted repeats them");
    }
  }
  if (arrays.empty())
    return emitError(loc) << "no stores of this statement in loop '" << loop.getName()
                          << "' collide through a subscript that depends on data";
  return arrays;
}

static void removeDeadOps(StatementOp statement) {
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    statement.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      auto store = dyn_cast<memref::StoreOp>(op);
      if (isOpTriviallyDead(op) ||
          (store && llvm::none_of(store.getMemRef().getUsers(), llvm::IsaPred<memref::LoadOp>))) {
        op->erase();
        hasChanged = true;
      }
    });
  }
}

/// A copy of the statement that only finds the elements of its stores to `arrays`, and stores 0.
static FailureOr<OwningOpRef<StatementOp>>
sliceOf(LoopOp loop, StatementOp statement, const llvm::SetVector<Value> &arrays, Location loc) {
  OwningOpRef<StatementOp> slice = statement.clone();
  slice->walk([&](Operation *op) {
    auto store = dyn_cast<StoreOp>(op);
    if (store && arrays.contains(store.getArray())) {
      OpBuilder builder(op);
      store.getValueMutable().assign(arith::ConstantIntOp::create(builder, loc, 0, 1));
    } else if ((store && op->use_empty()) || isa<cf::AssertOp>(op)) {
      op->erase();
    }
  });
  removeDeadOps(*slice);
  WalkResult walked = slice->walk([&](Operation *op) -> WalkResult {
    // Two kernels might round these differently.
    if (isa<arith::AddFOp, arith::SubFOp>(op) || isa<complex::ComplexDialect>(op->getDialect()))
      return emitError(loc, "a sum of reals decides which elements are stored");
    auto load = dyn_cast<LoadOp>(op);
    if (load && mayWrite(loop, load.getArray()))
      return emitError(loc) << "'" << arrayName(load.getArray()) << "' decides which elements are "
                            << "stored, and loop '" << loop.getName() << "' writes it";
    return success();
  });
  if (walked.wasInterrupted())
    return failure();
  return slice;
}

static Numbering numberIterations(LoopOp loop, StatementOp statement, const isl::set &box,
                                  Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  ImplicitLocOpBuilder b(loc, nest);
  poly::ExprEmitter emitter = parameterEmitter(b, loc, nest);
  auto orZero = [&](const isl::pw_aff &function) { return emitter.emit(orElse(function, 0)); };
  Value tooMany = arith::ConstantIndexOp::create(b, mostStores + 1);
  Numbering numbering{{}, {}, {}, arith::ConstantIndexOp::create(b, 1)};
  for (int dim : llvm::seq<int>(depthOf(loop), box.tuple_dim())) {
    isl::pw_aff first = isl::manage(isl_set_dim_min(box.copy(), dim));
    Value extent = orZero(isl::manage(isl_set_dim_max(box.copy(), dim)).sub(first).add_constant(1));
    numbering.indices.push_back(scheduleOf(statement).at(dim));
    numbering.firsts.push_back(orZero(first));
    numbering.extents.push_back(extent);
    extent = b.createOrFold<arith::MinSIOp>(extent, tooMany);
    numbering.count = b.createOrFold<arith::MinSIOp>(
        b.createOrFold<arith::MulIOp>(extent, numbering.count), tooMany);
  }
  return numbering;
}

/// Waives the statement's indirect dependences in `loop` and in the loops inside.
static void permit(LoopOp loop, StatementOp statement) {
  for (auto all = loopsAround(statement); LoopOp inner : llvm::drop_begin(all, depthOf(loop)))
    addProvenPermit(inner, statement);
}

static SmallVector<StoreOp> storesTo(StatementOp statement, Value array) {
  SmallVector<StoreOp> stores;
  statement.walk([&](StoreOp store) {
    if (store.getArray() == array)
      stores.push_back(store);
  });
  return stores;
}

/// Whether two arrays each have one store, which the same iterations make to the same subscript.
static bool areInStep(ArrayRef<StoreOp> first, ArrayRef<StoreOp> second) {
  auto isPlain = [](ArrayRef<StoreOp> stores) {
    auto array = StoreOp(stores.front()).getArray().getDefiningOp<ArrayOp>();
    return stores.size() == 1 && array.getStrides().size() == 1 &&
           getConstantIntValue(array.getStrides().front()).value_or(0) != 0;
  };
  StoreOp one = first.front(), other = second.front();
  return isPlain(first) && isPlain(second) && one->getBlock() == other->getBlock() &&
         one->isBeforeInBlock(other) && llvm::equal(one.getIndirect(), other.getIndirect());
}

LogicalResult arbitrate(StatementOp statement, LoopOp loop, int64_t number, Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  if (failed(checkNewNumber(nest, number, loc)) || failed(checkLegality(nest)))
    return failure();
  FailureOr<llvm::SetVector<Value>> arrays = findScatters(loop, statement, loc);
  if (failed(arrays))
    return failure();
  isl::set domain = domainOf(statement);
  if (!poly::isSubset(withoutBounds(nest, domain), domain))
    return emitError(loc, "data decides how many iterations this statement has");
  FailureOr<OwningOpRef<StatementOp>> slice = sliceOf(loop, statement, *arrays, loc);
  if (failed(slice))
    return failure();

  isl::set box = poly::withoutDivisions(withoutBounds(nest, indicesOf(statement).range()));
  Numbering numbering = numberIterations(loop, statement, box, loc);
  OpBuilder builder(loop);
  SmallVector<LoopOp> copies;
  for (auto all = loopsAround(statement); LoopOp inner : llvm::drop_begin(all, depthOf(loop))) {
    // `cudaize` would map a sibling of the same name along with the loop.
    std::string name = poly::freshName((inner.getName() + "_ahead").str(), [&](StringRef one) {
      return isNameTaken(loopsAround(statement).front(), one);
    });
    copies.push_back(LoopOp::create(builder, inner.getLoc(), name));
    builder.setInsertionPointToStart(copies.back().getBody());
  }
  auto claims = cast<StatementOp>(builder.insert(slice->release()));
  claims->setDiscardableAttrs(builder.getDictionaryAttr({}));
  claims.removePermitsAttr();
  claims.setNumbers(number++);
  claims.setTextAttr(builder.getStrArrayAttr({"claim the elements that are stored"}));

  SmallVector<std::pair<SmallVector<StoreOp>, Value>> decided;
  llvm::MapVector<StoreOp, Value> guards;
  for (Value array : *arrays) {
    SmallVector<StoreOp> stores = storesTo(statement, array), copied = storesTo(claims, array);
    auto *same =
        llvm::find_if(decided, [&](auto &other) { return areInStep(other.first, stores); });
    if (same != decided.end()) {
      guards[stores.front()] = same->second;
    } else {
      Table table(loop, statement, ("last_" + arrayName(array)).str(), numbering,
                  std::ssize(stores), stores.front().getLoc());
      table.addClearing(number++);
      for (auto [store, copy] : llvm::zip_equal(stores, copied)) {
        table.claim(copy);
        guards[store] = table.isLast(store);
      }
      decided.emplace_back(stores, guards.back().second);
    }
    llvm::for_each(copied, [](StoreOp copy) { copy.erase(); });
  }
  for (auto [store, isLast] : guards) {
    builder.setInsertionPoint(store);
    store->moveBefore(scf::IfOp::create(builder, store.getLoc(), isLast).thenYield());
    store.setConditional(true);
  }
  removeDeadOps(claims);
  copies.front()->moveBefore(loop);
  adoptScheduleAsOrder(nest);
  permit(copies.front(), claims);
  permit(loop, statement);
  return success();
}

} // namespace gpuopt::scheduling
