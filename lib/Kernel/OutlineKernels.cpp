// Moves the body of each launch into a `gpu.func`, whose arguments are the host's values that it
// uses, and marks what is known of the pointers among them.

#include "Analysis/MemoryAccess.h"
#include "Memory/Watchers.h"

#include "gpuopt/Dialect/MatrixOps.h"
#include "gpuopt/Dialect/Origins.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace gpuopt {
#define GEN_PASS_DEF_OUTLINEKERNELS
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// Keeps a kernel's arguments well inside the 4 KiB that every chip allows.
constexpr size_t maxArguments = 256;

SetVector<Value> capturesOf(gpu::LaunchOp launch) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(launch.getBody(), captured);
  return captured;
}

/// Whether the kernel gets a host op's result more cheaply by repeating the op.
bool isCheap(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() || isa<memref::GetGlobalOp>(op))
    return true;
  if (isa<arith::AddIOp, arith::MulIOp>(op))
    return getConstantIntValue(op->getOperand(1)).has_value();
  // Seeing the extension lets the back end multiply 32 by 32 bits.
  return isa<arith::IndexCastOp>(op) && op->getResult(0).getType().isIndex();
}

bool isRepeatable(Operation *op) {
  return isCheap(op) || (isa<arith::ArithDialect>(op->getDialect()) && canSpeculate(op));
}

void sink(gpu::LaunchOp launch, function_ref<bool(Operation *)> shouldSink) {
  for (bool changed = true; changed;) {
    changed = false;
    for (Value value : capturesOf(launch)) {
      auto result = dyn_cast<OpResult>(value);
      if (!result || !shouldSink(result.getOwner()))
        continue;
      Operation *copy =
          OpBuilder::atBlockBegin(&launch.getBody().front()).clone(*result.getOwner());
      // All other launches may use the value too, so this does not go through its uses.
      Value own = copy->getResult(result.getResultNumber());
      launch.getBody().walk([&](Operation *op) { op->replaceUsesOfWith(value, own); });
      changed = true;
    }
  }
}

/// Leaves only values that can be kernel arguments.
LogicalResult prepareCaptures(gpu::LaunchOp launch) {
  sink(launch, isCheap);
  if (capturesOf(launch).size() > maxArguments)
    sink(launch, isRepeatable);
  for (Value value : capturesOf(launch)) {
    ImplicitLocOpBuilder builder(launch.getLoc(), launch);
    Type type = value.getType();
    if (type.isInteger(1)) {
      Value byte = arith::ExtUIOp::create(builder, builder.getI8Type(), value);
      builder.setInsertionPointToStart(&launch.getBody().front());
      replaceAllUsesInRegionWith(value, arith::TruncIOp::create(builder, type, byte),
                                 launch.getBody());
    } else if (!type.isIntOrIndexOrFloat() && !value.getDefiningOp<TensorMapOp>() &&
               type != MemRefType::get({ShapedType::kDynamic}, builder.getI8Type())) {
      return emitError(launch.getLoc(), "a kernel cannot use a host value of type ")
             << type << "; reach memory through a gpuopt.array";
    }
  }
  return success();
}

void removeTransformScript(ModuleOp module) {
  constexpr StringLiteral marker = "transform.with_named_sequence";
  for (Operation &op : llvm::make_early_inc_range(module.getOps()))
    if (op.getName().getDialectNamespace() == "transform" || op.hasAttr(marker))
      op.erase();
  module->removeAttr(marker);
}

/// Restates the launch's copies to constant memory in terms of the kernel's arguments.
void markConstants(gpu::LaunchOp launch, gpu::LaunchFuncOp call, gpu::GPUFuncOp kernel) {
  auto planned = launch->getAttrOfType<ArrayAttr>(attr::constants);
  if (!planned)
    return;
  Builder builder(launch);
  SmallVector<Attribute> copies;
  for (auto entry : planned.getAsRange<DenseI64ArrayAttr>()) {
    SmallVector<int64_t> copy(entry.asArrayRef());
    Value pointer = launch->getParentOfType<func::FuncOp>().getArgument(copy[0]);
    OperandRange arguments = call.getKernelOperands();
    copy[0] = llvm::find(arguments, pointer) - arguments.begin();
    if (copy[0] == std::ssize(arguments))
      continue;
    kernel.setArgAttr(copy[0], attr::constant,
                      builder.getDenseI64ArrayAttr(ArrayRef(copy).drop_front()));
    copies.push_back(builder.getDenseI64ArrayAttr(copy));
  }
  if (!copies.empty())
    call->setAttr(attr::constants, builder.getArrayAttr(copies));
}

/// What the C calls a pointer, for the simulator's reports. It may be null.
StringAttr nameOf(Value pointer) {
  ArgumentAttr source = originOf(pointer);
  return source ? source.getValue() : nullptr;
}

class Outliner {
public:
  explicit Outliner(gpu::GPUModuleOp kernels) : kernels(kernels) {}

  LogicalResult outline(gpu::LaunchOp launch) {
    gpu::KernelDim3 block = launch.getBlockSizeOperandValues();
    SmallVector<int32_t> blockSize;
    for (Value size : {block.x, block.y, block.z})
      blockSize.push_back(static_cast<int32_t>(
          std::clamp<int64_t>(getConstantIntValue(size).value_or(0), 0, INT32_MAX)));
    if (llvm::is_contained(blockSize, 0))
      return emitError(launch.getLoc(), "the sizes of a block must be positive constants");
    if (launch.getNumPrivateAttributions() != 0)
      return emitError(launch.getLoc(), "a register buffer must be a memref.alloca");
    if (failed(prepareCaptures(launch)))
      return failure();

    SmallVector<Value> arguments = capturesOf(launch).takeVector();
    gpu::GPUFuncOp kernel = createKernel(launch, arguments);
    kernel.setKnownBlockSize(blockSize);
    OpBuilder builder(launch);
    auto call = gpu::LaunchFuncOp::create(builder, launch.getLoc(), kernel,
                                          launch.getGridSizeOperandValues(), block,
                                          /*dynamicSharedMemorySize=*/nullptr, arguments);
    if (Attribute name = launch->getAttr(attr::kernel)) {
      kernel->setAttr(attr::kernel, name);
      call->setAttr(attr::kernel, name);
      auto bounds = launch->getParentOfType<func::FuncOp>()->getAttrOfType<DictionaryAttr>(
          attr::residentBlocksByKernel);
      if (Attribute blocks = bounds ? bounds.get(cast<StringAttr>(name)) : nullptr)
        kernel->setAttr(attr::residentBlocks, blocks);
    }
    logDecision(launch.getLoc(), "'{0}' takes {1} arguments", kernel.getName(), arguments.size());
    markConstants(launch, call, kernel);
    copyTables(kernel, launch);
    launch.erase();
    return success();
  }

private:
  std::string uniqueName(gpu::LaunchOp launch) {
    std::string stem = launch->getParentOfType<func::FuncOp>().getName().str();
    for (StringRef part : {attr::kernel, attr::specialized, attr::version})
      if (auto text = launch->getAttrOfType<StringAttr>(part))
        stem += "_" + text.str();
    std::ranges::replace_if(stem, [](char c) { return !llvm::isAlnum(c); }, '_');
    if (llvm::isDigit(stem[0]))
      stem.insert(0, "kernel_");
    std::string name = stem;
    for (unsigned number = 2;
         SymbolTable::lookupNearestSymbolFrom(launch, StringAttr::get(launch.getContext(), name)) ||
         !names.insert(name).second;
         ++number)
      name = stem + "_" + std::to_string(number);
    return name;
  }

  gpu::GPUFuncOp createKernel(gpu::LaunchOp launch, ArrayRef<Value> arguments) {
    auto builder = ImplicitLocOpBuilder::atBlockEnd(launch.getLoc(), kernels.getBody());
    auto kernel = gpu::GPUFuncOp::create(
        builder, uniqueName(launch), builder.getFunctionType(ValueRange(arguments).getTypes(), {}),
        ValueRange(launch.getWorkgroupAttributions()).getTypes());
    kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());

    Effects effects(launch);
    for (auto [number, argument] : llvm::enumerate(arguments)) {
      if (!isa<MemRefType>(argument.getType()))
        continue;
      if (StringAttr name = nameOf(argument))
        kernel.setArgAttr(number, attr::name, name);
      bool written = effects.written.contains(argument);
      if (!written)
        kernel.setArgAttr(number, LLVM::LLVMDialect::getReadonlyAttrName(), builder.getUnitAttr());
      // LLVM moves the accesses of a noalias pointer across barriers.
      if (!written || !effects.synchronizes)
        kernel.setArgAttr(number, LLVM::LLVMDialect::getNoAliasAttrName(), builder.getUnitAttr());
    }

    Block &body = kernel.getBody().front();
    Block &source = launch.getBody().front();
    builder.setInsertionPointToStart(&body);
    for (unsigned number = 0; number < 6; ++number) {
      Value id = source.getArgument(number);
      auto dimension = static_cast<gpu::Dimension>(number % 3);
      if (!id.use_empty())
        id.replaceAllUsesWith(number < 3 ? gpu::BlockIdOp::create(builder, dimension).getResult()
                                         : gpu::ThreadIdOp::create(builder, dimension));
    }
    IRMapping parameters;
    parameters.map(arguments, body.getArguments());
    launch.getBody().walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        if (Value parameter = parameters.lookupOrNull(operand.get()))
          operand.set(parameter);
    });
    for (auto [number, buffer] : llvm::enumerate(launch.getWorkgroupAttributions())) {
      BlockArgument attribution = kernel.getWorkgroupAttributions()[number];
      attribution.setLoc(buffer.getLoc());
      if (auto named = dyn_cast<NameLoc>(buffer.getLoc()))
        kernel.setWorkgroupAttributionAttr(number, attr::name, named.getName());
      Value(buffer).replaceAllUsesWith(attribution);
      kernel.setWorkgroupAttributionAttr(number, "llvm.align", builder.getI64IntegerAttr(16));
    }
    body.getOperations().splice(body.end(), source.getOperations(), source.begin(),
                                std::prev(source.end()));
    builder.setInsertionPointToEnd(&body);
    gpu::ReturnOp::create(builder);
    kernel.walk([](Operation *op) {
      for (StringRef note : {attr::element, attr::nonNegative, attr::vectorize})
        op->removeDiscardableAttr(note);
    });
    return kernel;
  }

  void copyTables(gpu::GPUFuncOp kernel, gpu::LaunchOp launch) {
    auto builder = OpBuilder::atBlockBegin(kernels.getBody());
    kernel.walk([&](memref::GetGlobalOp use) {
      if (names.insert(use.getName()).second)
        builder.clone(*SymbolTable::lookupNearestSymbolFrom(launch, use.getNameAttr()));
    });
  }

  gpu::GPUModuleOp kernels;
  llvm::StringSet<> names;
};

struct OutlineKernels : gpuopt::impl::OutlineKernelsBase<OutlineKernels> {
  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }

  LogicalResult run(ModuleOp module) {
    removeTransformScript(module);
    auto modules = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
    if (modules.empty())
      return emitError(module.getLoc(), "there is no target to make kernels for");
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(), UnitAttr::get(&getContext()));

    Outliner outliner(modules[0]);
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(module))
      if (failed(outliner.outline(launch)))
        return failure();
    for (auto function : module.getOps<func::FuncOp>())
      cleanUp(function);
    for (auto kernel : modules[0].getOps<gpu::GPUFuncOp>())
      cleanUp(kernel);
    for (auto function : module.getOps<func::FuncOp>())
      addWatchers(function, modules[0]);
    for (auto table : llvm::make_early_inc_range(module.getOps<memref::GlobalOp>()))
      if (SymbolTable::symbolKnownUseEmpty(table, module))
        table.erase();
    for (gpu::GPUModuleOp other : llvm::drop_begin(modules))
      for (Operation &op : *modules[0].getBody())
        other.getBody()->push_back(op.clone());
    return success();
  }
};

} // namespace
