// Pointers that are assigned. Their subscripts are variables, while the array that each points into
// is followed through the code, and must not depend on the path.

#include "Arithmetic.h"
#include "Memory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::frontend {

void Memory::refusePointersInMemory(const Place &place) {
  b.refuse("'" + place.object->name + pathOf(place) +
           "' holds pointers in memory, so what they point to is not known; pass each array as a "
           "parameter, or use one array and offsets into it");
}

void Memory::refuseStoredPointer(StringRef name) {
  b.refuse("a pointer in '" + name +
           "' is assigned, and the GPU's addresses mean nothing to the caller; use a local "
           "pointer, or assign it in the caller");
}

/// The length of a short array of pointers that a loop declares, such as the rows of a window, or 0
/// for any other place. Each element is a variable. Outside loops, host code does better.
static int64_t pointersBeside(const Place &place) {
  constexpr int64_t mostPointers = 16;
  Object &object = *place.object;
  if (object.kind != Object::Kind::Local || place.levels.size() != 1 || object.sizes.size() != 1 ||
      !object.leaves[""].pointer.scope->getParent()->getParentOfType<scf::ForOp>())
    return 0;
  int64_t count = constantOf(object.sizes[0]).value_or(0);
  return count <= mostPointers ? count : 0;
}

static bool isChosenAtRunTime(const Place &place) {
  return pointersBeside(place) > 0 && !constantOf(place.levels[0].subscripts[0]);
}

/// The element `position` of such an array, and whether it is the one that `place` means.
static std::pair<Place, Value> candidateFor(Emitter &b, Place place, int64_t position) {
  Value wanted = std::exchange(place.levels[0].subscripts[0], b.index(position));
  return {place, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, wanted,
                                       place.levels[0].subscripts[0])};
}

PointerVariable &Memory::pointerVariable(const Place &place) {
  if (place.object->kind == Object::Kind::Pointee)
    refuseStoredPointer(place.object->name);
  if (pointersBeside(place) > 0) {
    auto &leaves = place.object->leaves;
    PointerVariable &element =
        leaves[std::to_string(*constantOf(place.levels[0].subscripts[0]))].pointer;
    element.scope = leaves[""].pointer.scope;
    return element;
  }
  if (place.object->kind != Object::Kind::Local ||
      llvm::any_of(place.levels, [](const Level &level) { return !level.subscripts.empty(); }))
    refusePointersInMemory(place);
  return place.object->leaves[pathOf(place)].pointer;
}

[[noreturn]] static void refuseRedirection(Emitter &b, const Place &place) {
  b.refuse("which array '" + place.object->name + pathOf(place) +
           "' points into depends on the path taken; keep each pointer to one array, or index one "
           "array with a variable, as in 'buffers[t % 2][i]'");
}

/// For a pointer variable that begins as null, the flag that tells whether it has been set since.
static Value &flagOf(const Place &place) {
  return place.object->leaves[pathOf(place) + "?"].memref;
}

static SmallVector<Value *> allSubscriptsOf(Place &place) {
  SmallVector<Value *> subscripts(llvm::make_pointer_range(place.rows));
  subscripts.append(subscriptsOf(place));
  return subscripts;
}

Place Memory::loadPointer(const Place &place) {
  if (isChosenAtRunTime(place)) {
    Place chosen = loadPointer(candidateFor(b, place, 0).first);
    for (int64_t position = 1; position < pointersBeside(place); ++position) {
      auto [element, isMeant] = candidateFor(b, place, position);
      Place target = loadPointer(element);
      if (!pointIntoSameArray(chosen, target))
        refusePointersInMemory(place);
      for (auto [sofar, own] : llvm::zip_equal(allSubscriptsOf(chosen), allSubscriptsOf(target)))
        *sofar = arith::SelectOp::create(b, isMeant, *own, *sofar);
    }
    return chosen;
  }
  PointerVariable &variable = pointerVariable(place);
  if (!variable.target)
    b.refuse("'" + place.object->name + pathOf(place) +
             "' is used before it points anywhere; initialise it");
  Block *block = b.getInsertionBlock();
  for (; block && !variable.assignedIn.contains(block); block = block->getParentOp()->getBlock())
    if (isa<scf::ForOp, scf::WhileOp>(block->getParentOp()))
      variable.carriedBy.insert(block->getParentOp());
  if (!block && variable.wasRedirected)
    refuseRedirection(b, place);

  Place target = *variable.target;
  const Value *slot = variable.subscripts.begin();
  for (Value *subscript : allSubscriptsOf(target))
    *subscript = toIndex(b, {memref::LoadOp::create(b, *slot++), b.ast.LongTy});
  if (block || !target.object || !flagOf(place))
    return target;
  return either(memref::LoadOp::create(b, flagOf(place)), target, {nullptr, {}, target.type});
}

/// Whether `subscript` is what `variable` holds at the end of its block.
static bool holds(Value variable, Value subscript, Block *block) {
  auto cast = subscript.getDefiningOp<arith::IndexCastOp>();
  auto load = cast ? cast.getIn().getDefiningOp<memref::LoadOp>() : nullptr;
  return load && load.getMemRef() == variable && load->getBlock() == block &&
         llvm::none_of(variable.getUsers(), [&](Operation *user) {
           Operation *outer = block->findAncestorOpInBlock(*user);
           return isa<memref::StoreOp>(user) && outer && load->isBeforeInBlock(outer);
         });
}

void Memory::losePointer(const Place &place) {
  PointerVariable &variable = pointerVariable(place);
  for (Operation *op = b.getInsertionBlock()->getParentOp(); op; op = op->getParentOp())
    if (variable.carriedBy.contains(op))
      refuseRedirection(b, place);
  variable.wasRedirected = true;
  variable.assignedIn.clear();
}

void Memory::checkStillLost(const Place &place) {
  if (!pointerVariable(place).assignedIn.empty())
    refuseRedirection(b, place);
}

void Memory::storePointer(const Place &place, Place target) {
  if (moveRow(place, target))
    return;
  if (isChosenAtRunTime(place)) {
    for (int64_t position : llvm::seq(pointersBeside(place))) {
      auto [element, isMeant] = candidateFor(b, place, position);
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(scf::IfOp::create(b, isMeant).thenBlock());
      storePointer(element, target);
    }
    return;
  }
  PointerVariable &variable = pointerVariable(place);
  checkNoChoice(target);
  target = linear(castPointer(target, place.type->getPointeeType()));
  auto declareBeside = [&](StringRef suffix, Type type) {
    OpBuilder::InsertionGuard guard(b);
    if (variable.scope == prologue.end()->getBlock())
      b.setInsertionPointAfter(prologue.end());
    else
      b.setInsertionPointToStart(variable.scope);
    return alloca(place.object->name + pathOf(place) + suffix.str(), type);
  };
  Value &isSet = flagOf(place);
  if (!variable.target && !target.object && pointersBeside(place) == 0)
    isSet = declareBeside("_is_set", b.getI1Type());
  if (isSet)
    memref::StoreOp::create(b, b.integer(b.getI1Type(), target.object != nullptr), isSet);
  if (variable.target && !pointIntoSameArray(*variable.target, target)) {
    bool staysKnown =
        isSet && !(variable.target->object && target.object) && !variable.wasRedirected;
    losePointer(place);
    variable.wasRedirected = !staysKnown;
    // The flag alone says that it is null again.
    if (staysKnown && !target.object)
      return;
  }
  variable.target = target;
  variable.assignedIn.insert(b.getInsertionBlock());

  for (auto [slot, subscript] : llvm::enumerate(allSubscriptsOf(target))) {
    if (slot == variable.subscripts.size())
      variable.subscripts.push_back(declareBeside("", b.getI64Type()));
    // A pointer that moves along its row leaves the row's variables alone.
    if (slot >= target.rows.size() ||
        !holds(variable.subscripts[slot], *subscript, b.getInsertionBlock()))
      memref::StoreOp::create(b, arith::IndexCastOp::create(b, b.getI64Type(), *subscript),
                              variable.subscripts[slot]);
  }
}

} // namespace gpuopt::frontend
