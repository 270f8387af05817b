// Turns an array parameter that serves as scratch space into a temporary of each iteration.

#include "CopyNest.h"
#include "Order.h"
#include "Tree.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {
namespace {

/// A *cell* is an element of one iteration's copy: the indices down to the loop's, then subscripts.
class Privatizer {
public:
  Privatizer(LoopOp loop, Value array, Location loc)
      : loop(loop), nest(loop->getParentOfType<NestOp>()), array(array), loc(loc),
        depth(depthOf(loop) + 1), type(cast<MemRefType>(array.getType())),
        accesses(llvm::filter_to_vector(
            accessesIn(loop), [&](const Access &access) { return access.array == array; })),
        written(isl::set::empty(poly::setSpace(depth + type.getRank()))), exposed(written) {}

  LogicalResult check();
  void apply(int64_t &nextNumber);

private:
  InFlightDiagnostic refuse();
  isl::map cellsOf(const Access &access) const;
  isl::set exposedBy(const Access &read) const;
  isl::map laterCells();
  void addCopy(Value temporary, const isl::set &cells, int64_t number, bool isInwards);

  LoopOp loop;
  NestOp nest;
  Value array;
  Location loc;
  unsigned depth;
  MemRefType type;
  SmallVector<Access> accesses;
  /// The cells that are written whatever the data.
  isl::set written;
  /// Those that are read before their iteration has written them.
  isl::set exposed;
};

} // namespace

InFlightDiagnostic Privatizer::refuse() {
  return emitError(loc) << "'" << arrayName(array) << "' cannot be private to loop '"
                        << loop.getName() << "': ";
}

isl::map Privatizer::cellsOf(const Access &access) const {
  return cellOf(access, depth).as_map().intersect_domain(access.elements().domain());
}

/// Relates the iterations of `first`'s statement to those in which `second` runs later.
static isl::map laterIterations(const Access &first, const Access &second) {
  isl::map from = scheduleOf(first.statement()).as_map();
  isl::map to = scheduleOf(second.statement()).as_map();
  isl::map all = isl::manage(isl_map_from_domain_and_range(
      from.space().range().universe_set().release(), to.space().range().universe_set().release()));
  unsigned shared = sharedDepth(first.op, second.op);
  isl::map later = risingWithin(all, 0, shared);
  if (precedes(first.op, second.op))
    later = later.unite(equalUpTo(all, shared));
  return from.apply_range(later).apply_range(to.reverse());
}

isl::set Privatizer::exposedBy(const Access &read) const {
  isl::map cells = cellsOf(read);
  for (const Access &write : accesses)
    if (write.writes && !write.isUncertain())
      cells = cells.subtract(laterIterations(write, read).reverse().apply_range(cellsOf(write)));
  return cells.range();
}

/// Relates a cell to those of its element in the later iterations that come before any code outside
/// the loop can see the array.
isl::map Privatizer::laterCells() {
  unsigned visible = 0;
  for (const Access &other : accessesIn(nest))
    if (!loop->isAncestor(other.op) && mayOverlap(other.array, array))
      visible = std::max(visible, sharedDepth(loop, other.op));
  isl::map sameElement = written.space().map_from_set().universe_map();
  for (unsigned dim : llvm::seq(depth, written.tuple_dim()))
    sameElement = equalAt(sameElement, dim);
  return risingWithin(sameElement, visible, depth);
}

LogicalResult Privatizer::check() {
  if (array.getDefiningOp<TemporaryOp>())
    return refuse() << "it is private already, as a local variable or by an earlier privatize";
  if (!array.getDefiningOp<ArrayOp>())
    return refuse() << "its loops are collapsed; privatize first";
  if (llvm::any_of(accessesIn(loop), [&](const Access &one) { return mayAlias(array, one.array); }))
    return refuse() << "the loop reaches it through subscripts of several shapes; use one";
  if (llvm::any_of(accesses, std::mem_fn(&Access::isIndirect)))
    return refuse() << "a subscript is indirect; declare a local array inside the loop instead";

  for (const Access &access : accesses)
    if (access.writes && !access.isUncertain())
      written = written.unite(cellsOf(access).range());
  written = written.coalesce();
  isl::set inherited = written.apply(laterCells());
  for (const Access &access : accesses) {
    isl::set cells = access.writes ? cellsOf(access).range().subtract(written) : exposedBy(access);
    if (cells.is_empty())
      continue;
    // A copy could leave the array where data skips the read.
    if (!access.writes && !access.isUncertain() && cells.is_disjoint(inherited)) {
      exposed = exposed.unite(cells).coalesce();
      continue;
    }
    InFlightDiagnostic error =
        refuse() << (access.writes ? "data decides which elements an iteration writes"
                                   : "an iteration may read an element before it has written it")
                 << "; give them all a value at the start of the loop's body";
    error.attachNote(access.op->getLoc()) << (access.writes ? "the write" : "the read");
    return error;
  }
  return success();
}

void Privatizer::addCopy(Value temporary, const isl::set &cells, int64_t number, bool isInwards) {
  OpBuilder builder(loop.getBody(), isInwards ? loop.getBody()->begin() : loop.getBody()->end());
  addCopyNest(builder, loc,
              {array, temporary, "private " + arrayName(array).str(), cells, isInwards}, number);
}

void Privatizer::apply(int64_t &nextNumber) {
  Value temporary =
      addTemporary(nest, loc, arrayName(array), written.tuple_dim(), type.getElementType());
  isl::set last = written.subtract(written.apply(laterCells().reverse())).coalesce();
  for (Access &access : accesses)
    access.redirect(temporary, cellOf(access, depth));
  addCopy(temporary, last, nextNumber++, /*isInwards=*/false);
  if (!exposed.is_empty())
    addCopy(temporary, exposed, nextNumber++, /*isInwards=*/true);
}

LogicalResult privatize(LoopOp loop, StringRef array, int64_t firstNumber, Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  if (findArrays(nest, array, loc).empty() || failed(checkNewNumber(nest, firstNumber, loc)) ||
      failed(checkLegality(nest)))
    return failure();
  llvm::SetVector<Value> arrays;
  for (const Access &access : accessesIn(loop))
    if (isNamed(access.array, array) && access.writes)
      arrays.insert(access.array);
  if (arrays.empty())
    return emitError(loc) << "loop '" << loop.getName() << "' does not write '" << array
                          << "', so it needs no copies of it";

  SmallVector<Privatizer, 1> fields;
  for (Value field : arrays)
    if (failed(fields.emplace_back(loop, field, loc).check()))
      return failure();
  for (Privatizer &field : fields)
    field.apply(firstNumber);
  adoptScheduleAsOrder(nest);
  return success();
}

} // namespace gpuopt::scheduling
