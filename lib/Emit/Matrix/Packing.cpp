#include "Matrix/Packing.h"

#include "LaunchEmission.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Dialect/Builders.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace gpuopt::matrix {
namespace {

constexpr int64_t packingThreads = 256, packingTurns = 16;
/// The edge of a tile that is transposed through shared memory.
constexpr int64_t transposedEdge = 64;

/// The memory of a tensor.
struct View {
  Value base, offset;
  Values strides;
};

class Packer {
public:
  Packer(Site &site, const Tensor &tensor)
      : site(site), builder(site.builder), tensor(tensor), slab(*tensor.slab), array(tensor.array),
        bytes(byteSize(slab.element)) {}

  TensorMapOp run() {
    Scope host = site.scope;
    host.known = contextOf(site.product.statement->getParentOfType<NestOp>());
    poly::ExprEmitter emitter = host.emitter(builder, builder.getLoc());
    View given{array.getBase(), array.getOffset(), {}};
    for (const Tensor::Dimension &dimension : tensor.dimensions) {
      firsts.push_back(emitter.emit(dimension.least));
      sizes.push_back(emitter.emit(dimension.most.sub(dimension.least).add_constant(1)));
      given.strides.push_back(array.getStrides()[dimension.ofArray]);
      given.offset = builder.createOrFold<arith::AddIOp>(
          given.offset, builder.createOrFold<arith::MulIOp>(firsts.back(), given.strides.back()));
    }
    Value mustPack = slab.source ? isUnfit(given) : arith::ConstantIntOp::create(builder, 1, 1);
    mustPack = builder.createOrFold<arith::AndIOp>(emitter.emit(tensor.isRead), mustPack);
    View view = allocate(mustPack);
    site.when(mustPack, [&] { launch(view); });
    if (slab.source) {
      view.base = arith::SelectOp::create(builder, mustPack, view.base, given.base);
      view.offset = arith::SelectOp::create(builder, mustPack, view.offset, given.offset);
      for (auto [stride, own] : llvm::zip_equal(view.strides, given.strides))
        stride = builder.createOrFold<arith::SelectOp>(mustPack, stride, own);
    }
    SmallVector<int64_t> tile(sizes.size(), 1);
    tile[0] = lineBytes / bytes;
    tile[1] = slab.lineCount();
    return TensorMapOp::create(builder, builder.getI1Type(), tensorMapType(builder.getContext()),
                               view.base, view.offset, sizes, view.strides, bytes, tile,
                               slab.element.isF32());
  }

private:
  Value isUnfit(const View &view) {
    Value start = memref::ExtractAlignedPointerAsIndexOp::create(builder, view.base);
    Value bits = builder.createOrFold<arith::AddIOp>(start, view.offset);
    Value unfit = builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ne, view.strides[0],
                                                      site.constant(bytes).value);
    for (Value stride : llvm::drop_begin(view.strides)) {
      bits = builder.createOrFold<arith::OrIOp>(bits, stride);
      unfit = builder.createOrFold<arith::OrIOp>(site.index(stride) < 1, unfit);
    }
    bits = arith::AndIOp::create(builder, bits, site.constant(pieceBytes - 1).value);
    return builder.createOrFold<arith::OrIOp>(site.constant(0) < site.index(bits), unfit);
  }

  View allocate(Value isNeeded) {
    View view{nullptr, site.constant(0).value, {site.constant(bytes).value}};
    Value total =
        (((site.index(sizes[0]) * bytes) + (lineBytes - 1)) / lineBytes * lineBytes).value;
    for (Value size : llvm::drop_begin(sizes)) {
      view.strides.push_back(total);
      total = arith::MulIOp::create(builder, total, size);
    }
    total = arith::SelectOp::create(builder, isNeeded, total, site.constant(pieceBytes).value);
    view.base = ScratchOp::create(builder, array.getBase().getType(), total);
    return view;
  }

  void launch(const View &view) {
    auto type =
        MemRefType::get(SmallVector<int64_t>(sizes.size(), ShapedType::kDynamic), slab.element);
    packed = ArrayOp::create(builder, type, array.getName(), view.base, view.offset,
                             Values(llvm::reverse(sizes)), Values(llvm::reverse(view.strides)),
                             /*bounded=*/true, nullptr, nullptr, nullptr);
    bool transposes = slab.linesFollowSum != slab.arrayFollowsSum;
    int64_t width = transposes ? transposedEdge : packingThreads;
    int64_t height = packingThreads * packingTurns / width;
    Value rest = site.constant(1).value, one = rest;
    for (Value size : ArrayRef(sizes).drop_front(2))
      rest = builder.createOrFold<arith::MulIOp>(rest, size);
    Value across = ((site.index(sizes[0]) + (width - 1)) / width).value;
    Value down = ((site.index(sizes[1]) + (height - 1)) / height).value;
    auto op = gpu::LaunchOp::create(builder, across, down, rest,
                                    site.constant(packingThreads).value, one, one);
    op->setAttr(attr::kernel, builder.getStringAttr(KernelOp(site.shape.kernel).getName() +
                                                    "_pack_" + array.getName()));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&op.getBody().front());
    builder.setInsertionPoint(gpu::TerminatorOp::create(builder));
    Index thread = site.index(op.getThreadIds().x);
    origin = {(site.index(op.getBlockIds().x) * width).value,
              (site.index(op.getBlockIds().y) * height).value};
    Value number = op.getBlockIds().z;
    for (Value size : ArrayRef(sizes).drop_front(2)) {
      origin.push_back(arith::RemUIOp::create(builder, number, size));
      number = arith::DivUIOp::create(builder, number, size);
    }

    // Each thread first reads all its elements, so that the reads are in flight together.
    Value held =
        transposes ? addSharedBuffer(op, builder.getLoc(), array.getName(), height * (width + 1),
                                     slab.element)
                   : memref::AllocaOp::create(builder, MemRefType::get(packingTurns, slab.element));
    for (bool reads : {true, false}) {
      site.repeat(site.constant(packingTurns), Unrolling::full, [&](Index turn) {
        Index along = thread % width, line = (thread / width) + (turn * (packingThreads / width));
        if (transposes && reads)
          std::swap(along, line);
        move(reads, along, line, held, (transposes ? (line * (width + 1)) + along : turn).value);
      });
      if (transposes && reads)
        gpu::BarrierOp::create(builder);
    }
  }

  /// Beyond the edge it reads the last element again, and writes nothing.
  void move(bool reads, Index along, Index line, Value held, Value cell) {
    Values place = origin;
    place[0] = (along + site.index(place[0])).value;
    place[1] = (line + site.index(place[1])).value;
    if (!reads) {
      Value isInside = arith::AndIOp::create(builder, site.index(place[0]) < site.index(sizes[0]),
                                             site.index(place[1]) < site.index(sizes[1]));
      return site.when(isInside, [&] {
        memref::StoreOp::create(builder, memref::LoadOp::create(builder, held, cell), packed,
                                Values(llvm::reverse(place)));
      });
    }
    Values subscripts(place.size());
    for (auto [dimension, at, first, size] :
         llvm::zip_equal(tensor.dimensions, place, firsts, sizes))
      subscripts[dimension.ofArray] = builder.createOrFold<arith::AddIOp>(
          arith::MinSIOp::create(builder, at, (site.index(size) + -1).value), first);
    IRMapping mapping;
    mapping.map(LoadOp(tensor.read).getResult(),
                memref::LoadOp::create(builder, array, subscripts));
    for (Operation *op : sliceOf(site.product.statement, slab.factor.value))
      if (op != tensor.read)
        builder.clone(*op, mapping);
    memref::StoreOp::create(builder, asStaged(builder, slab, mapping.lookup(slab.factor.value)),
                            held, cell);
  }

  Site &site;
  ImplicitLocOpBuilder &builder;
  const Tensor &tensor;
  const Slab &slab;
  ArrayOp array;
  int64_t bytes;
  /// For each dimension of the tensor: its first subscript, its size, and where a block starts.
  Values firsts, sizes, origin;
  Value packed;
};

} // namespace

TensorMapOp emitTensorMap(Site &site, const Tensor &tensor) {
  OpBuilder::InsertionGuard guard(site.builder);
  site.builder.setInsertionPoint(
      site.builder.getBlock()->getParent()->getParentOfType<gpu::LaunchOp>());
  return Packer(site, tensor).run();
}

} // namespace gpuopt::matrix
