// Proves that inner loops fill the stretch that a counter passes afterwards, as in
// `for (j = 0; j < len[i]; j++) out[k + j] = x; k += len[i]`. Values that are not affine become
// parameters, the same one wherever statements compute them alike, and isl does the rest.

#include "gpuopt/Analysis/Choice.h"
#include "gpuopt/Analysis/Recurrences.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// `scale * counter + rest`.
struct Scaled {
  isl::pw_aff scale, rest;
};

bool isFixed(const isl::pw_aff &function) {
  return isl_pw_aff_is_cst(function.get()) == isl_bool_true;
}

class Prover {
public:
  Prover(const Recurrence &counter, StoreOp step)
      : counter(counter), step(step), nest(step->getParentOfType<NestOp>()),
        shared(Access(step).statement().getBody()->getNumArguments()) {}

  /// The factor of the counter in the subscript, if that stays within the stretch.
  std::optional<isl::pw_aff> scaleOf(StoreOp store) {
    StatementOp statement = Access(store).statement(), stepping = Access(step).statement();
    isl::set domain = domainOf(statement);
    if (statement == stepping || !stepping->getParentOp()->isAncestor(statement) ||
        !precedes(statement, stepping) || domain.tuple_dim() < shared || !runsWithStep(store) ||
        !poly::prefix(domain, shared).is_subset(domainOf(stepping)))
      return std::nullopt;
    known = domain;
    for (BoundOp bound : nest.getOps<BoundOp>())
      addLength(bound);
    std::optional<Scaled> next = evaluate(step.getValue()),
                          place = evaluate(store.getIndirect()[0]);
    if (!next || !place || poly::constantValue(next->scale) != 1 ||
        !(isFixed(next->rest) || isFixed(place->scale)))
      return std::nullopt;
    isl::set fits = place->rest.ge_set(constant(0))
                        .intersect(place->rest.lt_set(next->rest.mul(place->scale)))
                        .intersect(next->rest.gt_set(constant(0)));
    if (isl_pw_aff_involves_dims(place->scale.get(), isl_dim_in, 0, domain.tuple_dim()) ||
        usesData(place->scale) || !known.is_subset(fits))
      return std::nullopt;
    return isl::manage(isl_pw_aff_project_domain_on_params(place->scale.copy()));
  }

  /// Whether some iterations may move the counter back while others move it on.
  bool mayRetreat() {
    known = domainOf(Access(step).statement());
    isl::pw_aff advance = evaluate(step.getValue())->rest;
    return (usesData(advance) || isl_pw_aff_involves_dims(advance.get(), isl_dim_in, 0, shared)) &&
           !known.is_subset(advance.ge_set(constant(0)));
  }

private:
  isl::pw_aff constant(int64_t value) const { return poly::constant(known.space(), value); }
  static std::string nameOf(size_t datum) { return "datum." + std::to_string(datum); }

  bool usesData(const isl::pw_aff &function) const {
    isl::pw_aff used = isl::manage(isl_pw_aff_drop_unused_params(function.copy()));
    return llvm::any_of(poly::parameterNames(used.space()),
                        [&](const std::string &name) { return !parameterValue(nest, name); });
  }

  /// Whether two values are the same in one iteration of the loops around the step.
  bool isSame(Value first, Value second) const {
    Operation *one = first.getDefiningOp(), *other = second.getDefiningOp();
    if (first == second || !one || !other) {
      auto isIterator = [&](Value value, unsigned number) {
        auto argument = dyn_cast<BlockArgument>(value);
        return argument && argument.getArgNumber() == number &&
               isa<StatementOp, BoundOp>(argument.getOwner()->getParentOp());
      };
      return first == second || llvm::any_of(llvm::seq(shared), [&](unsigned number) {
               return isIterator(first, number) && isIterator(second, number);
             });
    }
    if (one->getName() != other->getName() || first.getType() != second.getType() ||
        one->getNumResults() != 1 || one->getNumRegions() != 0 ||
        !llvm::equal(one->getOperands(), other->getOperands(),
                     [&](Value left, Value right) { return isSame(left, right); }))
      return false;
    if (!isa<LoadOp>(one))
      return isMemoryEffectFree(one) &&
             one->getPropertiesAsAttribute() == other->getPropertiesAsAttribute();
    auto elements = [&](Operation *load) {
      isl::map all = Access(load).subscripts().as_map();
      unsigned count = all.domain_tuple_dim(), kept = std::min(count, shared);
      return isl::manage(
          isl_map_add_dims(isl_map_project_out(all.release(), isl_dim_in, kept, count - kept),
                           isl_dim_in, shared - kept));
    };
    return !one->hasAttr(attr::running) && Access(one).indirectDims == Access(other).indirectDims &&
           elements(one).unite(elements(other)).is_single_valued();
  }

  /// Whether each test around the step is also one around `store`.
  bool runsWithStep(StoreOp store) const {
    auto guards = [](Operation *op) {
      SmallVector<Region *> regions;
      for (; !isa<StatementOp>(op->getParentOp()); op = op->getParentOp())
        regions.push_back(op->getParentRegion());
      return regions;
    };
    return llvm::all_of(guards(step), [&](Region *needed) {
      return llvm::any_of(guards(store), [&](Region *given) {
        Operation *one = needed->getParentOp(), *other = given->getParentOp();
        return isa<scf::IfOp>(one) && isa<scf::IfOp>(other) &&
               needed->getRegionNumber() == given->getRegionNumber() &&
               isSame(one->getOperand(0), other->getOperand(0));
      });
    });
  }

  /// A loop that runs has the length that its bound computes where its guards hold.
  void addLength(BoundOp bound) {
    if (bound.getBody()->getNumArguments() > known.tuple_dim())
      return;
    Value length = bound.getBody()->back().getOperand(0);
    for (auto choice = asChoice(length); choice && isZeroInteger(choice->ifFalse);
         choice = asChoice(length))
      length = choice->ifTrue;
    isl::pw_aff name = poly::parameter(known.space(), bound.getName());
    if (std::optional<Scaled> value = evaluate(length))
      known = known.intersect(name.le_set(value->rest).unite(name.le_set(constant(0))));
  }

  std::optional<Scaled> evaluate(Value value) {
    auto plain = [&](const isl::pw_aff &rest) { return Scaled{constant(0), rest}; };
    if (std::optional<int64_t> literal = getConstantIntValue(value))
      return plain(constant(*literal));
    for (auto [name, parameter] :
         llvm::zip_equal(nest.getNames().getAsValueRange<StringAttr>(), nest.getParameters())) {
      auto cast = parameter.getDefiningOp<arith::IndexCastOp>();
      if (value == parameter || (cast && value == cast.getIn()))
        return plain(poly::parameter(known.space(), name));
    }
    if (auto iterator = dyn_cast<BlockArgument>(value);
        iterator && isa<StatementOp, BoundOp>(iterator.getOwner()->getParentOp()))
      return plain(poly::dimension(known.space(), iterator.getArgNumber()));
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<LoadOp>(op) && op->hasAttr(attr::running))
      return runningValueOf(Access(op)) == counter.number
                 ? std::optional(Scaled{constant(1), constant(0)})
                 : std::nullopt;
    if (std::optional<Scaled> computed = op ? evaluateOp(op) : std::nullopt)
      return computed;
    if (counter.chain.contains(value))
      return std::nullopt;

    const auto *found = llvm::find_if(data, [&](Value datum) { return isSame(datum, value); });
    isl::pw_aff datum = poly::parameter(known.space(), nameOf(found - data.begin()));
    if (found == data.end())
      data.push_back(value);
    if (isa_and_nonnull<arith::ExtUIOp, arith::IndexCastUIOp>(op))
      known = known.intersect(datum.ge_set(constant(0)));
    return plain(datum);
  }

  std::optional<Scaled> evaluateOp(Operation *op) {
    auto narrowing = dyn_cast<arith::TruncIOp>(op);
    if (isa<arith::IndexCastOp, arith::ExtSIOp>(op) || (narrowing && narrowing.hasNoSignedWrap()) ||
        (isa<arith::IndexCastUIOp>(op) && op->getOperand(0).getType().isInteger(64)))
      return evaluate(op->getOperand(0));
    if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MaxSIOp>(op))
      return std::nullopt;
    std::optional<Scaled> left = evaluate(op->getOperand(0)), right = evaluate(op->getOperand(1));
    if (!left || !right)
      return std::nullopt;
    if (isa<arith::AddIOp>(op))
      return Scaled{left->scale.add(right->scale), left->rest.add(right->rest)};
    if (isa<arith::SubIOp>(op))
      return Scaled{left->scale.sub(right->scale), left->rest.sub(right->rest)};
    auto isPlain = [](const Scaled &one) {
      return isFixed(one.scale) && poly::constantValue(one.scale) == 0;
    };
    if (isa<arith::MaxSIOp>(op))
      return isPlain(*left) && isPlain(*right)
                 ? std::optional(Scaled{left->scale, left->rest.max(right->rest)})
                 : std::nullopt;
    for (const auto &[factor, other] : {std::pair(*left, *right), std::pair(*right, *left)})
      if (isPlain(factor) &&
          (isFixed(factor.rest) || (isFixed(other.rest) && isFixed(other.scale))))
        return Scaled{other.scale.mul(factor.rest), other.rest.mul(factor.rest)};
    return std::nullopt;
  }

  const Recurrence &counter;
  StoreOp step;
  NestOp nest;
  /// The number of iterators that the statements have in common.
  unsigned shared;
  /// The iterations of the statement that is looked at, with what holds of the parameters.
  isl::set known;
  SmallVector<Value> data;
};

} // namespace

AppendedBlocks findAppendedBlocks(const Recurrence &counter, ArrayRef<StatementOp> statements) {
  auto steps = llvm::filter_to_vector(counter.accesses, std::mem_fn(&Access::writes));
  if (steps.size() != 1 || !(counter.type.isInteger(32) || counter.type.isInteger(64)))
    return {};
  AppendedBlocks blocks{{}, cast<StoreOp>(steps.front().op), false};
  Prover prover(counter, blocks.step);
  DenseMap<Value, std::pair<int64_t, isl::pw_aff>> shapes;
  for (StatementOp statement : statements) {
    for (const Access &store : accessesIn(statement)) {
      auto scale = store.writes && store.indirectDims.size() == 1
                       ? prover.scaleOf(cast<StoreOp>(store.op))
                       : std::nullopt;
      if (!scale)
        continue;
      auto [dim, first] =
          shapes.try_emplace(store.array, store.indirectDims[0], *scale).first->second;
      if (dim == store.indirectDims[0] && first.ne_set(*scale).is_empty())
        blocks.stores.push_back(cast<StoreOp>(store.op));
    }
  }
  blocks.mayRetreat = !blocks.stores.empty() && prover.mayRetreat();
  return blocks;
}

} // namespace gpuopt
