// Turns a global read that only goes into an awaited shared buffer into an asynchronous copy.

#include "Launch.h"

#include "gpuopt/Support/Log.h"
#include "mlir/IR/Iterators.h"

namespace gpuopt {
#define GEN_PASS_DEF_STARTCOPIES
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// Bytes of global memory that a value was read from.
struct Origin {
  ReadOp read;
  int64_t offset;
};

std::optional<Origin> originOf(Value value) {
  int64_t offset = 0;
  if (auto extract = value.getDefiningOp<vector::ExtractOp>();
      extract && !extract.hasDynamicPosition()) {
    offset = extract.getStaticPosition().front() * byteSize(value.getType());
    value = extract.getSource();
  }
  auto read = value.getDefiningOp<ReadOp>();
  if (!read || read.getMemory().getType().getMemorySpace())
    return std::nullopt;
  return Origin{read, offset};
}

bool isCopyable(Value value) {
  return llvm::is_contained({4, 8, 16}, byteSize(value.getType())) && originOf(value);
}

Value plus(ImplicitLocOpBuilder &builder, Value offset, int64_t bytes) {
  return builder.createOrFold<arith::AddIOp>(offset,
                                             arith::ConstantIndexOp::create(builder, bytes));
}

/// Replaces a write of what was just read by copies. Only one side may have become wide.
void startCopy(WriteOp write) {
  SmallVector<Value> parts = {write.getValue()};
  if (auto gathered = write.getValue().getDefiningOp<vector::FromElementsOp>())
    parts = gathered.getElements();
  if (!llvm::all_of(parts, isCopyable))
    return;
  SmallVector<Origin> origins;
  for (Value part : parts)
    if (std::optional<Origin> origin = originOf(part))
      origins.push_back(*origin);
  int64_t bytes = byteSize(parts.front().getType());
  int64_t total = bytes * std::ssize(parts);
  bool isOnePiece = llvm::all_of(llvm::enumerate(origins), [&](auto entry) {
    return entry.value().read == origins.front().read &&
           entry.value().offset == static_cast<int64_t>(entry.index()) * bytes;
  });
  if (isOnePiece) {
    origins.resize(1);
    bytes = total;
  }
  if (static_cast<int64_t>(std::min(write.getAlign(), origins.front().read.getAlign())) < bytes)
    return;

  assert(bytes * std::ssize(origins) == total && "the copies cover the write");
  logDecision(write.getLoc(), "this write becomes {0} copies of {1} bytes", origins.size(), bytes);
  ImplicitLocOpBuilder builder(write.getLoc(), write);
  for (auto [at, origin] : llvm::enumerate(origins))
    CopyOp::create(builder, bytes, origin.read.getMemory(),
                   plus(builder, origin.read.getOffset(), origin.offset), write.getMemory(),
                   plus(builder, write.getOffset(), static_cast<int64_t>(at) * bytes));
  write.erase();
}

struct StartCopies : gpuopt::impl::StartCopiesBase<StartCopies> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    SmallVector<AwaitOp> awaits = collect<AwaitOp>(module);
    if (awaits.empty())
      return;
    auto target = module->getAttrOfType<TargetAttr>(attr::target);
    if (target && !target.getAsyncCopies()) {
      auto *asked =
          llvm::find_if(awaits, [](AwaitOp await) { return !await->hasAttr(attr::unasked); });
      if (asked != awaits.end())
        emitRemark(asked->getLoc())
            << target.getName().getValue() << " has no asynchronous copies, so this pipeline fills "
            << "its buffers with ordinary loads and stores";
      for (AwaitOp await : awaits)
        await.erase();
      return;
    }

    DenseSet<Value> awaited;
    for (AwaitOp await : awaits) {
      awaited.insert_range(await.getBuffers());
      await.getBuffersMutable().clear();
    }
    for (WriteOp write : collect<WriteOp>(module))
      if (auto view = write.getMemory().getDefiningOp<memref::CastOp>();
          view && awaited.contains(view.getSource()))
        startCopy(write);
    module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isOpTriviallyDead(op))
        op->erase();
    });
  }
};

} // namespace
