// Turns subscripts of arrays and shared buffers into byte offsets. An offset is built as a
// polynomial, so that unrolled accesses share a base and differ by constants.

#include "Analysis/IndexAlgebra.h"
#include "Analysis/MemoryAccess.h"
#include "gpuopt/Support/Log.h"

namespace gpuopt {
#define GEN_PASS_DEF_FLATTENACCESSES
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// Where the elements of an array or a shared buffer lie.
struct Layout {
  Value memory;
  Polynomial offset;
  SmallVector<Polynomial> strides;
  int64_t number;
  int64_t field = -1;
  /// Set if the elements are aligned to less than their size.
  IntegerAttr alignment = nullptr;
};

class Flattener {
public:
  explicit Flattener(gpu::LaunchOp launch) : launch(launch), algebra(launch) {}

  LogicalResult run() {
    for (BlockArgument buffer : launch.getWorkgroupAttributions())
      flattenBuffer(buffer);
    SmallVector<Operation *> replaced;
    WalkResult result = launch.walk([&](Operation *op) {
      FailureOr<bool> done = false;
      if (auto load = dyn_cast<memref::LoadOp>(op))
        done = flatten(op, load.getMemRef(), load.getIndices(), load.getType());
      else if (auto store = dyn_cast<memref::StoreOp>(op))
        done = flatten(op, store.getMemRef(), store.getIndices(), store.getValue().getType());
      else if (auto update = dyn_cast<UpdateOp>(op))
        done = flatten(op, update.getArray(), update.getIndices(),
                       (update.getOld() ? update.getOld() : update.getValue()).getType());
      if (failed(done))
        return WalkResult::interrupt();
      if (*done)
        replaced.push_back(op);
      return WalkResult::advance();
    });
    for (Operation *op : replaced)
      op->erase();
    return failure(result.wasInterrupted());
  }

private:
  void flattenBuffer(BlockArgument buffer) {
    auto type = cast<MemRefType>(buffer.getType());
    int64_t elementBytes = byteSize(type.getElementType());
    auto [strides, offset] = type.getStridesAndOffset();
    Layout layout{{}, Polynomial(offset * elementBytes), {}, layouts.size()};
    int64_t last = offset;
    for (auto [size, stride] : llvm::zip(type.getShape(), strides)) {
      layout.strides.push_back(Polynomial(stride * elementBytes));
      last += std::max<int64_t>(size - 1, 0) * stride;
    }
    auto builder = OpBuilder::atBlockBegin(buffer.getOwner());
    auto bytes = [&](int64_t size) {
      return MemRefType::get({size}, builder.getI8Type(), AffineMap(), type.getMemorySpace());
    };
    buffer.setType(bytes((last + 1) * elementBytes));
    logDecision(buffer.getLoc(), "a shared {0} takes {1} bytes", type, (last + 1) * elementBytes);
    layout.memory =
        memref::CastOp::create(builder, buffer.getLoc(), bytes(ShapedType::kDynamic), buffer);
    layouts[buffer] = layout;
  }

  /// Returns null for registers and tables.
  const Layout *layoutOf(Value memref) {
    if (auto array = memref.getDefiningOp<ArrayOp>(); array && !layouts.contains(memref)) {
      auto [base, constant] = splitConstant(array.getOffset());
      Layout layout{array.getBase(), Polynomial(constant), {}, layouts.size()};
      if (base)
        layout.offset = layout.offset.plus(algebra.of(base));
      for (Value stride : array.getStrides())
        layout.strides.push_back(algebra.of(stride));
      if (array.getField())
        layout.field = static_cast<int64_t>(*array.getField());
      layout.alignment = array->getAttrOfType<IntegerAttr>(attr::align);
      layouts[memref] = layout;
    }
    auto found = layouts.find(memref);
    return found == layouts.end() ? nullptr : &found->second;
  }

  /// Returns whether `op` has been replaced.
  FailureOr<bool> flatten(Operation *op, Value memref, ValueRange indices, Type type) {
    const Layout *layout = layoutOf(memref);
    if (!layout)
      return false;
    auto complex = dyn_cast<ComplexType>(type);
    if (auto update = dyn_cast<UpdateOp>(op); update && complex && !update.getUpdate().isSum())
      return emitError(op->getLoc(), "complex numbers cannot be multiplied atomically; "
                                     "use reduce with combine=\"tree\"");

    if (isa<UpdateOp>(op) && layout->alignment)
      return emitError(op->getLoc(), "an element that may be misaligned cannot be updated "
                                     "atomically; remove the packing, or keep this loop in order");

    assert(indices.size() == layout->strides.size());
    Polynomial offset = layout->offset;
    SmallVector<int64_t> element = {layout->number, layout->field};
    for (auto [index, stride] : llvm::zip(indices, layout->strides)) {
      Polynomial subscript = algebra.of(index);
      offset = offset.plus(algebra.multiply(subscript, stride));
      auto varying = subscripts.try_emplace(subscript.withoutConstant(), subscripts.size()).first;
      element.append({varying->second, subscript.constantTerm()});
    }

    algebra.emitter.setUser(op);
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Type scalar = complex ? complex.getElementType() : type;
    SmallVector<Value, 2> parts;
    for (int64_t part = 0; part < (complex ? 2 : 1); ++part) {
      Value address = algebra.emit(offset.plus(Polynomial(part * byteSize(scalar))));
      Value value = isa<memref::LoadOp>(op) ? nullptr : op->getOperand(0);
      if (value && complex)
        value = part == 0 ? builder.createOrFold<complex::ReOp>(value)
                          : builder.createOrFold<complex::ImOp>(value);
      Operation *access = createAccess(builder, op, *layout, address, scalar, value);
      access->setAttr(attr::element, builder.getDenseI64ArrayAttr(element));
      if (Attribute mark = op->getAttr(attr::vectorize))
        access->setAttr(attr::vectorize, mark);
      llvm::append_range(parts, access->getResults());
    }
    if (parts.empty())
      return true;
    Value result =
        complex ? complex::CreateOp::create(builder, type, parts[0], parts[1]) : parts[0];
    if (type.isInteger(1))
      result = arith::TruncIOp::create(builder, type, result);
    op->getResult(0).replaceAllUsesWith(result);
    return true;
  }

  static Operation *createAccess(ImplicitLocOpBuilder &builder, Operation *original,
                                 const Layout &layout, Value offset, Type type, Value value) {
    if (type.isInteger(1)) {
      type = builder.getI8Type();
      value = value ? arith::ExtUIOp::create(builder, type, value) : value;
    }
    Value memory = layout.memory;
    int64_t alignment = layout.alignment ? layout.alignment.getInt() : byteSize(type);
    if (auto update = dyn_cast<UpdateOp>(original))
      return AtomicOp::create(builder, update.getOld() ? type : Type(), update.getUpdate(), value,
                              memory, offset);
    if (value)
      return WriteOp::create(builder, value, memory, offset, alignment);
    return ReadOp::create(builder, type, memory, offset, alignment);
  }

  gpu::LaunchOp launch;
  IndexAlgebra algebra;
  DenseMap<Value, Layout> layouts;
  std::map<Polynomial, int64_t> subscripts;
};

struct FlattenAccesses : gpuopt::impl::FlattenAccessesBase<FlattenAccesses> {
  void runOnOperation() override {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation()))
      if (failed(Flattener(launch).run()))
        return signalPassFailure();
    cleanUp(getOperation(), Branches::keep);
  }
};

} // namespace
