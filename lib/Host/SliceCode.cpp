#include "SliceCode.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

size_t SliceEmitter::numberOf(Value pointer) {
  auto argument = cast<BlockArgument>(pointer);
  return llvm::count_if(argument.getOwner()->getArguments().take_front(argument.getArgNumber()),
                        [](Value other) { return isa<MemRefType>(other.getType()); });
}

std::string SliceEmitter::element(Value memory, ValueRange subscripts) {
  std::string position = subscripts.empty() ? "0" : nameOf(subscripts.front());
  for (size_t dim = 1; dim < subscripts.size(); ++dim)
    position =
        llvm::formatv("({0}) * {1} + {2}", position, sizes[memory][dim], nameOf(subscripts[dim]));
  return nameOf(memory) + "[" + position + "]";
}

LogicalResult SliceEmitter::emit(memref::AllocaOp op) {
  StringRef type = typeName(op.getType().getElementType());
  if (type.empty())
    return emitError(op.getLoc()) << "the host cannot hold a value of type " << op.getType();
  SmallVector<std::string> &lengths = sizes[op];
  for (OpFoldResult size : op.getMixedSizes())
    lengths.push_back(isa<Value>(size) ? nameOf(cast<Value>(size))
                                       : std::to_string(*getConstantIntValue(size)));
  std::string count = "1L";
  for (const std::string &length : lengths)
    count += llvm::formatv(" * ({0} > 0 ? {0} : 1)", length);
  std::string name = names[op] = freshName("local");
  line() << llvm::formatv("{0}[{1}];\n", declare(type, name), count);
  // Filling an array would take longer than many a loop that uses it.
  if (lengths.empty())
    line() << name << "[0] = 0;\n";
  return success();
}

LogicalResult SliceEmitter::emit(memref::GetGlobalOp op) {
  auto table = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, op.getNameAttr());
  auto contents = dyn_cast_if_present<DenseElementsAttr>(table.getInitialValueAttr());
  Type type = op.getType().getElementType();
  if (!contents || contents.empty() || typeName(type).empty() || isa<ComplexType>(type))
    return emitError(op.getLoc()) << "the host cannot read the table '" << op.getName() << "'";
  SmallVector<std::string> values;
  OpBuilder builder(op.getContext());
  for (Attribute value : contents.getValues<Attribute>())
    values.push_back(literal(*OwningOpRef<arith::ConstantOp>(
        arith::ConstantOp::create(builder, op.getLoc(), cast<TypedAttr>(value)))));
  for (int64_t size : op.getType().getShape())
    sizes[op].push_back(std::to_string(size));
  std::string name = names[op] = freshName("table");
  line() << wrapList("static const " + declare(typeName(type), name) + "[] = ", values, 2 * depth,
                     "{}")
         << ";\n";
  return success();
}

/// A real that does not fit gives one integer on the CPU and another on a GPU, so the C must run.
/// The search goes on with the CPU's, for Python to tell whether that is a valid index.
LogicalResult SliceEmitter::emitConversion(Operation *op) {
  Value result = op->getResult(0);
  unsigned bits = result.getType().getIntOrFloatBitWidth();
  if (bits > 64)
    return StatementEmitter::emitOp(op);
  std::string real = nameOf(op->getOperand(0)), fits = freshName("fits");
  bool isSigned = isa<arith::FPToSIOp>(op);
  line() << llvm::formatv(isSigned ? "int {0} = {1} >= -0x1p{2} && {1} < 0x1p{2};\n"
                                   : "int {0} = {1} > -1 && {1} < 2 * 0x1p{2};\n",
                          fits, real, bits - 1);
  line() << "if (!" << fits << ")\n";
  line() << "  gpuopt_require(call, 0, \"each real that decides an address fits its integer\");\n";
  define(result, llvm::formatv("({0})({1} ? (unsigned long)({2}){3} : 1UL << {4})",
                               typeName(result.getType()), fits,
                               isSigned ? "long" : "unsigned long", real, bits - 1)
                     .str());
  return success();
}

LogicalResult SliceEmitter::emitOp(Operation *op) {
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<memref::AllocaOp, memref::GetGlobalOp>([&](auto memory) { return emit(memory); })
      .Case<arith::FPToSIOp, arith::FPToUIOp>([&](Operation *cast) { return emitConversion(cast); })
      .Case([&](memref::LoadOp load) {
        define(load, element(load.getMemRef(), load.getIndices()));
        return success();
      })
      .Case([&](memref::StoreOp store) {
        line() << element(store.getMemRef(), store.getIndices()) << " = "
               << nameOf(store.getValue()) << ";\n";
        return success();
      })
      .Default([&](Operation *other) { return StatementEmitter::emitOp(other); });
}
