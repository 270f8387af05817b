// The body of a sketch is that of the whole function, if the front end can import it, followed by
// those of the regions. An argument of a region stands for the function's that has its name and
// type, and is otherwise a value that nothing is known of.

#include "Sketch.h"

#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/NestOps.h"
#include "gpuopt/Dialect/Origins.h"
#include "gpuopt/Dialect/Survey.h"
#include "gpuopt/Driver/WholeFunction.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt {

Type pointeeOf(Type pointer) {
  Type type = c::unqualified(c::elementOf(c::unqualified(pointer)));
  return isa<c::ArrayType>(type) ? pointeeOf(type) : type;
}

static int64_t lengthOf(c::ArrayType array) {
  auto length = dyn_cast_if_present<IntegerAttr>(array.getExtent());
  return length ? length.getValue().getSExtValue() : 0;
}

int64_t sizeOf(Type type) {
  type = c::unqualified(type);
  if (const c::Scalar *number = c::scalarOf(type))
    return number->bytes;
  if (auto array = dyn_cast<c::ArrayType>(type))
    return lengthOf(array) * sizeOf(array.getElement());
  if (auto record = dyn_cast<c::RecordType>(type))
    return record.getBytes().value_or(0);
  return isa<c::PointerType>(type) ? sizeof(void *) : 0;
}

void forEachPart(Type type, PartVisitor visit, const std::string &path, int64_t offset) {
  type = c::unqualified(type);
  if (auto array = dyn_cast<c::ArrayType>(type)) {
    for (int64_t at : llvm::seq(lengthOf(array)))
      forEachPart(array.getElement(), visit, path + "[" + std::to_string(at) + "]",
                  offset + at * sizeOf(array.getElement()));
  } else if (auto record = dyn_cast<c::RecordType>(type)) {
    for (c::FieldAttr field : record.getFields().take_front(record.getIsUnion() ? 1 : SIZE_MAX))
      if (!field.getBits())
        forEachPart(field.getType(), visit,
                    field.getName().empty() ? path : path + "." + field.getName().str(),
                    offset + field.getOffset());
  } else if (c::scalarOf(type) || isa<c::PointerType>(type)) {
    visit(path, type, offset);
  }
}

namespace {

class Sketcher {
public:
  Sketcher(func::FuncOp declaration, c::SignatureAttr signature);

  void include(func::FuncOp imported, func::FuncOp scheduled);
  /// Adds what only host code uses.
  Sketch finish();

private:
  /// Null if the sketch has an argument of that name with another type.
  BlockArgument provide(Type type, ArgumentAttr origin, OnEntryAttr evaluation = {});
  BlockArgument match(BlockArgument argument, const IRMapping &matches);
  void provideTyped(const std::string &label, Type type, OnEntryAttr evaluation = {});
  void provideMembers(BlockArgument pointer, const std::string &label, Type record);

  MLIRContext *context;
  c::SignatureAttr signature;
  Sketch sketch;
};

} // namespace

Sketcher::Sketcher(func::FuncOp declaration, c::SignatureAttr signature)
    : context(declaration.getContext()), signature(signature) {
  for (OwningOpRef<func::FuncOp> *function : {&sketch.imported, &sketch.scheduled}) {
    *function = declaration.clone();
    function->get().addEntryBlock();
    c::setSignature(**function, signature);
  }
}

BlockArgument Sketcher::provide(Type type, ArgumentAttr origin, OnEntryAttr evaluation) {
  func::FuncOp function = *sketch.imported;
  for (BlockArgument known : function.getArguments()) {
    ArgumentAttr other = originOf(known);
    bool isShape = evaluation && llvm::is_contained({Evaluation::first, Evaluation::extent},
                                                    evaluation.getKind());
    if ((evaluation && evaluationOf(known) == evaluation) ||
        (origin.getIsResult() ? other.getIsResult()
                              : !isShape && other.getValue() == origin.getValue()))
      return known.getType() == type ? known : BlockArgument();
  }
  NamedAttrList attributes;
  attributes.set(attr::argument, origin);
  if (evaluation)
    attributes.set(attr::onEntry, evaluation);
  unsigned position = function.getNumArguments();
  for (func::FuncOp each : {*sketch.imported, *sketch.scheduled})
    std::ignore =
        each.insertArgument(position, type, attributes.getDictionary(context), each.getLoc());
  return function.getArgument(position);
}

/// A region has the address of some variables, and the array sizes of its own scope.
static bool areAlike(Type a, Type b) {
  auto isPointer = [](Type type) { return !!c::elementOf(c::unqualified(type)); };
  if (!a || !b || isPointer(a) != isPointer(b))
    return false;
  return isPointer(a) ? areAlike(pointeeOf(a), pointeeOf(b))
                      : c::unqualified(a) == c::unqualified(b);
}

BlockArgument Sketcher::match(BlockArgument argument, const IRMapping &matches) {
  auto part = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  ArgumentAttr origin = originOf(argument);
  if (OnEntryAttr evaluation = evaluationOf(argument)) {
    SmallVector<int64_t> operands;
    for (int64_t operand : evaluation.getOperands()) {
      auto matched = dyn_cast<BlockArgument>(matches.lookup(part.getArgument(operand)));
      if (!matched)
        return {};
      operands.push_back(matched.getArgNumber());
    }
    return provide(
        argument.getType(), origin,
        OnEntryAttr::get(context, evaluation.getKind(), operands, evaluation.getFormula()));
  }
  if (c::signatureOf(part) == signature)
    return provide(argument.getType(), origin);
  c::VariableAttr inner = c::resolve(c::signatureOf(part), origin.getValue()).variable;
  c::VariableAttr outer = c::resolve(signature, origin.getValue()).variable;
  return inner && outer && areAlike(inner.getType(), outer.getType())
             ? provide(argument.getType(), origin)
             : BlockArgument();
}

void Sketcher::include(func::FuncOp imported, func::FuncOp scheduled) {
  IRMapping matches;
  for (auto [part, whole] :
       {std::pair(imported, *sketch.imported), {scheduled, *sketch.scheduled}}) {
    OpBuilder builder = OpBuilder::atBlockEnd(&whole.front());
    for (BlockArgument argument : part.getArguments()) {
      unsigned at = argument.getArgNumber();
      auto matched = part == imported
                         ? match(argument, matches)
                         : dyn_cast<BlockArgument>(matches.lookup(imported.getArgument(at)));
      if (!matched) {
        matches.map(argument,
                    func::CallOp::create(builder, part.getLoc(), "host_code", argument.getType())
                        .getResult(0));
        continue;
      }
      matches.map(argument, whole.getArgument(matched.getArgNumber()));
      RegionOp region = regionOf(part);
      if (Attribute size = part.getArgAttr(at, attr::size);
          size && region && region->getParentOfType<HostFunctionOp>().getEntry())
        whole.setArgAttr(matched.getArgNumber(), attr::size, size);
    }
    for (Operation &op : part.front().without_terminator())
      if (!isa<NestOp>(op))
        builder.clone(op, matches);
  }
  for (StringRef name : {StringRef(attr::fastMath), StringRef(attr::specializations)})
    if (Attribute value = scheduled->getAttr(name))
      sketch.scheduled.get()->setAttr(name, value);
}

static Type pointerType(MLIRContext *context) {
  return MemRefType::get({ShapedType::kDynamic}, IntegerType::get(context, 8));
}

static OnEntryAttr loadedAt(BlockArgument pointer, int64_t offset) {
  MLIRContext *context = pointer.getContext();
  auto formula = AffineMap::get(0, 1, getAffineConstantExpr(offset, context));
  return OnEntryAttr::get(context, Evaluation::loaded, {int64_t{pointer.getArgNumber()}},
                          AffineMapAttr::get(formula));
}

void Sketcher::provideTyped(const std::string &label, Type type, OnEntryAttr evaluation) {
  const c::Scalar *number = c::scalarOf(type);
  auto origin = ArgumentAttr::get(context, StringAttr::get(context, label),
                                  number ? 0 : sizeOf(pointeeOf(type)), /*is_result=*/false);
  unsigned known = sketch.imported->getNumArguments();
  BlockArgument argument =
      provide(number ? number->typeIn(context) : pointerType(context), origin, evaluation);
  if (!argument || number)
    return;
  provideMembers(argument, label, pointeeOf(type));
  // An integer that only host code reaches is likely a size, passed as from Fortran.
  const c::Scalar *pointee = c::scalarOf(pointeeOf(type));
  if (argument.getArgNumber() == known && pointee && pointee->typeIn(context).isInteger() &&
      pointee->typeIn(context).getIntOrFloatBitWidth() >= 32)
    provideTyped("*" + label, pointeeOf(type), loadedAt(argument, 0));
}

/// A struct that holds pointers is taken for a single one, which describes further arrays.
void Sketcher::provideMembers(BlockArgument pointer, const std::string &label, Type record) {
  bool holdsPointers = false;
  forEachPart(record, [&](const std::string &, Type type, int64_t) {
    holdsPointers |= isa<c::PointerType>(type);
  });
  if (!holdsPointers || !isa<c::RecordType>(record))
    return;
  forEachPart(record, [&](const std::string &path, Type type, int64_t offset) {
    if (StringRef(path).ends_with("]") && c::scalarOf(type))
      return;
    provideTyped(label + "->" + path.substr(1), type, loadedAt(pointer, offset));
  });
}

Sketch Sketcher::finish() {
  for (c::VariableAttr parameter : signature.getParameters())
    forEachPart(c::decayed(parameter.getType()), [&](const std::string &path, Type type, int64_t) {
      provideTyped(parameter.getName().str() + path, type);
    });
  if (Type result = signature.getResult())
    provide(pointerType(context), ArgumentAttr::get(context, StringAttr::get(context, "return"),
                                                    sizeOf(result), /*is_result=*/true));
  for (func::FuncOp function : {*sketch.imported, *sketch.scheduled}) {
    OpBuilder builder = OpBuilder::atBlockEnd(&function.front());
    func::ReturnOp::create(builder, function.getLoc());
  }
  return std::move(sketch);
}

Sketch sketchOf(const RecipeResult &recipe) {
  func::FuncOp declaration = findExport(*recipe.scheduled);
  OwningOpRef<ModuleOp> whole = importWhole(declaration), raised = raiseCopy(whole.get());
  Sketcher sketcher(declaration, c::signatureOf(raised ? findExport(*whole) : declaration));
  if (raised)
    sketcher.include(findExport(*whole), findExport(*raised));
  for (auto [imported, scheduled] :
       llvm::zip_equal(definitionsIn(*recipe.script), definitionsIn(*recipe.scheduled)))
    sketcher.include(imported, scheduled);
  return sketcher.finish();
}

} // namespace gpuopt
