// Removes the predication from partial register tiles. A statement may run at points beyond the
// edge if it cannot trap, and what it writes there is never used. The cells that it then reads are
// zeroed.

#include "Copies.h"
#include "Window/WindowSlice.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/LoopKinds.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// Whether the statement may run on any values: it neither traps, nor loops, nor is indirect.
bool toleratesGarbage(StatementOp statement) {
  auto isHarmless = [](Operation &op) {
    return isa<LoadOp, StoreOp>(op) ? !Access(&op).isIndirect() : canSpeculate(&op);
  };
  return iteratorsOf(statement) && llvm::all_of(*statement.getBody(), isHarmless);
}

/// Whether lowering made the statement only to start or to combine the threads' shares.
bool onlyHandlesShares(StatementOp statement) {
  SmallVector<Access> accesses = accessesIn(statement);
  return !iteratorsOf(statement) && llvm::all_of(accesses, [&](const Access &access) {
    return access.array == accesses.front().array;
  });
}

/// Whether the copies of a read along `dim` may be neighbours, which could merge.
bool walksAlongRow(const Access &read, unsigned dim) {
  SmallVector<isl::pw_aff> subscripts = poly::results(plainSubscripts(read));
  return !subscripts.empty() && involvesDim(subscripts.back(), dim);
}

/// Lets statements compute the whole of a register tile, also where it is clipped.
class Padder {
public:
  explicit Padder(KernelOp kernel) : shape(kernel), nest(kernel->getParentOfType<NestOp>()) {}

  void run() {
    SmallVector<std::pair<StatementOp, isl::set>> padded;
    for (StatementOp statement : statementsIn(shape.kernel))
      if (std::optional<isl::set> domain = paddedDomain(statement))
        padded.emplace_back(statement, *domain);
      else if (std::optional<isl::set> domain = padWithRepeats(statement))
        padded.emplace_back(statement, *domain);
    llvm::SetVector<Value> read;
    for (auto &[statement, domain] : padded) {
      statement.setDomain(printSimplified(domain));
      logDecision(statement.getLoc(), "this statement computes partial tiles whole");
      for (const Access &access : accessesIn(statement))
        if (!access.writes && access.array.getDefiningOp<BufferOp>())
          read.insert(access.array);
    }
    for (Value buffer : read)
      isBufferIn(buffer, Memory::shared) ? zeroUnfilledCells(buffer) : zeroRegisters(buffer);
  }

private:
  /// The thread indices along which a buffer's values are combined.
  SmallVector<unsigned> combinedDims(Value buffer) const {
    return llvm::filter_to_vector(shape.threadDims(), [&](unsigned dim) {
      return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
        return llvm::any_of(user->getBlock()->getOps<CombineOp>(), [&](CombineOp combine) {
          auto stride = static_cast<uint64_t>(shape.threadStride(dim));
          return stride >= combine.getStride() && stride < combine.getStride() * combine.getSize();
        });
      });
    });
  }

  /// `points`, with all values of those of `dims` that have an extent.
  static isl::set widenAlong(isl::set points, ArrayRef<LoopOp> loops, ArrayRef<unsigned> dims) {
    points = eliminate(points, dims);
    for (unsigned dim : dims)
      points = confine(points, dim, extentOf(loops[dim]).value_or(1));
    return points.coalesce();
  }

  std::optional<isl::set> paddedDomain(StatementOp statement) {
    if (!toleratesGarbage(statement))
      return std::nullopt;
    SmallVector<LoopOp> loops = loopsAround(statement);
    SmallVector<Access> accesses = accessesIn(statement);
    llvm::SetVector<unsigned> dims(llvm::from_range, shape.threadDims());
    for (const Access &access : accesses) {
      if (!access.writes)
        continue;
      if (!isBufferIn(access.array, Memory::registers))
        return std::nullopt;
      dims.set_subtract(combinedDims(access.array));
      for (unsigned dim : llvm::seq<unsigned>(shape.depth(), loops.size()))
        if (indexesRegisters(loops[dim]) && involvesDim(access.subscripts(), dim))
          dims.insert(dim);
    }
    // One element for each thread needs only one guard. Outside any other loop, guards are cheap.
    size_t tileDims = llvm::count_if(dims, [&](unsigned dim) { return dim >= shape.depth(); });
    isl::set real = domainOf(statement);
    if (tileDims == 0 || shape.depth() + tileDims == loops.size() ||
        !withoutBounds(nest, real).is_subset(real))
      return std::nullopt;

    isl::set whole = widenAlong(real, loops, dims.getArrayRef());
    isl::set extra = whole.subtract(real);
    if (extra.is_empty() || whole.involves_locals() ||
        !llvm::all_of(accesses, [&](const Access &access) { return isSafe(access, extra); }))
      return std::nullopt;
    return whole;
  }

  /// Under a data-dependent trip count every version of a tile is a large one, and lanes that
  /// differ run in turn. So the points beyond the edge read what the tile's first point reads.
  std::optional<isl::set> padWithRepeats(StatementOp statement) {
    isl::set real = domainOf(statement);
    isl::set affine = withoutBounds(nest, real);
    SmallVector<Access> accesses = accessesIn(statement);
    auto isUpdate = [](const Access &access) {
      return access.update && isBufferIn(access.array, Memory::registers);
    };
    auto updates = llvm::filter_to_vector(accesses, isUpdate);
    auto reads = llvm::filter_to_vector(accesses, std::not_fn(isUpdate));
    auto mayRepeat = [&](const Access &read) {
      return !read.array.getDefiningOp<BufferOp>() && !mayWrite(shape.kernel, read.array);
    };
    if (!iteratorsOf(statement) || affine.is_subset(real) || updates.empty() ||
        !llvm::all_of(reads, mayRepeat))
      return std::nullopt;

    SmallVector<LoopOp> loops = loopsAround(statement);
    for (unsigned dim : llvm::reverse(llvm::seq<unsigned>(shape.depth(), loops.size()))) {
      if (!indexesRegisters(loops[dim]) || loops[dim].getVectorize() ||
          llvm::any_of(reads, [&](const Access &read) { return walksAlongRow(read, dim); }))
        continue;
      SmallVector<isl::pw_aff> indices = leadingDims(real.space(), loops.size());
      indices[dim] = poly::constant(real.space(), 0);
      isl::set whole = confine(real.preimage(poly::tuple(real.space(), indices)), dim,
                               extentOf(loops[dim]).value_or(1));
      isl::set isReal = affine.gist(whole);
      isl::set extra = whole.subtract(real);
      if (extra.is_empty() || !whole.intersect(isReal).is_equal(real) ||
          !llvm::all_of(updates, [&](const Access &update) {
            return !update.isIndirect() && isSafe(update, extra);
          }))
        continue;
      indices[dim] =
          isReal.indicator_function().cond(poly::dimension(real.space(), dim), indices[dim]);
      isl::pw_multi_aff repeated = poly::tuple(real.space(), indices);
      setIterators(statement, iteratorsOf(statement)->pullback(repeated).coalesce());
      for (Access &read : reads)
        read.redirect(read.array, read.subscripts().pullback(repeated).coalesce());
      return whole;
    }
    return std::nullopt;
  }

  /// Whether running the access at the points `extra` too changes no result.
  bool isSafe(const Access &access, const isl::set &extra) {
    isl::map touched = access.subscripts().as_map().intersect_domain(extra);
    if (!extra.is_subset(touched.domain()))
      return false;
    if (!access.array.getDefiningOp<BufferOp>())
      return !access.conditional && !mayWrite(shape.kernel, access.array) &&
             touched.range().is_subset(access.elements().range());
    if (!touched.range().is_subset(extentOf(nest, access.array)))
      return false;
    if (!access.writes)
      return isBufferIn(access.array, Memory::registers) || isOnlyFilled(access.array);

    SmallVector<unsigned> combined = combinedDims(access.array);
    auto lifetime = access.array.getDefiningOp()->getAttrOfType<IntegerAttr>(attr::lifetime);
    return llvm::all_of(access.array.getUsers(), [&](Operation *user) {
      Access other(user);
      if (onlyHandlesShares(other.statement()))
        return true;
      isl::map meets = touched.apply_range(other.elements().reverse());
      for (unsigned dim : llvm::seq<unsigned>(lifetime ? lifetime.getInt() : shape.depth()))
        if (!llvm::is_contained(combined, dim))
          meets = equalAt(meets, dim);
      return meets.is_empty();
    });
  }

  /// Whether only the block's copies write a shared buffer.
  static bool isOnlyFilled(Value buffer) {
    return llvm::all_of(buffer.getUsers(), [](Operation *user) {
      return !isa<StoreOp>(user) || isBlockCopy(Access(user).statement());
    });
  }

  /// Gives each copy into `buffer` a twin that writes 0 where it writes nothing.
  void zeroUnfilledCells(Value buffer) {
    for (Operation *user : llvm::to_vector(buffer.getUsers())) {
      if (!isa<StoreOp>(user))
        continue;
      Access store(user);
      assert(isBlockCopy(store.statement()) && "no other statement may write a padded buffer");
      SmallVector<LoopOp> loops = loopsAround(user);
      unsigned depth = loops.size() - 2;
      SmallVector<unsigned> dims = shape.threadDims();
      dims.append({depth, depth + 1});
      isl::set filled = domainOf(store.owner());
      isl::set unfilled = widenAlong(filled, loops, dims)
                              .intersect(extentOf(nest, buffer).preimage(store.subscripts()))
                              .subtract(filled);
      if (unfilled.is_empty())
        continue;
      OpBuilder builder(loops[depth]);
      for (LoopOp loop : ArrayRef(loops).drop_front(depth))
        addLoop(builder, loop.getLoc(), loop.getName(), extentOf(loop));
      addStatement(builder, user->getLoc(), unfilled, "zero the rest of " + arrayName(buffer));
      addStore(builder, user->getLoc(), createZero(builder, user->getLoc(), elementTypeOf(buffer)),
               buffer, store.subscripts());
    }
  }

  /// LLVM would treat a branch on a register that was never written as unreachable.
  void zeroRegisters(Value buffer) {
    isl::set cells = isl::set::empty(poly::setSpace(shape.depth()));
    for (Operation *user : buffer.getUsers())
      cells = cells.unite(poly::prefix(domainOf(Access(user).owner()), shape.depth()));
    cells = shape.forAllThreads(withoutBounds(nest, cells));
    Location loc = buffer.getLoc();
    OpBuilder builder(childrenOf(shape.body).front());
    for (int64_t size : cast<MemRefType>(buffer.getType()).getShape()) {
      cells = confine(widen(cells, cells.tuple_dim() + 1), cells.tuple_dim(), size);
      addLoop(builder, loc, "cell", size);
    }
    SmallVector<isl::pw_aff> dims = leadingDims(cells.space(), cells.tuple_dim());
    addStatement(builder, loc, cells, "zero " + arrayName(buffer));
    addStore(builder, loc, createZero(builder, loc, elementTypeOf(buffer)), buffer,
             poly::tuple(cells.space(), ArrayRef(dims).drop_front(shape.depth())));
  }

  KernelShape shape;
  NestOp nest;
};

} // namespace

LogicalResult padTiles(NestOp nest) {
  for (KernelOp kernel : kernelsIn(nest))
    Padder(kernel).run();
  return success();
}

} // namespace gpuopt
