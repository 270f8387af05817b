// NVIDIA's matrix units and tensor copies. The products are inline PTX, spelled from their entries
// in the table, since the `nvvm` ops lack several shapes and do not tie a result to its wait.
#include "Matrices.h"

#include "gpuopt/Dialect/Builders.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt::matrix;

namespace gpuopt::target {
namespace {

using Values = SmallVector<Value>;

/// One statement of inline PTX, whose first operands are also its results.
class Assembly {
public:
  Assembly(Builder &b, ValueRange updated) : b(b), updated(updated), operands(updated) {
    for (Value value : updated)
      constraints.push_back("=" + constraintOf(value));
    for (size_t at : llvm::seq(updated.size()))
      constraints.push_back(std::to_string(at));
  }

  [[nodiscard]] std::string results() const { return list(0, updated.size()); }

  std::string use(Value value) {
    operands.push_back(value);
    constraints.push_back(constraintOf(value));
    return "$" + std::to_string(constraints.size() - 1);
  }

  std::string useAll(ValueRange values) {
    size_t first = constraints.size();
    for (Value value : values)
      use(value);
    return list(first, constraints.size());
  }

  Values emit(const std::string &text, bool touchesMemory) {
    if (touchesMemory)
      constraints.emplace_back("~{memory}");
    Type type = updated.empty()
                    ? Type()
                    : LLVM::LLVMStructType::getLiteral(
                          b.getContext(), llvm::to_vector(ValueRange(updated).getTypes()));
    // The side effect keeps it out of branches that only some lanes take.
    auto op = LLVM::InlineAsmOp::create(b, type, operands, text, llvm::join(constraints, ","),
                                        /*has_side_effects=*/true, /*is_align_stack=*/false,
                                        LLVM::tailcallkind::TailCallKind::None, nullptr, nullptr);
    return llvm::map_to_vector<6>(llvm::seq(std::ssize(updated)), [&](int64_t at) -> Value {
      return LLVM::ExtractValueOp::create(b, op.getRes(), at);
    });
  }

private:
  static std::string constraintOf(Value value) {
    Type type = value.getType();
    return type.isF64() ? "d" : type.isF32() ? "f" : type.isInteger(32) ? "r" : "l";
  }

  static std::string list(size_t first, size_t end) {
    auto name = [](size_t at) { return "$" + std::to_string(at); };
    return "{" + llvm::join(llvm::map_range(llvm::seq(first, end), name), ", ") + "}";
  }

  Builder &b;
  Values updated, operands;
  SmallVector<std::string> constraints;
};

/// The types of the result and the two factors, as PTX spells them.
template <typename OpT>
std::string typesOf(OpT op) {
  switch (instructionOf(op).element) {
  case Element::f64:
    return "f64.f64.f64";
  case Element::f16:
    return "f32.f16.f16";
  case Element::bf16:
    return "f32.bf16.bf16";
  case Element::i8:
    return std::string("s32.") + (op.getUnsignedLeft() ? "u8." : "s8.") +
           (op.getUnsignedRight() ? "u8" : "s8");
  default:
    return "f32.tf32.tf32";
  }
}

class Lowering {
public:
  Lowering(Backend &backend, Builder &b, PointerOf pointerOf)
      : backend(backend), b(b), pointerOf(pointerOf) {}

  Values emit(MmaOp op) {
    Assembly code(b, op.getAccumulators());
    std::string types = typesOf(op), left = code.useAll(registersOf(op.getLeft()));
    std::string right = code.useAll(registersOf(op.getRight()));
    return code.emit(llvm::formatv("mma.sync.aligned.{0}.row.col.{1}.{2} {3}, {4}, {5}, {3};",
                                   instructionOf(op).opcode.split('.').second, types,
                                   types.substr(0, 3), code.results(), left, right),
                     /*touchesMemory=*/false);
  }

  Values emit(ReadFragmentsOp op) {
    SmallVector<Type> words(op.getResultTypes());
    Type type =
        words.size() == 1 ? words[0] : LLVM::LLVMStructType::getLiteral(b.getContext(), words);
    Value all = NVVM::LdMatrixOp::create(
        b, type, addressOf(op.getMemory(), op.getOffset()), op.getNumResults(),
        op.getTransposed() ? NVVM::MMALayout::col : NVVM::MMALayout::row,
        NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8), NVVM::LdStMatrixEltType::B16);
    return llvm::map_to_vector<6>(llvm::seq(std::ssize(words)), [&](int64_t at) -> Value {
      return words.size() == 1 ? all : LLVM::ExtractValueOp::create(b, all, at);
    });
  }

  Values emit(StartMmaOp op) {
    const Instruction &instruction = instructionOf(op);
    ArrayRef<int64_t> panels = op.getPanelBytes();
    Assembly code(b, op.getAccumulators());
    std::string left = op.getLeftOffset()
                           ? code.use(describe(op.getLeft(), op.getLeftOffset(), panels[0]))
                           : code.useAll(registersOf(op.getLeft()));
    std::string right = code.use(describe(op.getRight(), op.getRightOffset(), panels[1]));
    // It adds to the accumulators, and negates neither factor.
    std::string options = instruction.element == Element::i8 ? "1" : "1, 1, 1";
    if (instruction.element == Element::f16 || instruction.element == Element::bf16)
      for (int64_t panel : panels.drop_front(op.getLeftOffset() ? 0 : 1))
        options += panel != 0 ? ", 1" : ", 0";
    if (op.getFirst())
      NVVM::WgmmaFenceAlignedOp::create(b);
    Values results =
        code.emit(llvm::formatv("wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2} {3}, {4}, {5}, {6};",
                                columnsOf(op), instruction.extent(Axis::sum), typesOf(op),
                                code.results(), left, right, options),
                  /*touchesMemory=*/true);
    if (op.getLast())
      NVVM::WgmmaGroupSyncAlignedOp::create(b);
    return results;
  }

  Values emit(AwaitMmaOp op) {
    return Assembly(b, op.getAccumulators())
        .emit(llvm::formatv("wgmma.wait_group.sync.aligned {0};", op.getPending()), true);
  }

  Values emit(PublishOp) {
    NVVM::FenceProxyOp::create(b, NVVM::ProxyKind::async_shared,
                               b.getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
    return {};
  }

  Values emit(InitSignalOp op) {
    NVVM::MBarrierInitOp::create(b, addressOf(op.getMemory(), op.getOffset()),
                                 createInteger(b, 32, op.getCopiesAttr().getInt()), Value());
    return {};
  }

  Values emit(DropSignalOp op) {
    NVVM::MBarrierInvalOp::create(b, addressOf(op.getMemory(), op.getOffset()));
    return {};
  }

  Values emit(CopyTensorOp op) {
    Value signal = addressOf(op.getSignals(), op.getSignalOffset());
    NVVM::MBarrierArriveExpectTxOp::create(b, b.getI64Type(), signal,
                                           createInteger(b, 32, op.getBytesAttr().getInt()),
                                           NVVM::MemScopeKind::CTA, false, Value());
    // A block's own shared memory has the same addresses in its cluster's window.
    auto inCluster = LLVM::LLVMPointerType::get(
        b.getContext(), static_cast<unsigned>(NVVM::NVVMMemorySpace::SharedCluster));
    Value to = LLVM::IntToPtrOp::create(b, inCluster, numberOf(op.getMemory(), op.getOffset()));
    Values coordinates = llvm::map_to_vector<6>(
        op.getCoordinates(), [&](Value index) { return castIndex(b, index, b.getI32Type()); });
    NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
        b, to, pointerOf(op.getMap()), coordinates, signal, ValueRange(), Value(), Value(),
        NVVM::TMALoadMode::TILE, false, nullptr, Value());
    return {};
  }

  Values emit(AwaitSignalOp op) {
    Value signal = addressOf(op.getMemory(), op.getOffset());
    Value phase = castIndex(b, op.getPhase(), b.getI32Type());
    scf::WhileOp::create(
        b, TypeRange(), ValueRange(),
        [&](OpBuilder &inner, Location location, ValueRange) {
          Builder test(location, inner);
          Value done = NVVM::MBarrierTryWaitOp::create(test, test.getI1Type(), signal, phase,
                                                       Value(), NVVM::MemScopeKind::CTA, false);
          Value waits = LLVM::XOrOp::create(test, done, createInteger(test, 1, 1));
          scf::ConditionOp::create(test, waits, ValueRange());
        },
        [](OpBuilder &inner, Location location, ValueRange) {
          scf::YieldOp::create(inner, location);
        });
    return {};
  }

private:
  /// Doubles stay as they are, and all else is packed in words.
  Values registersOf(Value fragment) {
    Type type = fragment.getType();
    if (!getElementTypeOrSelf(type).isF64())
      type = VectorType::get(byteSize(type) / 4, b.getI32Type());
    return scatter(b, b.createOrFold<LLVM::BitcastOp>(type, fragment));
  }

  Value addressOf(Value memory, Value offset) {
    return backend.emitAddress(
        b, {Access::Kind::read, pointerOf(memory), castIndex(b, offset, b.getI64Type()), 1, 1});
  }

  Value numberOf(Value memory, Value offset) {
    return LLVM::PtrToIntOp::create(b, b.getI32Type(), addressOf(memory, offset));
  }

  /// A matrix descriptor counts in pieces: the start, the distance of panels from bit 16, and that
  /// of 8 lines from bit 32. Its top bits choose the swizzle of 128 bytes.
  Value describe(Value memory, Value offset, int64_t panelBytes) {
    constexpr int64_t startBits = 0x3fff, swizzle = int64_t{1} << 62;
    Value start = LLVM::LShrOp::create(b, numberOf(memory, offset), createInteger(b, 32, 4));
    start = LLVM::AndOp::create(b, start, createInteger(b, 32, startBits));
    int64_t fields = swizzle | (swizzleBytes / pieceBytes << 32) |
                     (std::max<int64_t>(panelBytes / pieceBytes, 1) << 16);
    return LLVM::OrOp::create(b, LLVM::ZExtOp::create(b, b.getI64Type(), start),
                              createInteger(b, 64, fields));
  }

  Backend &backend;
  Builder &b;
  PointerOf pointerOf;
};

} // namespace

SmallVector<Value> emitNVVMMatrixOp(Backend &backend, Builder &b, Operation *op,
                                    PointerOf pointerOf) {
  return llvm::TypeSwitch<Operation *, Values>(op)
      .Case<MmaOp, ReadFragmentsOp, StartMmaOp, AwaitMmaOp, PublishOp, InitSignalOp, CopyTensorOp,
            AwaitSignalOp, DropSignalOp>(
          [&](auto known) { return Lowering(backend, b, pointerOf).emit(known); });
}

} // namespace gpuopt::target
