// Carries out `copy_to_shared` and `copy_to_registers`. For each stage it clusters the references
// to the array, gives each cluster a buffer, points the references at that, and adds the copies in
// and out. No copy touches an element that the C might not have.

#include "BodyEdits.h"
#include "Copies.h"
#include "WideCopies.h"
#include "gpuopt/Analysis/DeclaredSize.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/BoundSites.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;

namespace gpuopt {
namespace {

/// Above every target's limit, which the kernel passes check exactly.
constexpr int64_t maxSharedBytes = 256 << 10;
constexpr int64_t maxRegisterBytes = 16 << 10;

int64_t padded(int64_t size, int64_t padding) {
  if (padding > 1)
    return llvm::divideCeilSigned(size, padding) * padding;
  while (padding < -1 && std::gcd(size, -padding) != 1)
    ++size;
  return size;
}

/// The subscripts inside an array, if all its sizes are known.
std::optional<isl::set> declaredElements(NestOp nest, Value array) {
  if (auto view = array.getDefiningOp<ArrayOp>(); view && view.getBounded())
    for (Value size : view.getSizes())
      if (!getConstantIntValue(size) && !llvm::is_contained(nest.getParameters(), size))
        addParameter(nest, "size", size);
  isl::set extent = extentOf(nest, array);
  return isl_set_is_bounded(extent.get()) == isl_bool_true ? std::optional(extent) : std::nullopt;
}

/// Carries out one stage for one array.
class Staging {
public:
  Staging(LoopOp loop, StageAttr stage, Value array)
      : shape(loop->getParentOfType<KernelOp>()), loop(loop), stage(stage), array(array),
        isShared(stage.getMemory() == Memory::shared),
        lifetime{depthOf(loop), isShared ? shape.threadDims() : SmallVector<unsigned>()} {}

  LogicalResult run() {
    SmallVector<Access> all = accessesIn(loop);
    SmallVector<Access> accesses =
        llvm::filter_to_vector(all, [&](const Access &access) { return access.array == array; });
    if (!isShared)
      leaveOperandsToSharedCopy(accesses);
    if (failed(checkWrites(all, accesses)) || (!isShared && failed(checkOwnership(accesses))))
      return failure();
    FailureOr<std::vector<Layout>> layouts = findLayouts(accesses);
    if (failed(layouts))
      return failure();
    noteCertainElements();
    return success(llvm::all_of(*layouts, [&](Layout &one) { return succeeded(apply(one)); }));
  }

private:
  InFlightDiagnostic refuse() {
    return emitError(stage.getOrigin())
           << "'" << arrayName(array) << "' cannot be kept in "
           << (isShared ? "shared memory" : "registers") << " across loop '"
           << loop.getName().split('.').first << "': ";
  }

  LogicalResult checkWrites(ArrayRef<Access> all, ArrayRef<Access> accesses) {
    bool isWritten = llvm::any_of(accesses, std::mem_fn(&Access::writes));
    for (const Access &other : all)
      if (mayAlias(array, other.array) && (isWritten || other.writes))
        return refuse() << "the loop also reaches it through subscripts of another shape; "
                        << "leave it in global memory";
    for (const Access &access : accesses)
      if (access.isAtomic() || (access.writes && access.isIndirect()))
        return refuse() << "other blocks may write the same elements; leave it in global memory";
    return success();
  }

  /// Where the result and the operands lie in one array, and the recipe asks for both kinds of
  /// copy, the registers take only the references that may meet a write.
  void leaveOperandsToSharedCopy(SmallVectorImpl<Access> &accesses) {
    auto writes = llvm::filter_to_vector(accesses, std::mem_fn(&Access::writes));
    auto isSharedCopy = [&](StageAttr inner) {
      return inner.getMemory() == Memory::shared && isNamed(array, inner.getArray());
    };
    auto startsSharedCopy = [&](LoopOp inner) {
      ArrayAttr stages = inner.getStagesAttr();
      return stages && llvm::any_of(stages.getAsRange<StageAttr>(), isSharedCopy);
    };
    llvm::erase_if(accesses, [&](const Access &read) {
      return !writes.empty() && !read.writes &&
             llvm::any_of(loopsAround(read.op), startsSharedCopy) &&
             llvm::none_of(writes, [&](const Access &write) { return meet(write, read); });
    });
  }

  LogicalResult checkOwnership(ArrayRef<Access> accesses) {
    for (Dependence &conflict : findConflicts(accesses)) {
      conflict.pairs = shape.acrossThreads(conflict.pairs, lifetime.depth);
      if (!conflict.source.writes || conflict.pairs.is_empty())
        continue;
      InFlightDiagnostic error = refuse() << "another thread uses what a thread writes there; use "
                                          << "copy_to_shared, or start the copy at an inner loop";
      error.attachNote(conflict.sink.op->getLoc()) << describeExample(conflict);
      return error;
    }
    return success();
  }

  /// One buffer if that is no larger, and otherwise one for each cluster, as for x[i] and x[j].
  FailureOr<std::vector<Layout>> findLayouts(ArrayRef<Access> accesses) {
    std::vector<Layout> clusters;
    for (const Access &access : accesses) {
      std::optional<Layout> alone = findLayout(access, lifetime);
      if (!alone)
        return refuse() << "the part that the loop touches has no constant size; tile the loops "
                        << "in its subscripts, and start the copy inside their control loops";
      for (auto other = clusters.begin(); other != clusters.end();) {
        SmallVector<Access> both = other->accesses;
        both.append(alone->accesses);
        std::optional<Layout> joint = findLayout(both, lifetime);
        bool mustJoin = interfere(*other, *alone);
        if (mustJoin && !joint)
          return refuse() << "it is written, and its references are no constant distance apart; "
                          << "leave it in global memory";
        if (!mustJoin && !(joint && joint->size() <= other->size() + alone->size())) {
          ++other;
          continue;
        }
        alone = joint;
        clusters.erase(other);
        other = clusters.begin();
      }
      clusters.push_back(*alone);
    }
    return clusters;
  }

  /// Whether two accesses may touch one element during the life of a buffer.
  bool meet(const Access &one, const Access &other) {
    isl::map pairs = one.elements().apply_range(other.elements().reverse());
    for (unsigned dim : llvm::seq(lifetime.depth))
      if (!llvm::is_contained(lifetime.spanned, dim))
        pairs = equalAt(pairs, dim);
    return !pairs.is_empty();
  }

  /// Whether a write through one layout may meet an access through the other.
  bool interfere(const Layout &first, const Layout &second) {
    for (const Access &one : first.accesses)
      for (const Access &other : second.accesses)
        if ((one.writes || other.writes) && meet(one, other))
          return true;
    return false;
  }

  void noteCertainElements() {
    certain = isl::set::empty(poly::setSpace(cast<MemRefType>(array.getType()).getRank()));
    for (const Access &access : accessesIn(shape.kernel)) {
      if (access.array != array)
        continue;
      isWrittenInKernel |= access.writes;
      if (!access.isUncertain())
        certain = certain.unite(access.elements().range());
    }
    certain = certain.coalesce();
  }

  /// Which of `cells` a copy may load for an access that data may skip, if that covers it.
  std::optional<isl::set> loadable(const Layout &layout, const isl::set &cells) {
    forbidInPlace(array);
    if (cells.is_subset(certain.preimage(layout.element())))
      return cells;
    std::optional<isl::set> declared = declaredElements(loop->getParentOfType<NestOp>(), array);
    if (!declared)
      return std::nullopt;
    markStaged(array);
    return cells.intersect(declared->preimage(layout.element()));
  }

  /// A superset of `cells` with a simpler guard, if the kernel reads all of it anyway.
  isl::set simplified(const Layout &layout, const isl::set &cells) {
    if (!isShared || isWrittenInKernel || array.getDefiningOp<BufferOp>() ||
        (isl_set_n_basic_set(cells.get()) == 1 && !cells.involves_locals()))
      return cells;
    isl::set fillings = poly::prefix(cells, lifetime.depth);
    fillings = isl::manage(isl_set_remove_unknown_divs(fillings.release())).coalesce();
    isl::set wider = layout.allCells(fillings).intersect(certain.preimage(layout.element()));
    if (wider.involves_locals() || !cells.is_subset(wider))
      return cells;
    forbidInPlace(array);
    return wider.coalesce();
  }

  /// Whether a read finds only what the same thread has certainly written since the loop began.
  bool isOverwritten(const Access &read, const Layout &layout) const {
    return !isShared && !read.isIndirect() &&
           llvm::any_of(layout.accesses, [&](const Access &write) {
             if (!write.writes || write.isUncertain() || !precedes(write.op, read.op))
               return false;
             unsigned shared = sharedDepth(write.op, read.op);
             auto elementsOf = [&](const Access &access) {
               isl::map elements = access.elements();
               return isl::manage(isl_map_project_out(elements.copy(), isl_dim_in, shared,
                                                      elements.domain_tuple_dim() - shared));
             };
             return elementsOf(read).is_subset(elementsOf(write));
           });
  }

  LogicalResult apply(Layout &layout) {
    isl::set fill = isl::set::empty(layout.cellSpace());
    isl::set drain = fill;
    SmallVector<isl::set> cells;
    SmallVector<bool> isCertain;
    SmallVector<bool> bypasses(layout.accesses.size(), false), mayPass = bypasses;
    for (auto [at, access] : llvm::enumerate(layout.accesses)) {
      isl::set exact = layout.footprint(at);
      cells.push_back(withBoundsKnownAt(shape, loop, isShared, exact));
      isCertain.push_back(!access.conditional && !access.isIndirect() &&
                          poly::isSubset(cells[at], exact));
      if (access.writes || isOverwritten(access, layout))
        continue;
      std::optional<isl::set> loaded = isCertain[at] ? cells[at] : loadable(layout, cells[at]);
      mayPass[at] = loaded && !isCertain[at] && mayPassDeclaredSize(access);
      bypasses[at] = !loaded || (mayPass[at] && !access.statement());
      fill = fill.unite(loaded.value_or(fill));
    }
    bool hasBypass = llvm::is_contained(bypasses, true);
    if (hasBypass)
      emitRemark(stage.getOrigin(), "a guarded read of '")
          << arrayName(array) << "' stays in global memory, since a copy might leave the array; "
          << "declare the array's size to have it copied";

    FailureOr<Value> buffer = addBuffer(layout);
    if (failed(buffer))
      return failure();
    OpBuilder builder(loop);
    bool readsArray = hasBypass || llvm::is_contained(mayPass, true);
    for (auto [at, access] : llvm::enumerate(layout.accesses)) {
      // A cell that may hold nothing cannot be copied back, so such a store goes to both places.
      if (access.writes && (readsArray || !(isCertain[at] || cells[at].is_subset(fill))))
        OpBuilder(access.op).clone(*access.op);
      else if (access.writes)
        drain = drain.unite(cells[at]);
      if (bypasses[at])
        continue;
      if (mayPass[at])
        readArrayBeyondSize(access);
      layout.redirect(at, *buffer, stage.getTransposed());
    }
    addCopy(builder, stage.getOrigin(), shape,
            {layout, array, *buffer, stage.getTransposed(), Direction::read,
             simplified(layout, fill.coalesce()),
             !stage.getPack() && llvm::none_of(layout.accesses, std::mem_fn(&Access::writes))});
    builder.setInsertionPointAfter(loop);
    addCopy(builder, stage.getOrigin(), shape,
            {layout, array, *buffer, stage.getTransposed(), Direction::write, drain.coalesce()});
    return success();
  }

  FailureOr<Value> addBuffer(const Layout &layout) {
    int64_t limit = isShared ? maxSharedBytes : maxRegisterBytes;
    if (layout.size() * elementBytesOf(array) > limit)
      return refuse() << "that takes " << layout.size() * elementBytesOf(array)
                      << " bytes, more than any GPU has; use smaller tiles, or start the copy at "
                      << "an inner loop";
    SmallVector<int64_t> sizes = layout.shape();
    if (stage.getTransposed())
      std::ranges::reverse(sizes);
    if (!sizes.empty())
      sizes.back() = padded(sizes.back(), stage.getPadding());
    Value buffer = shape.addBuffer(stage.getOrigin(), arrayName(array), stage.getMemory(), sizes,
                                   elementTypeOf(array));
    logDecision(stage.getOrigin(), "'{0}' gets a {1} in {2}", arrayName(array), buffer.getType(),
                isShared ? "shared memory" : "registers");
    if (failed(markArrangement(layout, buffer.getDefiningOp<BufferOp>())))
      return failure();
    return buffer;
  }

  LogicalResult markArrangement(const Layout &layout, BufferOp buffer) {
    if (stage.getPack())
      buffer->setAttr(attr::pack, stage.getPack());
    int64_t swizzle = stage.getSwizzle();
    if (swizzle == 0)
      return success();
    ArrayRef<int64_t> sizes = buffer.getType().getShape();
    if (sizes.size() < 2 || llvm::any_of(layout.accesses, std::mem_fn(&Access::isIndirect)))
      return refuse() << "a swizzle needs a tile of several rows, without indirect subscripts; "
                      << "leave it out";
    if (sizes.back() % swizzle != 0 || sizes.back() == swizzle)
      return refuse() << "its rows have " << sizes.back() << " elements; use a swizzle that is "
                      << "smaller and divides that";
    buffer->setAttr(attr::swizzle, Builder(buffer).getI64IntegerAttr(swizzle));
    return success();
  }

  KernelShape shape;
  LoopOp loop;
  StageAttr stage;
  Value array;
  bool isShared;
  Lifetime lifetime;
  /// The elements that the kernel accesses whatever the data.
  isl::set certain;
  bool isWrittenInKernel = false;
};

/// Whether `array` is in the stage's memory, or a faster one, or will be without any copy.
bool isAlreadyOnChip(Value array, StageAttr stage, LoopOp loop) {
  if (array.getDefiningOp<TemporaryOp>())
    return llvm::all_of(array.getUsers(), [&](Operation *user) { return loop->isAncestor(user); });
  if (auto buffer = array.getDefiningOp<BufferOp>(); buffer && buffer->hasAttr(attr::records))
    return true;
  return isBufferIn(array, Memory::registers) || isBufferIn(array, stage.getMemory());
}

/// Drops a loop of one iteration, such as one that only marked where copies go.
void removeLoop(LoopOp loop) {
  assert(extentOf(loop) == 1);
  unsigned level = depthOf(loop);
  for (StatementOp statement : statementsIn(loop)) {
    isl::set points = domainOf(statement);
    isl::space space = poly::setSpace(points.tuple_dim() - 1);
    SmallVector<isl::pw_aff> old = leadingDims(space, poly::rank(space));
    old.insert(old.begin() + level, poly::constant(space, 0));
    isl::pw_multi_aff oldFromNew = poly::tuple(space, old);
    reindex(statement, oldFromNew, points.preimage(oldFromNew));
  }
  replaceByChildren(loop);
}

LogicalResult materializeStagesOf(LoopOp loop) {
  auto stages = llvm::to_vector(loop.getStagesAttr().getAsRange<StageAttr>());
  loop.removeStagesAttr();
  llvm::sort(stages, [](StageAttr a, StageAttr b) {
    return std::pair(a.getMemory(), a.getArray().getValue()) <
           std::pair(b.getMemory(), b.getArray().getValue());
  });
  for (StageAttr stage : stages) {
    llvm::SetVector<Value> arrays;
    for (const Access &access : accessesIn(loop))
      if (isNamed(access.array, stage.getArray()) && !isAlreadyOnChip(access.array, stage, loop))
        arrays.insert(access.array);
    for (Value array : arrays)
      if (failed(Staging(loop, stage, array).run()))
        return failure();
  }
  if (extentOf(loop) == 1 && !loop.getPipelineAttr())
    removeLoop(loop);
  return success();
}

/// A declared size binds the caller only where a copy goes by it.
void dropUnneededRequirements(func::FuncOp function) {
  for (RequireOp op : llvm::make_early_inc_range(function.getOps<RequireOp>())) {
    auto pointer = op->getAttrOfType<IntegerAttr>(attr::ifStaged);
    if (pointer && pointer.getValue().ult(function.getNumArguments()) &&
        !function.getArgAttr(pointer.getInt(), attr::staged))
      op.erase();
  }
}

} // namespace

LogicalResult materializeStages(NestOp nest) {
  SmallVector<LoopOp> loops;
  nest.walk<WalkOrder::PreOrder>([&](LoopOp loop) {
    if (loop.getStagesAttr() && loop->getParentOfType<KernelOp>())
      loops.push_back(loop);
  });
  if (!llvm::all_of(loops, [](LoopOp loop) { return succeeded(materializeStagesOf(loop)); }))
    return failure();
  dropUnneededRequirements(nest->getParentOfType<func::FuncOp>());
  return success();
}

} // namespace gpuopt
