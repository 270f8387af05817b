// Values and places that a condition chooses between.

#include "Arithmetic.h"
#include "Memory.h"

#include "gpuopt/Dialect/Speculation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::frontend {

/// Whether `op` is harmless and cheap where the C would not have run it.
static bool canRunUnguarded(Operation &op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return load.getIndices().empty();
  // These give poison for operands that a guard is there to exclude.
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp, arith::FPToSIOp, arith::FPToUIOp>(op))
    return false;
  if (isa<math::MathDialect>(op.getDialect()))
    return isa<math::AbsFOp, math::AbsIOp>(op);
  return canSpeculate(&op);
}

static Value select(Emitter &b, Value test, Value whenTrue, Value whenFalse) {
  if (whenTrue.getType().isInteger(1) && constantOf(whenFalse) == 0)
    return arith::AndIOp::create(b, test, whenTrue);
  if (whenTrue.getType().isInteger(1) && constantOf(whenTrue) == -1)
    return arith::OrIOp::create(b, test, whenFalse);
  return arith::SelectOp::create(b, test, whenTrue, whenFalse);
}

/// The numbers and subscripts in a value.
static SmallVector<Value *> valuesOf(RValue &value) {
  SmallVector<Value *> parts;
  for (Scalar &scalar : value) {
    if (scalar.number)
      parts.push_back(&scalar.number);
    llvm::append_range(parts, llvm::make_pointer_range(scalar.pointer.rows));
    parts.append(subscriptsOf(scalar.pointer));
  }
  return parts;
}

/// The innermost counted loop around what is being built, or null.
static Operation *currentLoop(Emitter &b) {
  return b.getInsertionBlock()->getParent()->getParentOfType<scf::ForOp>();
}

/// Whether the value is one pointer, which is null or leads to memory that outlasts the choice.
static bool pointsToLastingArray(const RValue &value) {
  if (value.size() != 1)
    return false;
  const Object *object = value[0].pointer.object;
  return !object || object->kind == Object::Kind::Pointee || object->kind == Object::Kind::Table;
}

/// The only arm that can be accessed, if the other is the null pointer.
static std::optional<size_t> soleArmOf(const Place &choice) {
  for (size_t arm : {0, 1})
    if (!choice.object->arms[1 - arm].object)
      return arm;
  return std::nullopt;
}

RValue Memory::choose(Value test, function_ref<RValue()> whenTrue,
                      function_ref<RValue()> whenFalse) {
  if (std::optional<int64_t> known = constantOf(test))
    return *known ? whenTrue() : whenFalse();

  // The types of the results are known only once the arms are built.
  auto draft = scf::IfOp::create(b, TypeRange(), test, /*addThenBlock=*/true, true);
  std::array<RValue, 2> arms;
  for (unsigned arm : {0, 1}) {
    b.setInsertionPointToEnd(&draft->getRegion(arm).front());
    arms[arm] = arm == 0 ? whenTrue() : whenFalse();
    for (Scalar &scalar : arms[arm])
      if (scalar.pointer.object)
        scalar.pointer = linear(scalar.pointer);
  }
  bool areApart = llvm::any_of(llvm::zip(arms[0], arms[1]), [](const auto &pair) {
    return !pointIntoSameArray(std::get<0>(pair).pointer, std::get<1>(pair).pointer);
  });
  // Outside loops, host code makes the choice at no cost.
  if (areApart && !(currentLoop(b) && llvm::all_of(arms, pointsToLastingArray)))
    b.refuse("'?:' chooses between pointers into different arrays; choose between the elements, "
             "as in 'c ? a[i] : b[i]'");
  SmallVector<Value *> parts = valuesOf(arms[0]);
  if (areApart)
    parts.append(valuesOf(arms[1]));
  for (unsigned arm : {0, 1}) {
    b.setInsertionPointToEnd(&draft->getRegion(arm).front());
    auto yielded = llvm::to_vector(llvm::make_pointee_range(valuesOf(arms[arm])));
    // Each side yields the subscripts of both.
    while (yielded.size() < parts.size())
      yielded.insert(arm == 0 ? yielded.end() : yielded.begin(), b.index(0));
    scf::YieldOp::create(b, yielded);
  }
  b.setInsertionPointAfter(draft);

  SmallVector<Value> results;
  if (llvm::all_of(draft.thenBlock()->without_terminator(), canRunUnguarded) &&
      llvm::all_of(draft.elseBlock()->without_terminator(), canRunUnguarded)) {
    for (Block *arm : {draft.thenBlock(), draft.elseBlock()})
      while (!llvm::hasSingleElement(*arm))
        arm->front().moveBefore(draft);
    for (auto [at, first, second] :
         llvm::enumerate(draft.thenYield().getOperands(), draft.elseYield().getOperands()))
      results.push_back(areApart ? *parts[at] : select(b, test, first, second));
  } else {
    auto guarded = scf::IfOp::create(b, draft.thenYield().getOperandTypes(), test,
                                     /*addThenBlock=*/false, false);
    guarded.getThenRegion().takeBody(draft.getThenRegion());
    guarded.getElseRegion().takeBody(draft.getElseRegion());
    llvm::append_range(results, guarded.getResults());
  }
  draft.erase();
  for (auto [part, result] : llvm::zip(parts, results))
    *part = result;
  if (!areApart)
    return arms[0];
  Place chosen = either(test, arms[0][0].pointer, arms[1][0].pointer);
  chosen.object->chosenIn = currentLoop(b);
  return {chosen};
}

/// The values that a place is made of, with those of a temporary or a choice that it lies in.
static void collectValues(Place &place, SmallVectorImpl<Value *> &values) {
  if (!place.object)
    return;
  llvm::append_range(values, llvm::make_pointer_range(place.rows));
  values.append(subscriptsOf(place));
  if (place.object->test)
    values.push_back(&place.object->test);
  for (Place &arm : place.object->arms)
    collectValues(arm, values);
  for (auto &[path, leaf] : place.object->leaves) {
    for (Scalar &scalar : leaf.values) {
      if (scalar.number)
        values.push_back(&scalar.number);
      collectValues(scalar.pointer, values);
    }
  }
}

Place Memory::placeIf(Value test, function_ref<Place()> find) {
  auto draft = scf::IfOp::create(b, TypeRange(), test, /*addThenBlock=*/true, false);
  Block *arm = draft.thenBlock();
  b.setInsertionPointToEnd(arm);
  Place place = find();
  if (llvm::all_of(*arm, canRunUnguarded)) {
    while (!arm->empty())
      arm->front().moveBefore(draft);
  } else {
    SmallVector<Value *> parts;
    collectValues(place, parts);
    llvm::erase_if(parts, [&](Value *part) { return part->getParentBlock() != arm; });
    auto found = llvm::to_vector(llvm::make_pointee_range(parts));
    scf::YieldOp::create(b, found);
    b.setInsertionPoint(draft);
    auto guarded =
        scf::IfOp::create(b, ValueRange(found).getTypes(), test, /*addThenBlock=*/false, false);
    guarded.getThenRegion().takeBody(draft.getThenRegion());
    b.createBlock(&guarded.getElseRegion());
    scf::YieldOp::create(b, llvm::map_to_vector(found, [&](Value value) {
                           return constant(b, zeroAttr(value.getType()));
                         }));
    for (auto [part, result] : llvm::zip(parts, guarded.getResults()))
      *part = result;
  }
  b.setInsertionPointAfter(draft);
  draft.erase();
  return place;
}

Place Memory::either(Value test, Place whenTrue, Place whenFalse) {
  if (std::optional<int64_t> known = constantOf(test))
    return *known ? whenTrue : whenFalse;
  const Place &some = whenTrue.object ? whenTrue : whenFalse;
  if (!some.object)
    b.refuse("this goes through a null pointer; point it at an array first");
  Place place = create(Object::Kind::Choice, some.object->name, some.type);
  place.object->test = test;
  place.object->arms = {std::move(whenTrue), std::move(whenFalse)};
  return place;
}

Place Memory::mapArms(const Place &choice, function_ref<Place(Place)> step) {
  auto mapArm = [&](const Place &arm) { return arm.object ? step(arm) : arm; };
  Place first = mapArm(choice.object->arms[0]);
  Place mapped = either(choice.object->test, first, mapArm(choice.object->arms[1]));
  mapped.object->chosenIn = choice.object->chosenIn;
  return mapped;
}

static Place armOf(const Place &choice, size_t position) {
  Place arm = choice.object->arms[position];
  if (choice.part != Place::Part::Whole) {
    arm.part = choice.part;
    arm.type = choice.type;
  }
  return arm;
}

RValue Memory::loadChoice(const Place &choice) {
  if (std::optional<size_t> arm = soleArmOf(choice))
    return load(armOf(choice, *arm));
  return choose(
      choice.object->test, [&] { return load(armOf(choice, 0)); },
      [&] { return load(armOf(choice, 1)); });
}

void Memory::storeChoice(const Place &choice, const RValue &value) {
  if (std::optional<size_t> arm = soleArmOf(choice))
    return store(armOf(choice, *arm), value);
  // A loop that exchanges whole buffers does better on the host.
  if (choice.object->chosenIn && choice.object->chosenIn != currentLoop(b))
    b.refuse("an inner loop writes one of two arrays, which a condition chose; choose outside all "
             "loops, or between the elements");
  OpBuilder::InsertionGuard guard(b);
  auto op = scf::IfOp::create(b, choice.object->test, /*withElseRegion=*/true);
  for (unsigned arm : {0, 1}) {
    b.setInsertionPointToStart(&op->getRegion(arm).front());
    store(armOf(choice, arm), value);
  }
}

void Memory::checkNoChoice(const Place &pointer) {
  if (isChoice(pointer))
    b.refuse("this points to one of two places, which a condition chose; copy the value, or choose "
             "an index into one array");
}

} // namespace gpuopt::frontend
