#include "HardwareBackend.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace gpuopt::target {
namespace {

class NVVMBackend final : public HardwareBackend {
public:
  using HardwareBackend::HardwareBackend;

  std::string getMathFunction(StringRef name, bool isFloat) const override {
    return ("__nv_" + name + (isFloat ? "f" : "")).str();
  }

  StringRef getApproximation(Approximation function) const override {
    switch (function) {
    case Approximation::sin:
      return "llvm.nvvm.sin.approx.ftz.f";
    case Approximation::cos:
      return "llvm.nvvm.cos.approx.ftz.f";
    case Approximation::exp2:
      return "llvm.nvvm.ex2.approx.ftz.f32";
    case Approximation::log2:
      return "llvm.nvvm.lg2.approx.ftz.f";
    case Approximation::sqrt:
      return "llvm.nvvm.sqrt.approx.ftz.f";
    case Approximation::rsqrt:
      return "llvm.nvvm.rsqrt.approx.ftz.f";
    case Approximation::reciprocal:
      return "llvm.nvvm.rcp.approx.ftz.f";
    }
    llvm_unreachable("unknown approximation");
  }

  std::pair<Value, Value> emitSinCos(Builder &b, Value angle) const override {
    Type type = angle.getType();
    Value sine = createLocal(b, type, getPointerType(Space::local));
    Value cosine = createLocal(b, type, getPointerType(Space::local));
    callFunction(b, getMathFunction("sincos", type.isF32()), nullptr, {angle, sine, cosine});
    return {LLVM::LoadOp::create(b, type, sine), LLVM::LoadOp::create(b, type, cosine)};
  }

  Value emitFmaDownward(Builder &b, ValueRange operands) const override {
    return callIntrinsic(b, "llvm.nvvm.fma.rm.f", b.getF32Type(), operands);
  }

  int64_t getMaxLocalBytes() const override { return int64_t{512} * 1024; }
  StringRef getAtomicScope() const override { return "device"; }
  bool flushesAtomicSums() const override { return true; }

  /// A fetch gives four 32-bit channels. A 64-bit texel takes two of them.
  Value emitFetch(Builder &b, Type texel, Value handle, ValueRange coordinates) override {
    Type channel = texel.isF32() ? texel : b.getI32Type();
    SmallVector<Value> arguments = {handle};
    llvm::append_range(arguments, coordinates);
    Value channels = callIntrinsic(
        b,
        llvm::formatv("llvm.nvvm.tex.unified.{0}d.v4{1}.{2}", coordinates.size(),
                      texel.isF32() ? "f32" : "u32",
                      coordinates[0].getType().isF32() ? "f32" : "s32")
            .str(),
        LLVM::LLVMStructType::getLiteral(b.getContext(), SmallVector<Type>(4, channel)), arguments);
    Value first = LLVM::ExtractValueOp::create(b, channels, 0);
    if (texel.getIntOrFloatBitWidth() <= 32)
      return texel == channel ? first : LLVM::TruncOp::create(b, texel, first);
    Value low = LLVM::ZExtOp::create(b, b.getI64Type(), first);
    Value high =
        LLVM::ZExtOp::create(b, b.getI64Type(), LLVM::ExtractValueOp::create(b, channels, 1));
    high = LLVM::ShlOp::create(b, high, createInteger(b, 64, 32));
    return b.createOrFold<LLVM::BitcastOp>(texel, LLVM::OrOp::create(b, low, high));
  }

  Value emitId(Builder &b, Id id, unsigned dimension) override {
    StringRef name = id == Id::thread ? "tid" : id == Id::block ? "ctaid" : "nctaid";
    return callIntrinsic(
        b, llvm::formatv("llvm.nvvm.read.ptx.sreg.{0}.{1}", name, "xyz"[dimension]).str(),
        b.getI32Type());
  }

  void emitBarrier(Builder &b) override {
    callIntrinsic(b, "llvm.nvvm.barrier.cta.sync.aligned.all", nullptr, createInteger(b, 32, 0));
  }

  void emitCopy(Builder &b, Value source, const Access &destination) override {
    if (!getTarget().getAsyncCopies())
      return Backend::emitCopy(b, source, destination);
    // Only whole 16-byte pieces can bypass the L1 cache.
    std::string name = llvm::formatv("llvm.nvvm.cp.async.{0}.shared.global.{1}",
                                     destination.bytes == 16 ? "cg" : "ca", destination.bytes);
    callIntrinsic(b, name, nullptr, {emitAddress(b, destination), source});
  }

  void emitAwait(Builder &b, int64_t pending) override {
    if (!getTarget().getAsyncCopies())
      return;
    callIntrinsic(b, "llvm.nvvm.cp.async.commit.group", nullptr);
    callIntrinsic(b, "llvm.nvvm.cp.async.wait.group", nullptr, createInteger(b, 32, pending));
  }

  Value emitShuffle(Builder &b, const Shuffle &shuffle, Value word) override {
    // The mask must name exactly the lanes that take part.
    Value idleLanes = b.createOrFold<arith::SubIOp>(createInteger(b, 32, 32), shuffle.activeLanes);
    Value mask = b.createOrFold<arith::ShRUIOp>(createInteger(b, 32, -1), idleLanes);
    Value lastLane = createInteger(b, 32, shuffle.mode == gpu::ShuffleMode::UP ? 0 : 31);
    StringRef mode =
        shuffle.mode == gpu::ShuffleMode::XOR ? "bfly" : gpu::stringifyShuffleMode(shuffle.mode);
    return callIntrinsic(b, ("llvm.nvvm.shfl.sync." + mode + ".i32").str(), b.getI32Type(),
                         {mask, word, shuffle.offset, lastLane});
  }

private:
  void markKernel(LLVM::LLVMFuncOp function, ArrayRef<int32_t> block,
                  int64_t residentBlocks) const override {
    function.setCConv(LLVM::CConv::PTX_Kernel);
    addFunctionAttribute(function, "nvvm.reqntid",
                         llvm::formatv("{0},{1},{2}", block[0], block[1], block[2]).str());
    if (residentBlocks > 0)
      addFunctionAttribute(function, "nvvm.minctasm", std::to_string(residentBlocks));
  }

  int64_t getMaxStaticSharedBytes() const override { return int64_t{48} * 1024; }
};

} // namespace

std::unique_ptr<Backend> createNVVMBackend(TargetAttr target) {
  return std::make_unique<NVVMBackend>(target);
}

} // namespace gpuopt::target
