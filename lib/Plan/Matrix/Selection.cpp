#include "Matrix/Selection.h"

#include "gpuopt/Dialect/Builders.h"

using namespace mlir;
using namespace gpuopt::matrix;

namespace gpuopt {

/// Accumulators may take half of a thread's registers.
constexpr int64_t accumulatorBytes = 512;
/// One warp for each scheduler.
constexpr int64_t leastWarps = 4;
/// Two blocks with this much in accumulators take half of a multiprocessor's registers.
constexpr int64_t pairedBlockBytes = 64 << 10;
constexpr int64_t mostStages = 4;
/// While one slab is multiplied, the one before is still in use, and the next must have arrived.
constexpr int64_t leastAsyncStages = 3;

static Element elementFor(const MultiplyAdd &sum, Precision precision) {
  Type type = sum.factorType();
  if (type.isF16() || precision == Precision::f16)
    return Element::f16;
  if (type.isBF16() || precision == Precision::bf16)
    return Element::bf16;
  return type.isF64() ? Element::f64 : type.isF32() ? Element::tf32 : Element::i8;
}

static int64_t threadsFor(const TileRequest &request, const PlanTraits &traits) {
  if (request.mark.getWarps() != 0)
    return request.mark.getWarps() * traits.warpSize;
  int64_t bytes = byteSize(StoreOp(request.sum.store).getValue().getType());
  // The three products of a slab are added up apart from the total.
  bytes *= request.mark.getPrecision() == Precision::tf32x3 ? 2 : 1;
  bytes *= request.hasCompany ? 2 : 1;
  int64_t needed = request.extents[0] * request.extents[1] * bytes / accumulatorBytes;
  return std::max<int64_t>(llvm::PowerOf2Ceil(needed), leastWarps * traits.warpSize);
}

static bool suitsAsynchronous(const TileRequest &request, const Instruction &instruction,
                              const PlanTraits &traits) {
  auto [rows, columns, depth] = request.extents;
  int64_t bytes = byteSize(typeOf(instruction.element, request.mark.getContext()));
  int64_t stageBytes = (rows + columns) * depth * bytes * std::ssize(request.sum.terms);
  int64_t edge = instruction.extent(Axis::row);
  return request.allowsAsynchronous && !request.sum.isComplex() &&
         request.mark.getPrecision() != Precision::tf32x3 && llvm::isPowerOf2_64(rows) &&
         llvm::isPowerOf2_64(columns) && rows >= edge && columns >= edge &&
         std::max(rows, columns) <= maxAsyncColumns && depth * bytes % lineBytes == 0 &&
         threadsFor(request, traits) >= instruction.lanes() &&
         (request.stages == 0 ? leastAsyncStages * stageBytes < traits.sharedBytes
                              : request.stages >= leastAsyncStages || request.canStream);
}

static const Instruction *selectInstruction(const TileRequest &request, const PlanTraits &traits) {
  Element wanted = elementFor(request.sum, request.mark.getPrecision());
  bool hasUnsigned = llvm::any_of(request.sum.terms, [](const ProductTerm &term) {
    return term.factors[0].isUnsigned || term.factors[1].isUnsigned;
  });
  SmallVector<const Instruction *> all = instructionsOf(traits.matrixUnits, traits.warpSize);
  // A float holds each of the narrower reals.
  for (Element element : {wanted, Element::f32})
    for (const Instruction *one : all)
      if (one->element == element && (one->takesUnsigned || !hasUnsigned) &&
          (one->issue != Issue::asynchronous || suitsAsynchronous(request, *one, traits)))
        return one;
  llvm_unreachable("there is a plain instruction for each accumulator");
}

TileDistribution selectDistribution(const TileRequest &request, const PlanTraits &traits) {
  const Instruction *instruction = selectInstruction(request, traits);
  TileDistribution tile{instruction, {request.extents[0], request.extents[1]}, {1, 1}};
  auto length = [&](Axis side) { return tile.fragments(side) * instruction->extent(side); };
  // Halving the longer side leaves each group the least to read. An asynchronous product reads its
  // columns once for each 64 rows in any case.
  for (int64_t left = threadsFor(request, traits) / instruction->lanes(); left > 1; left /= 2) {
    bool isAsynchronous = instruction->issue == Issue::asynchronous;
    bool rowsDivide = tile.fragments(Axis::row) > 1;
    bool columnsDivide = isAsynchronous ? length(Axis::column) > instruction->extent(Axis::row)
                                        : tile.fragments(Axis::column) > 1;
    if (rowsDivide &&
        (isAsynchronous || !columnsDivide || length(Axis::row) > length(Axis::column)))
      tile.groups[0] *= 2;
    else if (columnsDivide)
      tile.groups[1] *= 2;
  }
  return tile;
}

int64_t selectDepth(const TileRequest &request, const TileDistribution &tile,
                    const PlanTraits &traits) {
  int64_t depth = request.extents[2];
  if (tile.instruction->issue == Issue::asynchronous)
    return depth;
  // The slabs have no layout yet, so each line is taken to run along the sum, with a piece of
  // padding.
  auto stageBytes = [&](int64_t terms) {
    int64_t bytes = 0;
    for (const ProductTerm &term : request.sum.terms)
      for (auto [factor, lines] : llvm::zip_equal(term.factors, tile.extents))
        bytes += lines * ((terms * byteSize(stagedTypeOf(factor, *tile.instruction))) + pieceBytes);
    return bytes;
  };
  // A thread finds places in ragged loops quickly only in rising order, so it takes one term a
  // slab.
  bool isRagged = !StoreOp(request.sum.store)->getBlock()->getOps<BoundValuesOp>().empty();
  int64_t most = isRagged ? countOf(tile.accumulators().lanes) : depth;
  // A slab without padding along the sum can be filled from fragments.
  int64_t least = std::max(pieceBytes, tile.instruction->extent(Axis::sum));
  while (depth % (2 * least) == 0 &&
         (depth > most ||
          stageBytes(depth) * std::max<int64_t>(request.stages, 1) > traits.sharedBytes))
    depth /= 2;
  return depth;
}

int64_t selectStages(const TileProduct &product, const PlanTraits &traits) {
  int64_t least = product.isAsynchronous() ? leastAsyncStages : traits.asyncCopies ? 2 : 1;
  int64_t most = traits.asyncCopies ? mostStages : 2;
  // Where the registers allow it, a second block fills the first one's pauses.
  Fragment accumulators = product.distribution.accumulators();
  int64_t bytes = countOf(accumulators.lanes) * countOf(accumulators.registers) *
                  byteSize(StoreOp(product.sum.store).getValue().getType()) *
                  (product.isSplit() ? 2 : 1);
  int64_t room = traits.sharedBytes - swizzleBytes;
  if (bytes <= pairedBlockBytes && least * product.stageBytes() <= room / 2)
    room /= 2;
  return std::clamp<int64_t>(room / product.stageBytes(), 1, most);
}

int64_t sharedBytesOf(ArrayRef<TileProduct> products) {
  SmallVector<Lease> leases;
  for (const TileProduct &product : products)
    for (const Slab &slab : product.slabs)
      lease(leases, product, slab.element, slab.stages * slab.elements());
  int64_t bytes = 0;
  for (const Lease &one : leases)
    bytes += one.elements * byteSize(one.element);
  return bytes;
}

} // namespace gpuopt
