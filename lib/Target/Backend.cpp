#include "Backend.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace gpuopt::target {

std::unique_ptr<Backend> Backend::create(gpu::GPUModuleOp module) {
  auto target = module->getAttrOfType<TargetAttr>(attr::target);
  if (!target) {
    emitError(module.getLoc()) << "this gpu.module needs a " << attr::target << " attribute";
    return nullptr;
  }
  switch (target.getVendor()) {
  case Vendor::nvidia:
    return createNVVMBackend(target);
  case Vendor::amd:
    return createROCDLBackend(target);
  case Vendor::simulator:
    return createSimBackend(target);
  }
  llvm_unreachable("unknown vendor");
}

void Backend::emitCopy(Builder &b, Value source, const Access &destination) {
  Type type = VectorType::get(destination.bytes / 4, b.getI32Type());
  Value value = LLVM::LoadOp::create(b, type, source, destination.align);
  LLVM::StoreOp::create(b, value, emitAddress(b, destination), destination.align);
}

int64_t getPaddedBytes(Value sharedBuffer) {
  int64_t bytes = cast<MemRefType>(sharedBuffer.getType()).getNumElements();
  return llvm::divideCeilSigned(bytes, sharedAlignment) * sharedAlignment;
}

Type getLLVMType(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.clone(getLLVMType(vector.getElementType()));
  return type.isIndex() ? IntegerType::get(type.getContext(), 64) : type;
}

Value castIndex(Builder &b, Value value, Type type) {
  return value.getType() == type ? value : b.createOrFold<arith::IndexCastOp>(type, value);
}

Value createInteger(Builder &b, unsigned bits, int64_t value) {
  return arith::ConstantIntOp::create(b, value, bits);
}

Value callIntrinsic(Builder &b, StringRef name, Type result, ValueRange arguments) {
  return LLVM::CallIntrinsicOp::create(b, result, b.getStringAttr(name), arguments).getResults();
}

Value callFunction(Builder &b, StringRef name, Type result, ValueRange arguments) {
  auto module = b.getBlock()->getParentOp()->getParentOfType<gpu::GPUModuleOp>();
  auto callee = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    auto type =
        LLVM::LLVMFunctionType::get(result ? result : LLVM::LLVMVoidType::get(b.getContext()),
                                    llvm::to_vector(arguments.getTypes()));
    auto top = OpBuilder::atBlockBegin(module.getBody());
    callee = LLVM::LLVMFuncOp::create(top, b.getUnknownLoc(), name, type);
  }
  return LLVM::CallOp::create(b, callee, arguments).getResult();
}

Value createLocal(Builder &b, Type type, LLVM::LLVMPointerType pointer, unsigned alignment) {
  Region *body = b.getBlock()->getParent();
  while (!isa<FunctionOpInterface>(body->getParentOp()))
    body = body->getParentRegion();
  auto entry = Builder::atBlockBegin(b.getLoc(), &body->front());
  return LLVM::AllocaOp::create(entry, pointer, type, createInteger(entry, 32, 1), alignment);
}

} // namespace gpuopt::target
