// Lowers what a thread knows of its place in the grid, and how it meets other threads.
#include "KernelLowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace gpuopt::target {
namespace {

class ThreadLowering {
public:
  ThreadLowering(Backend &backend, gpu::GPUFuncOp kernel)
      : backend(backend), block(*kernel.getKnownBlockSize()),
        warpSize(backend.getTarget().getWarpSize()), b(kernel.getLoc(), kernel.getContext()) {}

  void lower(Operation *op) {
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    auto dimension = [](auto id) { return static_cast<unsigned>(id.getDimension()); };
    auto replaceIndex = [&](Value value) {
      replace(op, arith::IndexCastUIOp::create(b, b.getIndexType(), value).getResult());
    };
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](gpu::ThreadIdOp id) { replaceIndex(getThreadId(dimension(id))); })
        .Case([&](gpu::BlockDimOp id) { replaceIndex(constant(block[dimension(id)])); })
        .Case([&](gpu::BlockIdOp id) {
          replaceIndex(backend.emitId(b, Id::block, dimension(id), nullptr));
        })
        .Case([&](gpu::GridDimOp id) {
          replaceIndex(backend.emitId(b, Id::gridSize, dimension(id), nullptr));
        })
        .Case([&](gpu::LaneIdOp) { replaceIndex(getLane(getThreadNumber())); })
        .Case([&](gpu::SubgroupSizeOp) { replaceIndex(constant(warpSize)); })
        .Case([&](gpu::ShuffleOp shuffle) { lowerShuffle(shuffle); })
        .Case([&](gpu::BarrierOp) {
          backend.emitBarrier(b);
          op->erase();
        })
        .Case([&](gpu::ReturnOp) {
          LLVM::ReturnOp::create(b, ValueRange());
          op->erase();
        });
  }

private:
  static void replace(Operation *op, ValueRange values) {
    op->replaceAllUsesWith(values);
    op->erase();
  }

  Value constant(int64_t value) { return createInteger(b, 32, value); }

  Value getThreadId(unsigned dimension) {
    if (block[dimension] == 1)
      return constant(0);
    return backend.emitId(b, Id::thread, dimension,
                          LLVM::ConstantRangeAttr::get(b.getContext(), 32, 0, block[dimension]));
  }

  /// Warps are cut from the threads in this order, with x fastest.
  Value getThreadNumber() {
    Value number = getThreadId(2);
    for (unsigned dimension : {1, 0}) {
      number = b.createOrFold<arith::MulIOp>(number, constant(block[dimension]));
      number = b.createOrFold<arith::AddIOp>(number, getThreadId(dimension));
    }
    return number;
  }

  Value getLane(Value number) { return arith::AndIOp::create(b, number, constant(warpSize - 1)); }

  Value getSourceLane(gpu::ShuffleOp op, Value lane) {
    switch (op.getMode()) {
    case gpu::ShuffleMode::XOR:
      return arith::XOrIOp::create(b, lane, op.getOffset());
    case gpu::ShuffleMode::DOWN:
      return arith::AddIOp::create(b, lane, op.getOffset());
    case gpu::ShuffleMode::UP:
      return arith::SubIOp::create(b, lane, op.getOffset());
    case gpu::ShuffleMode::IDX:
      return op.getOffset();
    }
    llvm_unreachable("unknown shuffle mode");
  }

  void lowerShuffle(gpu::ShuffleOp op) {
    Value number = getThreadNumber();
    Value lane = getLane(number);
    Value activeLanes = op.getWidth();
    int64_t threads = int64_t{block[0]} * block[1] * block[2];
    if (threads % warpSize != 0) {
      Value firstOfWarp = arith::SubIOp::create(b, number, lane);
      activeLanes = arith::MinUIOp::create(
          b, activeLanes, arith::SubIOp::create(b, constant(threads), firstOfWarp));
    }
    Shuffle shuffle{op.getMode(), op.getOffset(), op.getWidth(), getSourceLane(op, lane),
                    activeLanes};
    Value valid = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, shuffle.source, activeLanes);
    replace(op, {shuffleWords(shuffle, op.getValue()), valid});
  }

  /// The hardware moves 32 bits at a time.
  Value shuffleWords(const Shuffle &shuffle, Value value) {
    Type type = value.getType();
    auto bits = static_cast<unsigned>(LLVM::getPrimitiveTypeSizeInBits(type).getFixedValue());
    unsigned wordCount = llvm::divideCeil(bits, 32);
    Type exact = b.getIntegerType(bits);
    Type padded = b.getIntegerType(32 * wordCount);
    Type wordsType = VectorType::get(wordCount, b.getI32Type());

    value = LLVM::BitcastOp::create(b, exact, value);
    if (exact != padded)
      value = LLVM::ZExtOp::create(b, padded, value);
    Value words = LLVM::BitcastOp::create(b, wordsType, value);
    for (unsigned i = 0; i < wordCount; ++i) {
      Value position = constant(i);
      Value word =
          backend.emitShuffle(b, shuffle, LLVM::ExtractElementOp::create(b, words, position));
      words = LLVM::InsertElementOp::create(b, words, word, position);
    }
    value = LLVM::BitcastOp::create(b, padded, words);
    if (exact != padded)
      value = LLVM::TruncOp::create(b, exact, value);
    return LLVM::BitcastOp::create(b, type, value);
  }

  Backend &backend;
  ArrayRef<int32_t> block;
  int64_t warpSize;
  Builder b;
};

} // namespace

void lowerThreadOps(Backend &backend, gpu::GPUFuncOp kernel) {
  ThreadLowering lowering(backend, kernel);
  kernel.getBody().walk([&](Operation *op) { lowering.lower(op); });
}

} // namespace gpuopt::target
