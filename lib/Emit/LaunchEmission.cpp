// Makes the `gpu.launch` of a kernel: its grid and block from the mapped loops, and the index of
// each of those from the hardware index that they share.

#include "LaunchEmission.h"

#include "LoopBounds.h"
#include "Seeks.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// A mapped loop's level, and how many values its index takes from `first` on.
struct Place {
  unsigned level;
  Value count;
  /// Null for 0.
  Value first;
};

/// For each hardware dimension its loops, slowest first.
using Places = std::array<SmallVector<Place>, getMaxEnumValForHardwareDim() + 1>;

Value productOf(OpBuilder &builder, Location loc, ArrayRef<Place> places) {
  Value product = arith::ConstantIndexOp::create(builder, loc, 1);
  for (const Place &place : places)
    product = builder.createOrFold<arith::MulIOp>(loc, product, place.count);
  return product;
}

/// Takes a hardware index apart into the indices of its loops.
void bindIndices(OpBuilder &builder, Location loc, Value id, ArrayRef<Place> places, Scope &scope) {
  for (const Place &place : llvm::reverse(places)) {
    Value &index = scope.values[indexName(place.level)];
    index = id;
    if (&place != places.begin()) {
      index = arith::RemUIOp::create(builder, loc, id, place.count);
      id = arith::DivUIOp::create(builder, loc, id, place.count);
    }
    if (place.first)
      index = arith::AddIOp::create(builder, loc, index, place.first);
  }
}

void emitBuffers(OpBuilder &builder, KernelOp kernel, gpu::LaunchOp launch, IRMapping &buffers) {

  for (BufferOp buffer : kernel.getOps<BufferOp>()) {
    MemRefType type = buffer.getType();
    if (buffer.getMemory() == Memory::registers)
      buffers.map(buffer.getResult(), memref::AllocaOp::create(builder, buffer.getLoc(), type));
    else
      buffers.map(buffer.getResult(), addSharedBuffer(launch, buffer.getLoc(), buffer.getName(),
                                                      type.getShape(), type.getElementType()));
  }
}

} // namespace

Value addSharedBuffer(gpu::LaunchOp launch, Location loc, StringRef name, ArrayRef<int64_t> shape,
                      Type element) {
  auto workgroup = gpu::AddressSpaceAttr::get(loc.getContext(), gpu::AddressSpace::Workgroup);
  return launch.addWorkgroupAttribution(MemRefType::get(shape, element, AffineMap(), workgroup),
                                        NameLoc::get(StringAttr::get(loc.getContext(), name), loc));
}

FailureOr<Scope> emitLaunch(OpBuilder &builder, const KernelShape &shape, const Scope &host,
                            Domains &domains, IRMapping &buffers) {
  KernelOp kernel = shape.kernel;
  Location loc = kernel.getLoc();
  Scope scope = host;
  Places places;
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  for (LoopOp loop : llvm::concat<const LoopOp>(shape.blocks, shape.threads)) {
    unsigned level = depthOf(loop);
    std::string name = indexName(level);
    MappingAttr mapping = loop.getMappingAttr();
    std::optional<LoopRange> range =
        mapping.isThread()
            ? LoopRange::ofExtent(shape.threadExtent(level))
            : LoopRange::around(domains.shadow({kernel}, host, false, name), name, host.known);
    if (!range)
      return emitError(loc, "the number of blocks along loop '")
             << loop.getName() << "' depends on loaded values; map a loop of known length";
    auto [first, count] = range->emit(builder, loc, host);
    // A loop that was rebased to a plain bound may have its first iteration far from 0.
    std::optional<isl::aff> least = range->lower.only();
    bool startsNearZero = range->lowerTrim.empty() && least && least->is_cst();
    first = startsNearZero ? nullptr : builder.createOrFold<arith::MaxSIOp>(loc, first, zero);
    if (first)
      count = builder.createOrFold<arith::SubIOp>(loc, count, first);
    count = builder.createOrFold<arith::MaxSIOp>(loc, count, zero);
    places[static_cast<size_t>(mapping.getDim())].push_back({level, count, first});
    scope = scope.assuming(
        range->upper.facts(name).intersect(LoopRange::ofExtent(1).lower.facts(name)));
    if (mapping.isThread())
      scope.varying.insert(name);
  }

  auto sizes = llvm::map_to_vector(
      places, [&](ArrayRef<Place> along) { return productOf(builder, loc, along); });
  auto launch = gpu::LaunchOp::create(builder, loc, sizes[0], sizes[1], sizes[2], sizes[3],
                                      sizes[4], sizes[5]);
  launch->setAttr(attr::kernel, kernel.getNameAttr());
  if (Attribute label = kernel->getAttr(attr::specialized))
    launch->setAttr(attr::specialized, label);
  builder.setInsertionPointToStart(&launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder, loc));
  emitBuffers(builder, kernel, launch, buffers);
  emitCursors(builder, kernel->getParentOfType<NestOp>(), buffers);
  // The body's first arguments are the block and the thread ids, in the order of HardwareDim.
  for (auto [dim, along] : llvm::enumerate(places))
    bindIndices(builder, loc, launch.getBody().getArgument(dim), along, scope);
  return scope;
}

} // namespace gpuopt
