#include "Subject.h"

#include "gpuopt/Analysis/Folder.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace gpuopt;

static ParameterAttr findParameter(InterfaceAttr interface, StringRef expression) {
  StringRef root = expression.ltrim("&(").take_until([](char c) { return c == '.' || c == '['; });
  for (auto parameter : interface.getParameters().getAsRange<ParameterAttr>())
    if (parameter.getName() == root)
      return parameter;
  return {};
}

/// Adds the numbers within one element that `view` can reach.
static void addFields(Argument &pointer, ArrayOp view, Folder &folder) {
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
  bool isBool =
      type.isInteger(1) ||
      (pointer.parameter &&
       llvm::Regex("(^| )(_Bool|bool) ").match(pointer.parameter.getDeclaration().getValue()));
  char kind = type.isF32() || type.isF64() ? 'f' : isBool ? 'b' : 'i';
  StringRef member = view.getName().drop_until([](char c) { return c == '.'; });

  for (int64_t first : offsets) {
    for (auto [index, part] : llvm::enumerate(parts)) {
      int64_t offset = llvm::mod(first + static_cast<int64_t>(index) * bytes, size);
      bool isNew = llvm::none_of(pointer.fields, [&](const Field &other) {
        return other.offset < offset + bytes && offset < other.offset + other.bytes;
      });
      if (isNew && offset + bytes <= size && bytes <= 8)
        pointer.fields.push_back({(member + part).str(), offset, bytes, kind});
    }
  }
}

template <typename Op>
static SmallVector<Op> usersOf(Value value) {
  SmallVector<Op> users;
  for (Operation *user : value.getUsers())
    if (auto op = dyn_cast<Op>(user))
      users.push_back(op);
  return users;
}

static func::FuncOp cloneFunction(ModuleOp module) {
  auto functions = module.getOps<func::FuncOp>();
  return (*llvm::find_if(functions, [](func::FuncOp f) { return !f.isExternal(); })).clone();
}

Subject::Subject(const RecipeResult &recipe)
    : imported(cloneFunction(*recipe.script)), scheduled(cloneFunction(*recipe.scheduled)) {
  name = imported->getName().str();
  interface = imported.get()->getAttrOfType<InterfaceAttr>(attr::interface);
  fastMath = scheduled.get()->hasAttr(attr::fastMath);
  recipe.script.get().walk([&](Operation *op) { textureFilter |= op->hasAttr("linear_filter"); });

  Folder folder(*imported, {});
  for (BlockArgument value : imported->getArguments()) {
    unsigned index = value.getArgNumber();
    auto origin = imported->getArgAttrOfType<ArgumentAttr>(index, attr::argument);
    Argument &argument = arguments.emplace_back();
    argument.isResult = origin.getIsResult();
    argument.name = argument.isResult ? "return" : origin.getValue().str();
    argument.type = value.getType();
    argument.parameter = findParameter(interface, argument.name);
    if (!argument.isPointer())
      continue;
    argument.elementBytes = std::max<int64_t>(1, origin.getElementBytes());
    argument.views = usersOf<ArrayOp>(value);
    argument.ranges = usersOf<RangeOp>(scheduled->getArgument(index));
    for (ArrayOp view : argument.views)
      addFields(argument, view, folder);
    auto size = scheduled->getArgAttrOfType<SizeAttr>(index, attr::size);
    auto isUnknown = [](RangeOp range) { return range.getCertainty() == Certainty::unknown; };
    if (size && llvm::any_of(argument.ranges, isUnknown))
      argument.size = size.getElements();
  }
  for (Argument &offsets : arguments) {
    llvm::Regex use("(^|[^[:alnum:]_])" + llvm::Regex::escape(offsets.name) + " *\\[");
    offsets.holdsOffsets = llvm::any_of(arguments, [&](const Argument &sized) {
      return !sized.size.starts_with("max(") && use.match(sized.size);
    });
  }
}
