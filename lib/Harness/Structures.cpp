// A table of pointers gets equally spaced rows in one array, as large as its survey's box.

#include "Structures.h"

#include "gpuopt/Analysis/Folder.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace gpuopt;

/// Between the made-up addresses of unrelated arrays.
constexpr int64_t farApart = int64_t{1} << 40;
/// Random subscripts and lengths stay below this.
constexpr int64_t dataLimit = 16;
/// No problem that can run is larger, and products of a few such cannot overflow.
constexpr int64_t maxExtent = INT32_MAX, maxPitch = int64_t{1} << 58;

static int64_t valueOf(OnEntryAttr evaluation, ArrayRef<int64_t> inputs) {
  Builder builder(evaluation.getContext());
  SmallVector<Attribute> results;
  auto operands = llvm::map_to_vector(
      inputs, [&](int64_t input) -> Attribute { return builder.getIndexAttr(input); });
  return failed(evaluation.getFormula().getValue().constantFold(operands, results))
             ? 0
             : cast<IntegerAttr>(results[0]).getInt();
}

static bool isDistance(const Argument &argument) {
  return argument.is(Evaluation::computed) && argument.evaluation.getOperands().size() == 2;
}

/// The bytes by which the first operand of a distance lies past the second, where that is 1.
static int64_t unitOf(const Argument &distance) {
  int64_t count = valueOf(distance.evaluation, {farApart, 0});
  return count ? farApart / count : 1;
}

void gpuopt::relateArguments(Subject &subject) {
  std::vector<Argument> &arguments = subject.arguments;
  for (const Argument &argument : arguments)
    if (argument.is(Evaluation::loaded) || argument.is(Evaluation::gathered))
      arguments[argument.evaluation.getOperands()[0]].isHolder = true;
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    argument.isDerived = argument.is(Evaluation::first) || argument.is(Evaluation::extent);
    if (!argument.is(Evaluation::computed))
      continue;
    ArrayRef<int64_t> operands = argument.evaluation.getOperands();
    if (operands.size() == 1)
      argument.testedPointer = arguments[operands[0]].name;
    if (!isDistance(argument))
      continue;
    // A pointer that is never followed only marks the end of the other's array.
    argument.isDerived = true;
    for (int side : {0, 1}) {
      Argument &end = arguments[operands[side]], &start = arguments[operands[1 - side]];
      if (argument.isDerived && end.views.empty() && !end.isHolder && !end.mark && !start.mark) {
        end.mark = {operands[1 - side], static_cast<int64_t>(index),
                    (side ? -1 : 1) * unitOf(argument)};
        argument.isDerived = false;
      }
    }
  }
}

LogicalResult gpuopt::checkInventable(const Subject &subject) {
  for (const Argument &argument : subject.arguments) {
    if (!isDistance(argument) || !argument.isDerived || std::abs(unitOf(argument)) == 1)
      continue;
    ArrayRef<int64_t> operands = argument.evaluation.getOperands();
    if (!subject.arguments[operands[0]].mark && !subject.arguments[operands[1]].mark)
      return emitError(subject.imported.get().getLoc())
             << "cannot make up arguments for " << subject.name << ", because it follows both "
             << "pointers of " << argument.name << "; pass one pointer and a length";
  }
  return success();
}

void Structure::Interval::include(Interval other) {
  if (other.first < other.end)
    *this = first < end ? Interval{std::min(first, other.first), std::max(end, other.end)} : other;
}

int64_t Structure::evaluate(unsigned argument, ArrayRef<int64_t> subscripts) const {
  OnEntryAttr evaluation = subject.arguments[argument].evaluation;
  SmallVector<int64_t> inputs(subscripts);
  for (int64_t operand : evaluation.getOperands()) {
    auto integer = dyn_cast_if_present<IntegerAttr>(scalars[operand]);
    inputs.push_back(integer ? integer.getValue().getSExtValue() : addresses[operand]);
  }
  return valueOf(evaluation, inputs);
}

void Structure::deriveDistances() {
  for (size_t index : llvm::seq(subject.arguments.size()))
    addresses.push_back(static_cast<int64_t>(index + 1) * farApart);
  for (auto [address, pointer] : llvm::zip(addresses, subject.arguments))
    if (pointer.mark)
      address = addresses[pointer.mark->array] + pointer.mark->offsetIn(scalars);
  for (auto [index, argument] : llvm::enumerate(subject.arguments))
    if (argument.isDerived && isDistance(argument))
      scalars[index] = IntegerAttr::get(argument.type, evaluate(index));
}

Structure::Box Structure::surveyOf(unsigned table) const {
  const Argument &argument = subject.arguments[table];
  Box box(argument.rank() + 1);
  if (argument.rank() == 0 || argument.views.empty())
    return box;
  if (!argument.box) {
    // Data decides, and stays below every size.
    int64_t most = dataLimit;
    for (auto [value, other] : llvm::zip(scalars, subject.arguments))
      if (auto integer = dyn_cast_if_present<IntegerAttr>(value); integer && !other.isDerived)
        most = std::clamp(integer.getValue().getSExtValue(), most, maxExtent / 2);
    llvm::fill(box, Interval{-1, most + 2});
    box.back() = {-argument.elementBytes, (most + 2) * argument.elementBytes};
    return box;
  }
  Folder folder(*argument.box, scalars);
  argument.box.get().walk([&](memref::PrefetchOp corner) {
    if (auto branch = dyn_cast<scf::IfOp>(corner->getParentOp());
        branch && folder.integer(branch.getCondition()) == 0)
      return;
    auto view = corner.getMemref().getDefiningOp<ArrayOp>();
    int64_t offset = folder.integer(view.getOffset()).value_or(0);
    for (auto [dim, value] : llvm::enumerate(corner.getIndices())) {
      int64_t subscript = std::clamp(folder.integer(value).value_or(0), -maxExtent, maxExtent);
      if (dim < argument.rank())
        box[dim].include({subscript, subscript + 1});
      else
        offset += subscript * folder.integer(view.getStrides()[dim]).value_or(0);
    }
    box.back().include({offset, offset + byteSize(view.getType().getElementType())});
  });
  return box;
}

void Structure::includeInHolder(unsigned argument) {
  const Argument &held = subject.arguments[argument];
  const Box &box = boxes[argument];
  if (held.rank() != 0 && box.back().first >= box.back().end)
    return;
  Box &holder = boxes[held.evaluation.getOperands()[0]];
  SmallVector<int64_t> first, last;
  for (unsigned dim : llvm::seq(held.rank())) {
    first.push_back(box[dim].first);
    last.push_back(box[dim].end - 1);
    if (dim + 1 < holder.size())
      holder[dim].include(box[dim]);
  }
  int64_t bytes = held.isPointer() ? sizeof(void *) : byteSize(held.type);
  holder.back().include({evaluate(argument, first), evaluate(argument, last) + bytes});
}

void Structure::layOut(unsigned table) {
  const Argument &argument = subject.arguments[table];
  unsigned rank = argument.rank();
  firsts[table].assign(rank + 1, 0);
  pitches[table].assign(rank + 1, argument.elementBytes);
  for (unsigned dim = rank; dim > 0; --dim) {
    Interval used = boxes[table][dim];
    if (dim == rank)
      used = {llvm::divideFloorSigned(used.first, argument.elementBytes),
              llvm::divideCeilSigned(used.end, argument.elementBytes)};
    firsts[table][dim] = std::clamp<int64_t>(used.first, -maxExtent, 0);
    int64_t extent = std::clamp<int64_t>(used.end - firsts[table][dim], 1, maxExtent);
    pitches[table][dim - 1] =
        std::min(extent, maxPitch / pitches[table][dim]) * pitches[table][dim];
  }
}

int64_t Structure::rowOffset(unsigned table, ArrayRef<int64_t> subscripts) const {
  uint64_t offset = 0;
  for (auto [dim, pitch] : llvm::enumerate(pitches[table]))
    offset += static_cast<uint64_t>(pitch) *
              ((dim + 1 < pitches[table].size() ? subscripts[dim] : 0) - firsts[table][dim]);
  return std::clamp(static_cast<int64_t>(offset), -maxPitch, maxPitch);
}

void Structure::plant(unsigned argument) {
  const Argument &held = subject.arguments[argument];
  const Box &box = boxes[argument];
  if (held.rank() != 0 && box.back().first >= box.back().end)
    return;
  unsigned holder = held.evaluation.getOperands()[0];
  SmallVector<int64_t> subscripts;
  for (unsigned dim : llvm::seq(held.rank()))
    subscripts.push_back(box[dim].first);
  auto slot = [&] { return rowOffset(holder, subscripts) + evaluate(argument, subscripts); };
  Plant plant{subject.slotOf(holder), slot()};
  if (!held.isPointer()) {
    auto parts = dyn_cast<ArrayAttr>(scalars[argument]);
    for (Attribute part : parts ? parts.getValue() : ArrayRef(scalars[argument])) {
      APInt bits = isa<FloatAttr>(part) ? cast<FloatAttr>(part).getValue().bitcastToAPInt()
                                        : cast<IntegerAttr>(part).getValue();
      plant.bytes = bits.getBitWidth() / 8;
      plant.value = bits.getSExtValue();
      plants.push_back(plant);
      plant.offset += plant.bytes;
    }
    return;
  }
  plant.target = subject.slotOf(held.mark ? held.mark->array : argument);
  plant.value = held.mark ? held.mark->offsetIn(scalars) : rowOffset(argument, subscripts);
  for (auto [test, value] : llvm::zip(subject.arguments, scalars))
    plant.isNull |= test.testedPointer == held.name && cast<IntegerAttr>(value).getValue() == 0;
  for (auto [dim, subscript] : llvm::enumerate(subscripts)) {
    ++subscript;
    plant.steps.push_back(
        {box[dim].end - box[dim].first, slot() - plant.offset, pitches[argument][dim]});
    --subscript;
  }
  plants.push_back(plant);
}

Structure::Structure(const Subject &subject, Scalars &scalars)
    : subject(subject), scalars(scalars), firsts(scalars.size()), pitches(scalars.size()) {
  deriveDistances();
  auto indices = llvm::seq<unsigned>(scalars.size());
  auto isHeld = [&](unsigned index) {
    return subject.arguments[index].is(Evaluation::loaded) ||
           subject.arguments[index].is(Evaluation::gathered);
  };
  for (unsigned index : indices)
    boxes.push_back(surveyOf(index));
  for (unsigned index : llvm::make_filter_range(llvm::reverse(indices), isHeld))
    includeInHolder(index);
  for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
    if (argument.isPointer())
      layOut(index);
    if (isHeld(index))
      plant(index);
    if (!argument.is(Evaluation::first) && !argument.is(Evaluation::extent))
      continue;
    int64_t table = argument.evaluation.getOperands()[0], dim = evaluate(index);
    scalars[index] =
        IntegerAttr::get(argument.type, argument.is(Evaluation::first)
                                            ? firsts[table][dim]
                                            : pitches[table][dim - 1] / pitches[table][dim]);
  }
}

void Structure::widen(std::vector<Extent> &extents) const {
  for (auto [index, pointer] : llvm::enumerate(subject.arguments)) {
    if (!pointer.isPointer())
      continue;
    Extent &extent = extents[subject.slotOf(index)];
    int64_t size = pointer.elementBytes;
    Interval bytes = boxes[index].back();
    if (pointer.rank() != 0) {
      int64_t pitch = pitches[index][0], most = maxPitch / pitch;
      bytes = {std::clamp(boxes[index][0].first, -most, most) * pitch,
               std::clamp(boxes[index][0].end, -most, most) * pitch};
      extent = {};
      for (unsigned dim : llvm::seq(pointer.rank()))
        extent.innerSizes.push_back(pitches[index][dim] / pitches[index][dim + 1]);
    }
    if (bytes.first >= bytes.end)
      continue;
    int64_t end = std::max(extent.first + extent.count, llvm::divideCeilSigned(bytes.end, size));
    extent.first = std::min(extent.first, llvm::divideFloorSigned(bytes.first, size));
    extent.count = end - extent.first;
  }
}
