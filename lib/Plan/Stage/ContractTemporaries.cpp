// Array contraction. The loops that carry no conflict on a temporary need no dimension of it, and
// those that do decide where it lives: in registers, in shared memory, or in scratch memory on the
// device.

#include "Layout.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/Constraints.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "gpuopt/Skeleton/Mark.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace gpuopt {

/// A larger temporary goes to device memory.
constexpr int64_t maxOnChipBytes = 16 << 10;

static bool crosses(MutableArrayRef<Dependence> conflicts, unsigned dim) {
  for (Dependence &conflict : conflicts) {
    if (canDifferAt(conflict.pairs, dim))
      return true;
    // These are the same pairs, but isl need not find that out again.
    conflict.pairs = equalAt(conflict.pairs, dim);
  }
  return false;
}

/// Gives a temporary that lives within one block registers, or shared memory if threads share it.
static bool keepOnChip(TemporaryOp temporary, ArrayRef<Access> accesses,
                       MutableArrayRef<Dependence> conflicts) {
  auto kernel = accesses.front().op->getParentOfType<KernelOp>();
  if (!llvm::all_of(accesses, [&](const Access &one) { return kernel->isAncestor(one.op); }) ||
      skeleton::holdsMark(kernel))
    return false;
  KernelShape shape(kernel);
  auto isCrossed = [&](unsigned dim) { return crosses(conflicts, dim); };
  if (llvm::any_of(llvm::seq(shape.firstThread()), isCrossed))
    return false;
  bool isShared = llvm::any_of(shape.threadDims(), isCrossed);
  Lifetime lifetime{shape.depth(), isShared ? shape.threadDims() : SmallVector<unsigned>()};
  for (unsigned limit = commonDepth(accesses);
       lifetime.depth < limit && !isCrossed(lifetime.depth);)
    ++lifetime.depth;

  std::optional<Layout> layout = findLayout(accesses, lifetime);
  if (!layout || layout->size() * elementBytesOf(temporary) > maxOnChipBytes)
    return false;
  Value buffer = shape.addBuffer(temporary.getLoc(), temporary.getName(),
                                 isShared ? Memory::shared : Memory::registers, layout->shape(),
                                 elementTypeOf(temporary));
  logDecision(temporary.getLoc(), "'{0}' takes {1} elements of {2}", temporary.getName(),
              layout->size(), isShared ? "shared memory" : "registers");
  if (!isShared && lifetime.depth > shape.depth())
    buffer.getDefiningOp()->setAttr(attr::lifetime,
                                    Builder(kernel.getContext()).getI64IntegerAttr(lifetime.depth));
  for (size_t at : llvm::seq(accesses.size()))
    layout->redirect(at, buffer);
  return true;
}

/// The indices of the first `depth` loops (first), and the subscripts that `accesses` use there.
static isl::set touchedBy(ArrayRef<Access> accesses, unsigned depth) {
  isl::set touched;
  for (const Access &access : accesses) {
    isl::map elements = access.elements();
    isl::set part = isl::manage(isl_map_project_out(elements.copy(), isl_dim_in, depth,
                                                    elements.domain_tuple_dim() - depth))
                        .wrap()
                        .flatten();
    touched = touched.is_null() ? part : touched.unite(part);
  }
  return touched.coalesce();
}

/// Keeps the first `depth` dimensions of `touched`, and dimension `depth + dim`.
static isl::set along(const isl::set &touched, unsigned depth, unsigned dim) {
  isl::set kept = poly::prefix(touched, depth + dim + 1);
  return isl::manage(isl_set_project_out(kept.release(), isl_dim_set, depth, dim));
}

/// At most the least value of the last dimension of `set`.
static std::optional<isl::pw_aff> offsetFor(const isl::set &set) {
  auto exact = poly::ifQuick([&] { return findMinimum(set); });
  return exact ? *exact : findMinimum(poly::withoutDivisions(set));
}

/// More than the greatest value of `distance` on `set`, and 0 where it has none.
static isl::pw_aff sizeFor(const isl::pw_aff &distance, const isl::set &set) {
  auto sizeOf = [](const isl::set &values) {
    return isl::manage(isl_set_dim_max(values.copy(), 0)).add_constant(1);
  };
  isl::set values = set.apply(distance.as_map());
  std::optional<isl::pw_aff> exact = poly::ifQuick([&] { return sizeOf(values); });
  isl::pw_aff size = exact ? *exact
                           : sizeOf(isl::manage(isl_set_lower_bound_si(
                                 poly::withoutDivisions(values).release(), isl_dim_set, 0, 0)));
  return orElse(size, 0);
}

/// Gives a temporary device memory, which host loops reuse where it does not outlive an iteration.
static LogicalResult keepInScratch(NestOp nest, TemporaryOp temporary,
                                   MutableArrayRef<Access> accesses,
                                   MutableArrayRef<Dependence> conflicts) {
  unsigned limit = commonDepth(accesses);
  for (const Access &access : accesses)
    limit = std::min(limit, depthOf(access.op->getParentOfType<KernelOp>()));
  unsigned depth = 0;
  while (depth < limit && !crosses(conflicts, depth))
    ++depth;
  isl::set touched = poly::affordable(touchedBy(accesses, depth));
  if (isl_set_is_bounded(touched.get()) != isl_bool_true)
    return emitError(temporary.getLoc(), "'")
           << temporary.getName() << "' would need a copy for each iteration of a loop with "
           << "a data-dependent trip count; keep its uses inside that loop, in one thread";

  Location loc = temporary.getLoc();
  logDecision(loc, "'{0}' lives in device memory, and {1} host loops reuse it", temporary.getName(),
              depth);
  OpBuilder builder(nest);
  poly::ExprEmitter emitter = parameterEmitter(builder, loc, nest);
  SmallVector<isl::pw_aff> offsets;
  SmallVector<Value> sizes;
  for (unsigned dim : llvm::seq(touched.tuple_dim() - depth)) {
    isl::set values = along(touched, depth, dim);
    bool isIndirect = llvm::any_of(accesses, [&](const Access &access) {
      return llvm::is_contained(access.indirectDims, dim);
    });
    isl::pw_aff zero = poly::constant(poly::setSpace(depth), 0);
    offsets.push_back(isIndirect ? zero : offsetFor(values).value_or(zero));
    isl::pw_aff subscript = poly::dimension(values.space(), depth);
    sizes.push_back(
        emitter.emit(sizeFor(subscript.sub(widen(offsets.back(), values.space())), values)));
  }
  SmallVector<Value> strides(sizes.size());
  Value bytes = arith::ConstantIndexOp::create(builder, loc, elementBytesOf(temporary));
  for (size_t dim : llvm::reverse(llvm::seq(sizes.size()))) {
    strides[dim] = bytes;
    bytes = builder.createOrFold<arith::MulIOp>(loc, bytes, sizes[dim]);
  }
  Value memory = ScratchOp::create(
      builder, loc, MemRefType::get({ShapedType::kDynamic}, builder.getI8Type()), bytes);
  memory.getDefiningOp()->setAttr(attr::name, temporary.getNameAttr());
  Value array = ArrayOp::create(builder, loc, temporary.getType(), temporary.getName(), memory,
                                arith::ConstantIndexOp::create(builder, loc, 0), sizes, strides,
                                /*bounded=*/true, nullptr, nullptr, nullptr);

  for (Access &access : accesses) {
    isl::set where = access.subscripts().domain();
    SmallVector<isl::pw_aff> subscripts = poly::results(access.subscripts());
    for (auto [subscript, offset] : llvm::zip_equal(subscripts, offsets))
      subscript = subscript.sub(widen(offset, where.space()));
    access.redirect(array, poly::tuple(where.space(), subscripts).intersect_domain(where));
  }
  return success();
}

LogicalResult contractTemporaries(NestOp nest) {
  for (TemporaryOp temporary : llvm::to_vector(nest->getBlock()->getOps<TemporaryOp>())) {
    SmallVector<Access> accesses = llvm::filter_to_vector(
        accessesIn(nest), [&](const Access &access) { return access.array == temporary; });
    if (skeleton::keepsItself(temporary))
      continue;
    std::vector<Dependence> conflicts = findConflicts(accesses);
    if (!accesses.empty() && !keepOnChip(temporary, accesses, conflicts) &&
        failed(keepInScratch(nest, temporary, accesses, conflicts)))
      return failure();
    temporary.erase();
  }
  return success();
}

} // namespace gpuopt
