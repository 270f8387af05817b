// Gives a function that was written in MLIR a C signature: each memref becomes a byte pointer with
// an array over it, and its dynamic sizes become further arguments.

#include "Cleanup.h"
#include "Normalize.h"
#include "gpuopt/C/Signature.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace gpuopt::raising {

namespace {
/// An argument of the adapted function.
struct Parameter {
  std::string name;
  c::ScalarType type;
  bool isPointer = false;
  bool isResult = false;
};
} // namespace

static MemRefType pointerType(Builder &builder) {
  return MemRefType::get({ShapedType::kDynamic}, builder.getI8Type());
}

/// Makes `argument` a byte pointer with an array over it. Dynamic sizes become further arguments.
static void viewAsArray(ImplicitLocOpBuilder &b, BlockArgument argument, const Parameter &pointer,
                        SmallVectorImpl<Parameter> &lengths) {
  auto type = cast<MemRefType>(argument.getType());
  SmallVector<Value> sizes;
  for (auto [dim, size] : llvm::enumerate(type.getShape())) {
    if (ShapedType::isStatic(size)) {
      sizes.push_back(arith::ConstantIndexOp::create(b, size));
      continue;
    }
    lengths.push_back(
        {llvm::formatv("{0}_size{1}", pointer.name, dim), c::scalarFor(b.getI64Type())});
    Value length = argument.getOwner()->addArgument(b.getI64Type(), argument.getLoc());
    sizes.push_back(castIndex(b, length, b.getIndexType()));
  }
  SmallVector<Value> strides(sizes.size());
  Value stride = arith::ConstantIndexOp::create(b, pointer.type.row().bytes);
  for (size_t dim : llvm::reverse(llvm::seq(sizes.size())))
    strides[dim] = std::exchange(stride, b.createOrFold<arith::MulIOp>(sizes[dim], stride));

  argument.setType(pointerType(b));
  SmallVector<int64_t> shape(sizes.size(), ShapedType::kDynamic);
  auto array = ArrayOp::create(b, MemRefType::get(shape, type.getElementType()), pointer.name,
                               argument, arith::ConstantIndexOp::create(b, 0), sizes, strides,
                               !sizes.empty(), nullptr, nullptr, nullptr);
  argument.replaceAllUsesExcept(array, array);
  for (Operation *user : llvm::make_early_inc_range(array->getUsers())) {
    auto query = dyn_cast<memref::DimOp>(user);
    if (std::optional<uint64_t> dim = query ? query.getConstantIndex() : std::nullopt;
        dim && *dim < sizes.size()) {
      query.replaceAllUsesWith(sizes[*dim]);
      query.erase();
    }
  }
}

static void describe(func::FuncOp function, ArrayRef<Parameter> parameters) {
  Builder b(function.getContext());
  Type result;
  SmallVector<c::VariableAttr> declared;
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), {}));
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  for (auto [at, parameter] : llvm::enumerate(parameters)) {
    StringAttr name = b.getStringAttr(parameter.name);
    function.setArgAttr(at, attr::argument,
                        ArgumentAttr::get(b.getContext(), name,
                                          parameter.isPointer ? parameter.type.row().bytes : 0,
                                          parameter.isResult));
    Type type = parameter.type;
    if (parameter.isResult)
      result = type;
    else
      declared.push_back(c::VariableAttr::get(
          parameter.name, parameter.isPointer ? c::PointerType::get(b.getContext(), type) : type));
  }
  c::setSignature(function, c::SignatureAttr::get(b.getContext(), declared, result));
}

LogicalResult adaptSignature(func::FuncOp function) {
  Block &body = function.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &body);
  SmallVector<Parameter> parameters;
  SmallVector<Parameter> lengths;
  for (unsigned at : llvm::seq(body.getNumArguments())) {
    BlockArgument argument = body.getArgument(at);
    auto memory = dyn_cast<MemRefType>(argument.getType());
    auto views = llvm::make_filter_range(argument.getUsers(), llvm::IsaPred<ArrayOp>);
    if (!views.empty())
      memory = cast<ArrayOp>(*views.begin()).getType();
    c::ScalarType type = c::scalarFor(memory ? memory.getElementType() : argument.getType());
    if (!type || (memory && (!memory.getLayout().isIdentity() || memory.getMemorySpace())))
      return emitError(argument.getLoc(), "an argument of type ")
             << argument.getType()
             << " has no C type; use a number, or a memref of numbers with the identity layout";
    auto name = function.getArgAttrOfType<StringAttr>(at, attr::name);
    parameters.push_back({name ? name.str() : "arg" + std::to_string(at), type, !!memory});
    if (memory && views.empty()) {
      viewAsArray(b, argument, parameters.back(), lengths);
    } else if (argument.getType().isIndex()) {
      argument.setType(b.getI64Type());
      Value index = castIndex(b, argument, b.getIndexType());
      argument.replaceAllUsesExcept(index, index.getDefiningOp());
    }
  }

  Operation *exit = body.getTerminator();
  if (exit->getNumOperands() != 0) {
    Value value = exit->getOperand(0);
    c::ScalarType type = c::scalarFor(value.getType());
    if (!type || exit->getNumOperands() > 1)
      return exit->emitError("a function can return one number; store other results in memrefs");
    BlockArgument slot = body.addArgument(MemRefType::get({}, value.getType()), exit->getLoc());
    OpBuilder last(exit);
    memref::StoreOp::create(last, exit->getLoc(), value, slot);
    exit->setOperands({});
    Parameter result{"result", type, true, true};
    b.setInsertionPointToStart(&body);
    viewAsArray(b, slot, result, lengths);
    lengths.push_back(result);
  }
  llvm::append_range(parameters, lengths);
  describe(function, parameters);
  return success();
}

} // namespace gpuopt::raising
