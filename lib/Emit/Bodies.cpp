#include "Bodies.h"

#include "Seeks.h"
#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

/// Replaces a copied access, whose subscripts are `subscripts` of the indices, by a plain one.
static void lowerAccess(const Access &access, const isl::pw_multi_aff &subscripts,
                        const Scope &scope) {
  OpBuilder builder(access.op);
  Location loc = access.op->getLoc();
  SmallVector<Value> indices(poly::rank(subscripts.space().range()));
  for (auto [dim, value] : llvm::zip_equal(access.indirectDims, access.indirect()))
    indices[dim] = value;
  for (auto [dim, index] : llvm::enumerate(indices))
    if (!index)
      index = scope.emitter(builder, loc).emit(bindIndices(subscripts.at(static_cast<int>(dim))));
  Value array = expandView(builder, loc, access.array, indices);

  if (!access.writes)
    access.op->replaceAllUsesWith(memref::LoadOp::create(builder, loc, array, indices));
  else if (Value value = cast<StoreOp>(access.op).getValue(); access.isAtomic())
    access.op->replaceAllUsesWith(UpdateOp::create(builder, loc, access.op->getResultTypes(),
                                                   access.update, value, array, indices));
  else
    memref::StoreOp::create(builder, loc, value, array, indices);
  access.op->erase();
}

static ValueRange valuesOf(StringRef bound, const Scope &scope) {
  for (BoundSite site : scope.bounds)
    if (site.bound.getName() == bound)
      return site.values;
  throw isl::exception(("'" + bound + "' is needed before it is known").str().c_str());
}

/// Copies `body`, whose arguments are `arguments` of the indices, or else a `part` of it.
/// `fromIndices` turns the indices into the inputs of its subscripts.
static void emitBody(OpBuilder &builder, Block &body, const isl::pw_multi_aff &arguments,
                     const isl::pw_multi_aff &fromIndices, const Scope &scope, IRMapping &mapping,
                     std::optional<ArrayRef<Operation *>> part = std::nullopt) {
  auto isWanted = [&](Operation *op) {
    return !part || llvm::is_contained(*part, body.findAncestorOpInBlock(*op));
  };
  for (BlockArgument argument : body.getArguments())
    if (llvm::any_of(argument.getUsers(), isWanted))
      mapping.map(argument,
                  scope.emitter(builder, argument.getLoc())
                      .emit(bindIndices(arguments.at(static_cast<int>(argument.getArgNumber())))));
  SmallVector<Access> accesses;
  auto copyOf = [&](Value value) { return mapping.lookupOrDefault(value); };
  // The caller of a part uses the mapping, which must then hold the plain load.
  auto emitLoad = [&](Operation &load) {
    Access copy(builder.clone(load, mapping));
    lowerAccess(copy, copy.subscripts().pullback(fromIndices), scope);
    return std::prev(builder.getInsertionPoint())->getResult(0);
  };
  for (Operation &op : body) {
    if (!isWanted(&op))
      continue;
    if (auto read = dyn_cast<BoundValuesOp>(op))
      mapping.map(read.getValues(), valuesOf(read.getBound(), scope));
    else if (auto seek = dyn_cast<SeekOp>(op))
      accesses.append(accessesIn(emitSeek(builder, seek, mapping)));
    else if (isa<YieldOp>(op))
      scf::YieldOp::create(builder, op.getLoc(), llvm::map_to_vector(op.getOperands(), copyOf));
    else if (isa<LoadOp>(op) && part)
      mapping.map(op.getResult(0), emitLoad(op));
    else
      accesses.append(accessesIn(builder.clone(op, mapping)));
  }
  // Read anew, since an earlier replacement may have changed its operands.
  for (const Access &access : accesses)
    lowerAccess(Access(access.op), access.subscripts().pullback(fromIndices), scope);
}

void emitInstance(OpBuilder &builder, StatementOp statement, const Scope &scope,
                  const IRMapping &buffers) {
  IRMapping mapping = buffers;
  isl::pw_multi_aff indices = scheduleOf(statement);
  emitBody(builder, *statement.getBody(), iteratorsOf(statement).value_or(indices), indices, scope,
           mapping);
}

void emitPart(OpBuilder &builder, StatementOp statement, ArrayRef<Operation *> ops,
              const Scope &scope, IRMapping &mapping) {
  isl::pw_multi_aff indices = scheduleOf(statement);
  emitBody(builder, *statement.getBody(), iteratorsOf(statement).value_or(indices), indices, scope,
           mapping, ops);
}

ValueRange emitBound(OpBuilder &builder, const BoundSite &site, const Scope &scope,
                     const IRMapping &buffers) {
  BoundOp bound = site.bound;
  Location loc = bound.getLoc();
  isl::set where = bindIndices(site.iterators.domain());
  auto choice = scf::IfOp::create(builder, loc, bound.getBody()->back().getOperandTypes(),
                                  scope.emitter(builder, loc).emit(where), /*withElseRegion=*/true);
  OpBuilder inside = choice.getThenBodyBuilder();
  IRMapping mapping = buffers;
  emitBody(inside, *bound.getBody(), site.iterators, site.iterators, scope, mapping);
  inside = choice.getElseBodyBuilder();
  Value zero = arith::ConstantIndexOp::create(inside, loc, 0);
  scf::YieldOp::create(inside, loc, SmallVector<Value>(choice.getNumResults(), zero));
  return choice.getResults();
}

} // namespace gpuopt
