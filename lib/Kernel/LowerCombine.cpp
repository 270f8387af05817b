// Reductions across the threads of a block: butterfly shuffles as far as whole warps hold a group,
// and then a tree in shared memory. Neighbouring reductions share their barriers.

#include "Launch.h"

#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Support/Log.h"

namespace gpuopt {
#define GEN_PASS_DEF_LOWERCOMBINE
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// The most values that one thread combines between two barriers.
constexpr int64_t radix = 32;
/// Neighbouring ops share barriers for as long as their values fit in this much shared memory.
constexpr int64_t maxBatchBytes = 8192;
/// Unrolled, more reads of partial results in one kernel would take LLVM minutes.
constexpr int64_t maxUnrolledReads = 1024;

/// Converts between a scalar and an integer that is at least as wide, keeping the bits.
Value reinterpret(ImplicitLocOpBuilder &builder, Value value, Type type) {
  Type source = value.getType();
  if (source == type)
    return value;
  if (source.isIndex() || type.isIndex())
    return arith::IndexCastOp::create(builder, type, value);
  unsigned from = source.getIntOrFloatBitWidth();
  unsigned to = type.getIntOrFloatBitWidth();
  value = builder.createOrFold<arith::BitcastOp>(builder.getIntegerType(from), value);
  if (from < to)
    value = arith::ExtUIOp::create(builder, builder.getIntegerType(to), value);
  else if (from > to)
    value = arith::TruncIOp::create(builder, builder.getIntegerType(to), value);
  return builder.createOrFold<arith::BitcastOp>(type, value);
}

/// Lowers the ops of a run of combines that have the same groups. The low part of the digit, as far
/// as whole warps hold it, is combined by shuffles, and the rest through shared memory.
class Batch {
public:
  Batch(gpu::GPUFuncOp kernel, CombineOp first, int64_t warpSize, int64_t valuesInKernel)
      : builder(first.getLoc(), first), valuesInKernel(valuesInKernel),
        block(*kernel.getKnownBlockSize()), threads(int64_t{block[0]} * block[1] * block[2]),
        stride(first.getStride()), size(first.getSize()),
        lanes(threads < warpSize && llvm::isPowerOf2_64(threads) ? threads : warpSize) {
    while (threads % lanes == 0 && size % (2 * inWarp) == 0 && lanes % (2 * inWarp * stride) == 0)
      inWarp *= 2;
    assert(size % inWarp == 0);
    logDecision(first.getLoc(), "of a group of {0} threads, {1} combine by shuffles", size, inWarp);
    for (Operation *op = first; isa<CombineOp>(op); op = op->getNextNode()) {
      if (!accepts(cast<CombineOp>(op)))
        continue;
      ops.push_back(cast<CombineOp>(op));
      for (Value value : op->getOperands()) {
        values.push_back(value);
        places.push_back(sharedBytes);
        if (inWarp < size)
          sharedBytes += llvm::alignTo(threads / inWarp * byteSize(value.getType()), 16);
      }
    }
  }

  int64_t getSharedBytes() const { return sharedBytes; }

  void lower(Value shared) {
    for (int64_t distance = inWarp / 2; distance > 0; distance /= 2)
      values = combine(values,
                       [&](size_t member) { return shuffle(values[member], distance * stride); });
    for (int64_t step = inWarp; step < size; step *= radix)
      combineInShared(shared, step);
    for (ArrayRef<Value> rest = values; CombineOp op : ops) {
      op.replaceAllUsesWith(rest.take_front(op.getNumResults()));
      rest = rest.drop_front(op.getNumResults());
      op.erase();
    }
  }

private:
  bool accepts(CombineOp next) const {
    return std::cmp_equal(next.getStride(), stride) && std::cmp_equal(next.getSize(), size) &&
           sharedBytes < maxBatchBytes &&
           llvm::none_of(next.getValues(), [](Value v) { return v.getDefiningOp<CombineOp>(); });
  }

  /// Inlines each op's combiner on its part of `own`, and on another thread's values.
  SmallVector<Value> combine(ValueRange own, function_ref<Value(size_t)> fetch) {
    SmallVector<Value> combined;
    for (CombineOp op : ops) {
      IRMapping mapping;
      Block *body = op.getBody();
      for (unsigned at : llvm::seq(op.getNumResults())) {
        mapping.map(body->getArgument(at), own[combined.size() + at]);
        mapping.map(body->getArgument(op.getNumResults() + at), fetch(combined.size() + at));
      }
      for (Operation &step : body->without_terminator())
        builder.clone(step, mapping);
      for (Value result : body->getTerminator()->getOperands())
        combined.push_back(mapping.lookup(result));
    }
    return combined;
  }

  Value constant(int64_t value) { return arith::ConstantIntOp::create(builder, value, 32); }

  template <typename OpT>
  Value binary(Value lhs, int64_t rhs) {
    return builder.createOrFold<OpT>(lhs, constant(rhs));
  }

  Value shuffle(Value value, int64_t distance) {
    Type type = value.getType();
    Type word = builder.getI32Type();
    if (byteSize(type) <= 4) {
      auto moved = gpu::ShuffleOp::create(builder, reinterpret(builder, value, word),
                                          static_cast<int32_t>(distance),
                                          static_cast<int32_t>(lanes), gpu::ShuffleMode::XOR);
      return reinterpret(builder, moved.getShuffleResult(), type);
    }
    Value bits = reinterpret(builder, value, builder.getI64Type());
    Value half = arith::ConstantIntOp::create(builder, 32, 64);
    auto move = [&](Value part) {
      return reinterpret(builder, shuffle(reinterpret(builder, part, word), distance),
                         bits.getType());
    };
    Value low = move(bits);
    Value high = move(arith::ShRUIOp::create(builder, bits, half));
    high = arith::ShLIOp::create(builder, high, half);
    return reinterpret(builder, arith::OrIOp::create(builder, low, high), type);
  }

  Value threadNumber() {
    Value number = constant(0);
    for (unsigned dim : {2, 1, 0}) {
      if (block[dim] == 1)
        continue;
      Value id = gpu::ThreadIdOp::create(builder, static_cast<gpu::Dimension>(dim));
      number = binary<arith::MulIOp>(number, block[dim]);
      number = builder.createOrFold<arith::AddIOp>(number,
                                                   reinterpret(builder, id, builder.getI32Type()));
    }
    return number;
  }

  Value offsetOf(Value slot, size_t member) {
    Value offset = binary<arith::MulIOp>(slot, byteSize(values[member].getType()));
    return reinterpret(builder, binary<arith::AddIOp>(offset, places[member]),
                       builder.getIndexType());
  }

  Type storedType(Value value) {
    return value.getType().isInteger(1) ? builder.getI8Type() : value.getType();
  }

  /// The threads whose digit is a multiple of `step` hold partial results. Afterwards those whose
  /// digit is a multiple of `step * radix` do.
  void combineInShared(Value shared, int64_t step) {
    Value number = threadNumber();
    Value digit = binary<arith::RemUIOp>(binary<arith::DivUIOp>(number, stride), size);
    auto isMultipleOf = [&](int64_t factor) -> Value {
      Value rest = binary<arith::RemUIOp>(digit, factor);
      return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, rest, constant(0));
    };
    Value slot = binary<arith::MulIOp>(binary<arith::DivUIOp>(number, stride * inWarp), stride);
    slot = arith::AddIOp::create(builder, slot, binary<arith::RemUIOp>(number, stride));

    auto holds = scf::IfOp::create(builder, isMultipleOf(step));
    builder.setInsertionPoint(holds.thenYield());
    for (auto [member, value] : llvm::enumerate(values)) {
      Value stored = reinterpret(builder, value, storedType(value));
      WriteOp::create(builder, stored, shared, offsetOf(slot, member), byteSize(value.getType()));
    }
    builder.setInsertionPointAfter(holds);
    gpu::BarrierOp::create(builder);

    Value count = countPartners(number, digit, step);
    auto gathers = scf::IfOp::create(builder, ValueRange(values).getTypes(),
                                     isMultipleOf(step * radix), /*withElseRegion=*/true);
    builder.setInsertionPointToStart(gathers.elseBlock());
    scf::YieldOp::create(builder, values);
    builder.setInsertionPointToStart(gathers.thenBlock());
    Value one = constant(1);
    auto loop = scf::ForOp::create(builder, one, count, one, values);
    if (valuesInKernel * std::min(radix, size / step) > maxUnrolledReads)
      keepRolled(loop);
    scf::YieldOp::create(builder, loop.getResults());
    builder.setInsertionPointToStart(loop.getBody());
    Value other = arith::AddIOp::create(
        builder, slot, binary<arith::MulIOp>(loop.getInductionVar(), step / inWarp * stride));
    auto read = [&](size_t member) {
      Type type = values[member].getType();
      Value stored = ReadOp::create(builder, storedType(values[member]), shared,
                                    offsetOf(other, member), byteSize(type));
      return reinterpret(builder, stored, type);
    };
    scf::YieldOp::create(builder, combine(loop.getRegionIterArgs(), read));
    values = gathers.getResults();

    // The next use of the buffer may be this op in the next iteration.
    builder.setInsertionPointAfter(gathers);
    gpu::BarrierOp::create(builder);
  }

  /// How many partial results a gathering thread combines, its own included.
  Value countPartners(Value number, Value digit, int64_t step) {
    Value count = constant(std::min(radix, llvm::divideCeilSigned(size, step)));
    auto limit = [&](Value position, int64_t end, int64_t distance) {
      Value left = arith::SubIOp::create(builder, constant(end + distance - 1), position);
      count = arith::MinSIOp::create(builder, count, binary<arith::DivUIOp>(left, distance));
    };
    if (size > step * radix && size % (step * radix) != 0)
      limit(digit, size, step);
    if (threads % (stride * size) != 0)
      limit(number, threads, step * stride);
    return count;
  }

  ImplicitLocOpBuilder builder;
  int64_t valuesInKernel;
  ArrayRef<int32_t> block;
  int64_t threads;
  int64_t stride;
  int64_t size;
  int64_t lanes;
  int64_t inWarp = 1;
  int64_t sharedBytes = 0;
  SmallVector<CombineOp> ops;
  SmallVector<Value> values;
  SmallVector<int64_t> places;
};

/// Brings independent ops together, where only arithmetic lies between them.
void gather(CombineOp op) {
  Operation *previous = op->getPrevNode();
  SmallVector<Operation *> slice = {op};
  SmallPtrSet<Operation *, 8> needed;
  for (Value value : op.getValues())
    needed.insert(value.getDefiningOp());
  for (; previous && canSpeculate(previous); previous = previous->getPrevNode()) {
    if (!needed.contains(previous))
      continue;
    slice.push_back(previous);
    for (Value operand : previous->getOperands())
      needed.insert(operand.getDefiningOp());
  }
  if (!isa_and_present<CombineOp>(previous))
    return;
  Operation *first = previous;
  for (Operation *member = previous; isa_and_present<CombineOp>(member);
       member = member->getPrevNode()) {
    if (needed.contains(member) && slice.size() > 1)
      return;
    first = member;
  }
  for (Operation *input : llvm::reverse(llvm::drop_begin(slice)))
    input->moveBefore(first);
  op->moveAfter(previous);
}

void lowerKernel(gpu::GPUFuncOp kernel, int64_t warpSize) {
  SmallVector<CombineOp> ops = collect<CombineOp>(kernel);
  if (ops.empty())
    return;
  llvm::for_each(ops, gather);
  int64_t valueCount = 0;
  for (CombineOp op : ops)
    valueCount += op.getNumResults();

  auto builder = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.getBody().front());
  auto bytes = [&](int64_t size) {
    return MemRefType::get({size}, builder.getI8Type(), AffineMap(),
                           builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  };
  BlockArgument buffer;
  Value shared;
  int64_t most = 0;
  for (; !ops.empty(); ops = collect<CombineOp>(kernel)) {
    Batch batch(kernel, ops.front(), warpSize, valueCount);
    most = std::max(most, batch.getSharedBytes());
    if (most > 0 && !buffer) {
      buffer = kernel.addWorkgroupAttribution(bytes(most), kernel.getLoc());
      kernel.setWorkgroupAttributionAttr(kernel.getNumWorkgroupAttributions() - 1, "llvm.align",
                                         builder.getI64IntegerAttr(16));
      builder.setInsertionPointToStart(&kernel.getBody().front());
      shared = memref::CastOp::create(builder, bytes(ShapedType::kDynamic), buffer);
    }
    batch.lower(shared);
  }
  if (buffer)
    buffer.setType(bytes(most));
  cleanUp(kernel);
}

struct LowerCombine : gpuopt::impl::LowerCombineBase<LowerCombine> {
  void runOnOperation() override {
    auto target = getOperation()->getAttrOfType<TargetAttr>(attr::target);
    for (auto kernel : getOperation().getOps<gpu::GPUFuncOp>())
      if (target && kernel.getKnownBlockSize())
        lowerKernel(kernel, target.getWarpSize());
  }
};

} // namespace
