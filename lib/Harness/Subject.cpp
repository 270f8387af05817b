#include "Subject.h"

#include "Sketch.h"
#include "Structures.h"
#include "gpuopt/Analysis/Folder.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/TransformOps/TransformOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace gpuopt;

static char realKind(Type type) { return type.isBF16() ? 'B' : 'f'; }

/// The IR's integers have no sign, and a bool is a byte there, so the C's type tells.
static char integerKind(Type type) {
  auto number =
      dyn_cast_if_present<c::ScalarType>(type ? c::unqualified(c::innermost(type)) : type);
  c::ScalarKind kind = number ? number.row().kind : c::ScalarKind::Signed;
  return kind == c::ScalarKind::Bool ? 'b' : kind == c::ScalarKind::Unsigned ? 'u' : 'i';
}

/// The C type of a part of a variable, such as `*n` or `p->box.x`, or null.
static Type typeOf(StringRef name, c::SignatureAttr signature) {
  std::string path = llvm::join(llvm::split(name.ltrim('*'), "->"), ".");
  llvm::erase(path, ' ');
  return c::resolve(signature, path).type;
}

/// The C type of what `view` holds, or null.
static Type typeOf(const Argument &pointer, ArrayOp view, c::SignatureAttr signature) {
  if (!pointer.isResult)
    return typeOf(view.getName(), signature);
  return c::typeOfPart(signature.getResult(),
                       view.getName().drop_until([](char c) { return c == '.' || c == '['; }));
}

/// The size of what `view` takes for one element: a number, or the struct that holds its field.
static int64_t elementBytesOf(ArrayOp view, Folder &folder) {
  Type type = view.getType().getElementType();
  auto complex = dyn_cast<ComplexType>(type);
  type = complex ? complex.getElementType() : type;
  int64_t bytes = type.isIndex() ? 8 : llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
  if (view.getField())
    for (Value stride : view.getStrides())
      if (std::optional<int64_t> step = folder.integer(stride))
        return std::max(bytes, *step);
  return complex ? 2 * bytes : bytes;
}

/// Leaves out a field that overlaps a known one.
static void addField(Argument &pointer, Field field) {
  bool isNew = llvm::none_of(pointer.fields, [&](const Field &other) {
    return other.offset < field.offset + field.bytes && field.offset < other.offset + other.bytes;
  });
  if (isNew && field.offset + field.bytes <= pointer.elementBytes && field.bytes <= 8)
    pointer.fields.push_back(std::move(field));
}

/// Adds the numbers within one element that `view` can reach.
static void addFields(Argument &pointer, ArrayOp view, c::SignatureAttr signature, Folder &folder) {
  int64_t size = pointer.elementBytes;
  // More than one where a field is itself an array.
  SmallVector<int64_t> offsets = {folder.integer(view.getOffset()).value_or(0)};
  for (auto [extent, step] : llvm::zip(view.getSizes(), view.getStrides())) {
    int64_t stride = folder.integer(step).value_or(size);
    if (stride <= 0 || stride >= size)
      continue;
    int64_t count = folder.integer(extent).value_or(0);
    count = count > 0 ? std::min(count, size / stride) : size / stride;
    for (int64_t first : SmallVector<int64_t>(offsets))
      for (int64_t i = 1; i < count; ++i)
        offsets.push_back(first + i * stride);
  }

  Type type = view.getType().getElementType();
  SmallVector<StringRef> parts = {""};
  if (auto complex = dyn_cast<ComplexType>(type)) {
    type = complex.getElementType();
    parts = {" (real part)", " (imaginary part)"};
  }
  int64_t bytes = type.isIndex() ? 8 : llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
  char kind = isa<FloatType>(type) ? realKind(type) : integerKind(typeOf(pointer, view, signature));
  StringRef member = view.getName();
  if (pointer.evaluation)
    member.consume_front(StringRef(pointer.name).rtrim("[]"));
  member = member.drop_until([](char c) { return c == '.'; });

  for (int64_t first : offsets) {
    for (auto [index, part] : llvm::enumerate(parts)) {
      int64_t offset = llvm::mod(first + static_cast<int64_t>(index) * bytes, size);
      addField(pointer, {(member + part).str(), offset, bytes, kind});
    }
  }
}

/// Host code may use any number of an element, and any element.
static void allowForHostCode(Argument &pointer, c::SignatureAttr signature) {
  Type declared = pointer.isResult ? signature.getResult() : typeOf(pointer.name, signature);
  if (!declared || pointer.rank() != 0)
    return;
  bool isPointer = !pointer.isResult && c::elementOf(c::unqualified(declared));
  Type element = isPointer ? pointeeOf(declared) : declared;
  if (sizeOf(element) == pointer.elementBytes)
    forEachPart(element, [&](const std::string &path, Type type, int64_t offset) {
      const c::Scalar *number = c::scalarOf(type);
      if (!number)
        return;
      int64_t bytes = number->alignment();
      if (number->kind != c::ScalarKind::Complex)
        return addField(pointer, {path, offset, bytes,
                                  number->kind == c::ScalarKind::Real
                                      ? realKind(number->typeIn(type.getContext()))
                                      : integerKind(type)});
      addField(pointer, {path + " (real part)", offset, bytes, 'f'});
      addField(pointer, {path + " (imaginary part)", offset + bytes, bytes, 'f'});
    });
  auto array = dyn_cast<c::ArrayType>(c::unqualified(declared));
  if (array && array.getExtent() && pointer.origin.isParameter)
    pointer.declaredType = array;
  pointer.isProbed = isPointer && !pointer.declaredType && !pointer.isFileScope();
}

template <typename Op>
static SmallVector<Op> usersOf(Value value) {
  SmallVector<Op> users;
  for (Operation *user : value.getUsers())
    if (auto op = dyn_cast<Op>(user))
      users.push_back(op);
  return users;
}

/// Whether `op` multiplies a variable or an element by something, and stores it back.
static bool updatesProduct(Operation *op) {
  if (!isa<arith::MulFOp, arith::DivFOp, complex::MulOp>(op))
    return false;
  auto isStoredIn = [&](Value memory) {
    return llvm::any_of(op->getUsers(), [&](Operation *user) {
      if (isa<CastOpInterface>(user) && user->hasOneUse())
        user = *user->user_begin();
      auto store = dyn_cast<memref::StoreOp>(user);
      return store && store.getMemRef() == memory;
    });
  };
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    if (auto cast = operand.getDefiningOp<CastOpInterface>())
      operand = cast->getOperand(0);
    auto load = operand.getDefiningOp<memref::LoadOp>();
    return load && isStoredIn(load.getMemRef());
  });
}

static ProductError productErrorOf(func::FuncOp function) {
  auto precision = function->getAttrOfType<StringAttr>(attr::matrixPrecision);
  return llvm::StringSwitch<ProductError>(precision ? precision.getValue() : "")
      .Case("native", ProductError::native)
      .Case("tf32x3", ProductError::tf32x3)
      .Case("tf32", ProductError::tf32)
      .Case("f16", ProductError::f16)
      .Case("bf16", ProductError::bf16)
      .Default(ProductError::exact);
}

Subject::Subject(const RecipeResult &recipe) : hasHostCode(hostCodeOf(*recipe.scheduled)) {
  Sketch functions = hasHostCode ? sketchOf(recipe)
                                 : Sketch{findExport(*recipe.script).clone(),
                                          findExport(*recipe.scheduled).clone()};
  imported = std::move(functions.imported);
  scheduled = std::move(functions.scheduled);
  name = imported->getName().str();
  signature = c::signatureOf(*imported);
  inexact.fastMath = scheduled.get()->hasAttr(attr::fastMath);
  for (func::FuncOp function : definitionsIn(*recipe.scheduled))
    inexact.products = std::max(inexact.products, productErrorOf(function));
  bool reduces = false;
  recipe.script.get().walk([&](Operation *op) {
    if (auto placement = dyn_cast<command::PlaceOp>(op))
      inexact.textureFilter |= placement.getLinearFilter();
    reduces |= isa<command::ReduceOp, command::ScanOp>(op);
    reordersProduct |= updatesProduct(op);
  });
  reordersProduct &= reduces;

  Folder folder(*imported, {});
  for (BlockArgument value : imported->getArguments()) {
    unsigned index = value.getArgNumber();
    auto origin = imported->getArgAttrOfType<ArgumentAttr>(index, attr::argument);
    Argument &argument = arguments.emplace_back();
    argument.isResult = origin.getIsResult();
    argument.name = argument.isResult ? "return" : origin.getValue().str();
    argument.type = value.getType();
    argument.evaluation = evaluationOf(value);
    if (!argument.isResult && !argument.evaluation)
      argument.origin = c::resolve(signature, origin.getValue());
    if (argument.origin.isNullTest())
      argument.testedPointer = (argument.variable() + argument.origin.path).str();
    if (!argument.isPointer()) {
      if (!argument.isNullTest() && !argument.is(Evaluation::computed))
        argument.kind =
            argument.type.isIntOrIndex() ? integerKind(typeOf(argument.name, signature)) : 'f';
      argument.isForHostCode = hasHostCode && value.use_empty() && !argument.isNullTest() &&
                               argument.type.isIntOrIndex();
      continue;
    }
    if (func::FuncOp box =
            hasHostCode ? nullptr
                        : findSurvey(Survey::Box, findExport(*recipe.scheduled).getArgument(index)))
      argument.box = box.clone();
    auto declared = dyn_cast_if_present<c::ArrayType>(argument.origin.type);
    argument.isUnsized = argument.isFileScope() && declared && !declared.getExtent();
    argument.elementBytes = std::max<int64_t>(1, origin.getElementBytes());
    argument.views = usersOf<ArrayOp>(value);
    argument.ranges = usersOf<RangeOp>(scheduled->getArgument(index));
    // A pointer that is cast to a larger type, as a `void *` is, holds elements of that type.
    for (ArrayOp view : argument.views)
      if (!argument.isFileScope() && argument.rank() == 0 &&
          (origin.getElementBytes() <= 1 || !view.getField()))
        argument.elementBytes = std::max(argument.elementBytes, elementBytesOf(view, folder));
    for (ArrayOp view : argument.views)
      addFields(argument, view, signature, folder);
    if (hasHostCode)
      allowForHostCode(argument, signature);
    auto size = scheduled->getArgAttrOfType<SizeAttr>(index, attr::size);
    auto isUnknown = [](RangeOp range) { return range.getCertainty() == Certainty::unknown; };
    if (size && llvm::any_of(argument.ranges, isUnknown))
      argument.size = size.getElements();
    argument.isOpenEnded =
        !size && argument.rank() == 0 && llvm::any_of(argument.ranges, isUnknown) &&
        llvm::none_of(argument.views, [](ArrayOp view) { return view.getBounded(); });
  }
  relateArguments(*this);
  // A region is passed all sizes of its host code, and some do not matter to it.
  if (!signature.getSource())
    for (auto [argument, value] : llvm::zip(arguments, scheduled->getArguments()))
      argument.isDerived |= argument.type.isInteger() && !argument.evaluation &&
                            !argument.isNullTest() && value.use_empty();
  for (Argument &offsets : arguments) {
    llvm::Regex use("(^|[^[:alnum:]_])" + llvm::Regex::escape(offsets.name) + " *\\[");
    offsets.holdsOffsets = llvm::any_of(arguments, [&](const Argument &sized) {
      return !sized.size.starts_with("max(") && use.match(sized.size);
    });
  }
}
