// Finds the loads and stores of a nest with their subscripts, and turns them into `gpuopt.load` and
// `gpuopt.store`.

#include "References.h"

#include "Cleanup.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::raising {

bool Reference::writes() const { return isa<memref::StoreOp>(op); }

MutableOperandRange Reference::indices() const {
  return writes() ? cast<memref::StoreOp>(op).getIndicesMutable()
                  : cast<memref::LoadOp>(op).getIndicesMutable();
}

bool Reference::isConditional() const {
  return !llvm::all_of(guards, std::mem_fn(&Guard::isBound));
}

bool Reference::isIndirect() const {
  return !llvm::all_of(subscripts, [](const auto &subscript) { return subscript.has_value(); });
}

void Reference::evaluate(Prologue &prologue) {
  polynomials.clear();
  subscripts.clear();
  for (Value index : OperandRange(indices())) {
    std::optional<Polynomial> value = Evaluator(prologue, scope).subscript(index);
    polynomials.push_back(value);
    std::optional<isl::pw_aff> affine = value ? value->affine(prologue) : std::nullopt;
    subscripts.push_back(affine ? std::optional(poly::simplified(*affine, scope.where))
                                : std::nullopt);
  }
}

namespace {
struct Finder {
  void visit(Block &block, const Scope &scope, const SmallVector<Guard> &guards);
  void visitRegions(Operation *op, const Scope &scope, const SmallVector<Guard> &guards);

  Prologue &prologue;
  Outline &outline;
  const Site &site;
  References &references;
};
} // namespace

void Finder::visit(Block &block, const Scope &scope, const SmallVector<Guard> &guards) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!isa<memref::LoadOp, memref::StoreOp>(op)) {
      visitRegions(&op, scope, guards);
    } else if (scope.where.is_empty()) {
      OpBuilder builder(&op);
      for (Value result : op.getResults())
        result.replaceAllUsesWith(createZero(builder, op.getLoc(), result.getType()));
      op.erase();
    } else {
      Value array = op.getOperand(isa<memref::StoreOp>(op) ? 1 : 0);
      references.emplace_back(Reference{&op, &site, scope, guards, array, {}, {}})
          .evaluate(prologue);
    }
  }
}

void Finder::visitRegions(Operation *op, const Scope &scope, const SmallVector<Guard> &guards) {
  if (op->getNumRegions() == 0 || isMemoryEffectFree(op))
    return;
  std::optional<Condition> condition;
  if (auto branch = dyn_cast<scf::IfOp>(op))
    condition = Evaluator(prologue, scope).condition(branch.getCondition());
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    SmallVector<Guard> inner = guards;
    if (auto predicate = outline.predicates.find(&region); predicate != outline.predicates.end())
      inner.push_back(predicate->second);
    else if (!condition || !condition->isExact())
      inner.push_back(outline.addGuard(scope.depth()));
    visit(region.front(),
          condition ? scope.restrictedTo(condition->branch(region.getRegionNumber() == 0)) : scope,
          inner);
  }
}

References findReferences(Prologue &prologue, Outline &outline) {
  References references;
  for (const Site &site : outline.sites)
    Finder{prologue, outline, site, references}.visit(site.op->getRegion(0).front(), site.scope,
                                                      site.bounds);
  return references;
}

llvm::MapVector<Value, ReferenceList> byArray(References &references) {
  llvm::MapVector<Value, ReferenceList> lists;
  for (Reference &reference : references)
    if (reference.op)
      lists[reference.array].push_back(&reference);
  return lists;
}

void convert(Prologue &prologue, const Reference &reference) {
  const Scope &scope = reference.scope;
  OperandRange indices = reference.indices();
  SmallVector<isl::pw_aff> results;
  SmallVector<Value> indirect;
  SmallVector<int64_t> indirectDims;
  for (auto [dim, subscript] : llvm::enumerate(reference.subscripts)) {
    results.push_back(subscript.value_or(poly::constant(scope.where.space(), 0)));
    if (!subscript) {
      indirect.push_back(indices[dim + indices.size() - reference.subscripts.size()]);
      indirectDims.push_back(static_cast<int64_t>(dim));
    }
  }
  isl::pw_multi_aff function = poly::tuple(scope.where.space(), results);
  // Pieces are simpler without the iterations that never happen.
  if (function.n_piece() > 1)
    function = function.intersect_domain(scope.where);
  else if (!reference.site->scope.where.is_subset(scope.where))
    function = function.intersect_domain(scope.where.gist(reference.site->scope.where));
  std::string subscripts = prologue.print(function, scope.loops);

  Operation *op = reference.op;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (reference.writes())
    StoreOp::create(b, op->getOperand(0), reference.array, subscripts, indirect, indirectDims,
                    reference.isConditional(), nullptr, false);
  else
    op->replaceAllUsesWith(LoadOp::create(b, op->getResult(0).getType(), reference.array,
                                          subscripts, indirect, indirectDims,
                                          reference.isConditional(), nullptr));
  op->erase();
}

} // namespace gpuopt::raising
