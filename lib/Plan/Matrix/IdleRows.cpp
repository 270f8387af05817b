// The rows of a tile that lie beyond the last one have no results. A guard against them would send
// the same threads down a slow path between all products of a loop, so they compute on instead.
#include "Matrix/IdleRows.h"

#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Support/Log.h"

using namespace mlir;

namespace gpuopt {

static bool isHarmless(Operation *op, KernelOp kernel) {
  if (!isa<LoadOp, StoreOp>(op))
    return canSpeculate(op);
  Access access(op);
  auto isInside = [&](Operation *user) { return kernel->isAncestor(user); };
  return access.array.getDefiningOp<TemporaryOp>() && !access.isUncertain() &&
         llvm::all_of(access.array.getUsers(), isInside);
}

static bool isInFragments(Operation *access, const Coarsening &coarsening) {
  return llvm::is_contained(llvm::make_first_range(coarsening.redirected), access);
}

static bool onlyStartsFragments(StatementOp statement, const Coarsening &coarsening) {
  Block &body = *statement.getBody();
  return llvm::hasSingleElement(body) && isInFragments(&body.front(), coarsening);
}

/// Whether the new iterations, `added`, leave the elements of the old ones alone, and read only
/// what one of them writes.
static bool keepsToItself(const KernelShape &shape, const Coarsening &coarsening,
                          const DenseMap<Operation *, isl::set> &added) {
  llvm::MapVector<Value, SmallVector<Access>> byArray;
  for (const Access &access : accessesIn(shape.kernel))
    if (access.array.getDefiningOp<TemporaryOp>() && !isInFragments(access.op, coarsening))
      byArray[access.array].push_back(access);
  return llvm::all_of(llvm::make_second_range(byArray), [&](ArrayRef<Access> accesses) {
    isl::set old = isl::set::empty(accesses.front().elements().space().range());
    isl::set read = old, written = old;
    for (const Access &access : accesses) {
      old = old.unite(access.elements().range());
      if (!added.contains(access.owner()))
        continue;
      isl::set elements = added.at(access.owner()).apply(access.subscripts().as_map());
      if (access.writes && !access.update)
        written = written.unite(elements);
      else
        read = read.unite(elements);
    }
    return written.is_disjoint(old) && read.is_subset(written);
  });
}

void runIdleRows(const KernelShape &shape, const Coarsening &coarsening) {
  ArrayRef<unsigned> rows = coarsening.sides[0];
  SmallVector<StatementOp> statements = statementsIn(shape.kernel);
  isl::set busy = isl::set::empty(poly::setSpace(shape.depth()));
  for (StatementOp statement : statements)
    if (!onlyStartsFragments(statement, coarsening))
      busy = busy.unite(poly::prefix(domainOf(statement), shape.depth()));
  busy = eliminate(busy, coarsening.sides[1]).coalesce();

  DenseMap<Operation *, isl::set> added;
  for (StatementOp statement : statements) {
    if (statement->hasAttr(attr::tensorize) ||
        !llvm::all_of(*statement.getBody(),
                      [&](Operation &op) { return isHarmless(&op, shape.kernel); }))
      continue;
    isl::set domain = domainOf(statement), all = eliminate(domain, rows);
    for (unsigned dim : rows)
      all = confine(all, dim, shape.threadExtent(dim));
    isl::set more = all.subtract(domain);
    if (more.is_disjoint(widen(busy, depthOf(statement))) &&
        llvm::all_of(accessesIn(statement), [&](const Access &access) {
          return more.is_subset(access.subscripts().domain());
        }))
      added[statement] = more;
  }
  if (!keepsToItself(shape, coarsening, added))
    return;
  logDecision(KernelOp(shape.kernel).getLoc(), "{0} statements run in idle rows too", added.size());
  for (auto &[statement, more] : added)
    cast<StatementOp>(statement).setDomain(printSimplified(domainOf(statement).unite(more)));
}

} // namespace gpuopt
