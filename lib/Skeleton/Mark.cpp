#include "gpuopt/Skeleton/Mark.h"

#include "gpuopt/Analysis/DeclaredSize.h"
#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Skeleton/Recurrence.h"
#include "gpuopt/Skeleton/Slide.h"
#include "gpuopt/Skeleton/StreamPlan.h"
#include "gpuopt/Support/Walks.h"

using namespace mlir;

namespace gpuopt::skeleton {

static bool isRecurrence(SkeletonAttr mark) {
  return llvm::is_contained({SkeletonKind::wavefront, SkeletonKind::line_sweep}, mark.getKind());
}

LoopOp markedAround(Operation *op) {
  while (op && !markOf(op))
    op = op->getParentOp();
  return cast_if_present<LoopOp>(op);
}

bool holdsMark(Operation *node) {
  return anyOpOf(node, [](LoopOp loop) { return !!markOf(loop); });
}

InFlightDiagnostic refuse(LoopOp loop, SkeletonAttr mark) {
  return emitError(mark.getOrigin()) << stringifySkeletonKind(mark.getKind())
                                     << " cannot take loop '" << loop.getName() << "': ";
}

static LogicalResult checkUnmarked(LoopOp loop, SkeletonAttr mark) {
  for (LoopOp outer : loopsAround(loop))
    if (outer.getMapping() || markOf(outer))
      return refuse(loop, mark) << "it lies inside loop '" << outer.getName()
                                << "', which is already in a kernel";
  LoopOp taken;
  loop.walk([&](LoopOp inner) {
    if (inner.getMapping() || inner.getUnroll() || inner.getVectorize() || inner.getPipeline() ||
        inner.getStagesAttr() || (inner != loop && markOf(inner)))
      taken = inner;
  });
  if (taken)
    return refuse(loop, mark) << "another command maps, unrolls or copies at loop '"
                              << taken.getName() << "'; drop that one, since this command lays out "
                              << "the whole kernel";
  return success();
}

LogicalResult checkPlain(LoopOp loop, SkeletonAttr mark) {
  if (failed(checkUnmarked(loop, mark)))
    return failure();
  auto nest = loop->getParentOfType<NestOp>();
  for (StatementOp statement : statementsIn(loop)) {
    isl::set domain = domainOf(statement);
    if (!poly::isSubset(withoutBounds(nest, domain), domain) ||
        containsOp<BoundValuesOp>(statement))
      return refuse(loop, mark) << "it holds a loop with a data-dependent trip count";
  }
  llvm::SetVector<Value> arrays, written;
  for (const Access &access : accessesIn(loop)) {
    if (access.array.getDefiningOp<memref::CollapseShapeOp>())
      return refuse(loop, mark) << "its loops are collapsed; drop the collapse";
    arrays.insert(access.array);
    if (access.writes)
      written.insert(access.array);
  }
  for (Value one : written)
    for (Value other : arrays)
      if (mayAlias(one, other))
        return refuse(loop, mark) << "the references to '" << arrayName(one)
                                  << "' do not share their strides, so they may overlap anywhere";
  return success();
}

/// What `describe` says of the sizes, or a refusal.
template <typename Form>
static FailureOr<std::string> fit(const FailureOr<Form> &form, SkeletonAttr mark) {
  if (failed(form))
    return failure();
  auto tile = chooseTile(*form, mark);
  if (failed(tile))
    return failure();
  return describe(*form, *tile);
}

static FailureOr<std::string> fit(LoopOp loop, SkeletonAttr mark) {
  if (mark.getKind() == SkeletonKind::slide)
    return fit(findSlide(loop, mark), mark);
  if (!isRecurrence(mark))
    return fit(findStencil(loop, mark), mark);
  FailureOr<Recurrence> recurrence = findRecurrence(loop, mark);
  if (failed(recurrence))
    return failure();
  return describe(*recurrence);
}

LogicalResult check(LoopOp loop, SkeletonAttr mark) { return fit(loop, mark); }

std::string describe(LoopOp loop, SkeletonAttr mark) {
  ScopedDiagnosticHandler silence(loop.getContext(), [](Diagnostic &) {});
  FailureOr<std::string> sizes = fit(loop, mark);
  return stringifySkeletonKind(mark.getKind()).str() + " of " + mark.getKernel().str() +
         (failed(sizes) ? "" : ": " + *sizes);
}

bool isPrivateTo(Value array, LoopOp loop) {
  if (!array.getDefiningOp<TemporaryOp>() ||
      !llvm::all_of(array.getUsers(), [&](Operation *user) { return loop->isAncestor(user); }))
    return false;
  SmallVector<Access> accesses = llvm::filter_to_vector(
      accessesIn(loop), [&](const Access &access) { return access.array == array; });
  return llvm::all_of(findConflicts(accesses), [&](const Dependence &conflict) {
    isl::map pairs = pairsOfIndices(conflict);
    return llvm::none_of(llvm::seq(depthOf(loop) + 1),
                         [&](unsigned level) { return canDifferAt(pairs, level); });
  });
}

bool keepsItself(Value array) {
  LoopOp loop = array.use_empty() ? nullptr : markedAround(*array.user_begin());
  return loop && isPrivateTo(array, loop) &&
         (!isRecurrence(markOf(loop)) || array.getDefiningOp<TemporaryOp>().getSizes().empty());
}

/// Whether the function touches for certain all that `access` may.
static bool isCovered(const Access &access) {
  if (!access.isUncertain())
    return true;
  isl::set open = access.elements().range();
  for (const Access &other : accessesIn(access.op->getParentOfType<NestOp>()))
    if (other.array == access.array && !other.isUncertain())
      open = open.subtract(other.elements().range());
  return open.is_empty();
}

bool reliesOnDeclaredSize(const Access &access) {
  auto view = access.array.getDefiningOp<ArrayOp>();
  return view && view.getBounded() && !isCovered(access);
}

std::optional<isl::set> safeElements(const Access &access) {
  isl::set elements = access.elements().range().coalesce();
  if (isCovered(access))
    return elements;
  if (!access.isIndirect() && mayPassDeclaredSize(access))
    return std::nullopt;
  isl::set extent = extentOf(access.op->getParentOfType<NestOp>(), access.array);
  if (!access.array.getDefiningOp<TemporaryOp>() &&
      isl_set_is_bounded(extent.get()) != isl_bool_true)
    return std::nullopt;
  return elements.intersect(extent);
}

} // namespace gpuopt::skeleton
