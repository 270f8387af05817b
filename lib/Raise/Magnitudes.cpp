// isl's integers have no end, but the bounds, grids and ranges that are derived from its sets are
// computed in 64 bits. So no parameter may exceed 2^54, which leaves room for sums and factors.
//
// A parameter that is only compared is clamped, since LONG_MAX and SIZE_MAX are ordinary ways to
// ask for no limit. That keeps the truth of each constraint while the parameter outweighs the rest
// of it: the counters are ordinary, and no other large parameter pulls the other way. The stub
// checks this when a clamp takes effect. Of any other parameter it checks the magnitude.

#include "Magnitudes.h"

#include "Polynomial.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <isl/constraint.h>

using namespace mlir;
using arith::CmpIPredicate;

namespace gpuopt::raising {

constexpr int64_t largest = int64_t{1} << 54;
/// Where a limit is clamped. Guards scale it by the sizes of tiles and blocks.
constexpr int64_t clampedAt = int64_t{1} << 46;
/// What the room above `largest` allows as a factor.
constexpr int64_t safeFactor = 256;
/// A stride multiplies a subscript, also in the range of an access that may not happen.
constexpr int64_t largestStride = int64_t{1} << 40;
/// No loop that ends is longer.
constexpr int64_t longestLoop = int64_t{1} << 38;

void Magnitudes::add(const std::string &name, std::string label, bool isUnsigned, bool isCopy) {
  parameters.insert({name,
                     {std::move(label), isUnsigned, !isCopy, false, largest,
                      isl::set::empty(isl::space::unit(poly::context()))}});
}

void Magnitudes::noteUse(const std::string &name, const isl::set &where) {
  auto *found = parameters.find(name);
  // A scope that depends on the parameter lies within one that has used it.
  if (found != parameters.end() &&
      !llvm::is_contained(
          poly::parameterNames(isl::manage(isl_set_drop_unused_params(where.copy())).space()),
          name))
    found->second.relevant =
        found->second.relevant.unite(poly::withoutDivisions(prologue.withoutBounds(where).params()))
            .coalesce();
}

static isl::pw_aff valueIn(const isl::space &space, StringRef name) {
  return poly::parameter(space, name);
}

/// Where `sign * function` is at least `least`.
static isl::set beyond(const isl::pw_aff &function, int64_t sign, int64_t least) {
  return function.scale(sign).ge_set(poly::constant(function.space().domain(), least));
}

isl::set Magnitudes::typeRanges() const {
  isl::set ranges = isl::space::unit(poly::context()).universe_set();
  for (const auto &[name, parameter] : parameters)
    ranges = ranges.intersect(withinType(valueIn(ranges.space(), name), 64, parameter.isUnsigned));
  return ranges;
}

template <typename Object>
bool Magnitudes::involves(const Object &object) const {
  return llvm::any_of(poly::parameterNames(object.space()),
                      [&](const std::string &name) { return parameters.contains(name); });
}

static isl::val coefficient(const isl::aff &function, isl_dim_type kind, size_t at) {
  return isl::manage(isl_aff_get_coefficient_val(function.get(), kind, static_cast<int>(at)));
}

bool Magnitudes::mayOverflow(const isl::pw_aff &function) const {
  bool isSteep = false;
  function.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    isl::aff value = piece.at(0);
    if (llvm::none_of(usedParameters(value),
                      [&](const std::string &name) { return parameters.contains(name); }))
      return;
    for (isl_dim_type kind : {isl_dim_param, isl_dim_div})
      for (int at : llvm::seq(isl_aff_dim(value.get(), kind)))
        isSteep |= coefficient(value, kind, at).abs().gt(safeFactor);
  });
  return isSteep;
}

void Magnitudes::noteValue(const isl::aff &value) {
  for (const std::string &name : usedParameters(value))
    if (auto *found = parameters.find(name); found != parameters.end())
      found->second.needsValue = found->second.isUsed = true;
}

void Magnitudes::noteConstraint(const isl::aff &constraint) {
  isl::val weight = constraint.constant_val().abs().div(ordinary).ceil();
  for (isl_dim_type kind : {isl_dim_param, isl_dim_in})
    for (int at : llvm::seq(isl_aff_dim(constraint.get(), kind)))
      weight = weight.add(coefficient(constraint, kind, at).abs());
  bool outweighs = weight.lt(clampedAt / ordinary);
  for (int at : llvm::seq(isl_aff_dim(constraint.get(), isl_dim_div)))
    outweighs &= coefficient(constraint, isl_dim_div, at).is_zero();

  SmallVector<std::pair<std::string, bool>> terms;
  for (auto [at, name] : llvm::enumerate(poly::parameterNames(constraint.space()))) {
    auto *found = parameters.find(name);
    isl::val factor = coefficient(constraint, isl_dim_param, at);
    if (found == parameters.end() || factor.is_zero())
      continue;
    Parameter &parameter = found->second;
    parameter.isUsed = true;
    parameter.needsValue |= !outweighs;
    // Small factors are what the room is for.
    int64_t excess = poly::toInteger(factor.abs().div(8).ceil()).value_or(largest);
    parameter.limit = std::min<int64_t>(
        parameter.limit, std::max<int64_t>(largest >> llvm::Log2_64_Ceil(excess), 1));
    parameter.needsValue |= excess > 1;
    for (const auto &[other, isPositive] : terms)
      pairs.emplace(other, name, isPositive == factor.is_pos());
    terms.emplace_back(name, factor.is_pos());
  }
}

void Magnitudes::noteCondition(const isl::set &set) {
  if (!involves(set))
    return;
  // isl wants a domain for the functions that it makes of constraints.
  isl::set known = isl::manage(isl_set_compute_divs(set.copy()));
  if (isl_set_is_params(known.get()) == isl_bool_true)
    known = isl::manage(isl_set_from_params(known.release()));
  known.foreach_basic_set([&](const isl::basic_set &piece) {
    for (int at : llvm::seq(isl_basic_set_dim(piece.get(), isl_dim_div)))
      noteValue(isl::manage(isl_basic_set_get_div(piece.get(), at)));
    std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)> list(
        isl_basic_set_get_constraint_list(piece.get()), isl_constraint_list_free);
    for (int at : llvm::seq(isl_constraint_list_size(list.get()))) {
      std::unique_ptr<isl_constraint, decltype(&isl_constraint_free)> constraint(
          isl_constraint_list_get_at(list.get(), at), isl_constraint_free);
      noteConstraint(isl::manage(isl_constraint_get_aff(constraint.get())));
    }
  });
}

void Magnitudes::noteIterations(const isl::set &domain) {
  noteCondition(domain);
  if (involves(domain) && llvm::none_of(domains, [&](const isl::set &known) {
        return isl_set_plain_is_equal(known.get(), domain.get()) == isl_bool_true;
      }))
    domains.push_back(domain);
}

void Magnitudes::noteFunction(const isl::pw_multi_aff &function) {
  if (!involves(function))
    return;
  function.foreach_piece([&](const isl::set &where, const isl::multi_aff &piece) {
    noteCondition(where);
    for (int at : llvm::seq(static_cast<int>(piece.size())))
      noteValue(piece.at(at));
  });
}

/// Finds what the prologue computes from a parameter. Ranges follow from the sets alone.
void Magnitudes::followUses(const std::string &name) {
  Parameter &parameter = parameters[name];
  llvm::SetVector<Value> derived;
  derived.insert(prologue.valueOf(name));
  for (size_t at = 0; at < derived.size(); ++at) {
    Value value = derived[at];
    bool needsValue = tests.contains(value) || (at > 0 && prologue.isPrintedParameter(value));
    for (Operation *user : value.getUsers()) {
      if (auto array = dyn_cast<ArrayOp>(user);
          array && llvm::is_contained(array.getStrides(), value))
        parameter.limit = std::min(parameter.limit, largestStride);
      if (isa<ArrayOp, TemporaryOp, RequireOp>(user))
        needsValue = true;
      else if (user->getBlock() == prologue.getNest()->getBlock() && isMemoryEffectFree(user))
        derived.insert_range(user->getResults());
      else
        parameter.isUsed |= !parameter.needsValue;
    }
    parameter.needsValue |= needsValue;
    parameter.isUsed |= needsValue;
  }
}

/// The parameters for which `domain` has an iteration that is not ordinary.
isl::set Magnitudes::whereFar(const isl::set &domain) const {
  isl::set far = isl::set::empty(domain.space().params());
  for (unsigned dim : llvm::seq(domain.tuple_dim()))
    for (int64_t sign : {-1, 1}) {
      isl::set part =
          domain.intersect(beyond(poly::dimension(domain.space(), dim), sign, ordinary));
      if (!part.intersect_params(prologue.typeRanges()).is_empty())
        far = far.unite(part.params());
    }
  return poly::withoutDivisions(far).coalesce();
}

/// Clamps a parameter on the sides where it does not just make a loop endless.
void Magnitudes::chooseClamps() {
  for (auto &[name, parameter] : parameters)
    if (parameter.isUsed && !parameter.needsValue)
      parameter.isClamped = {!parameter.isUnsigned, true};
  for (const isl::set &domain : domains) {
    isl::set far = whereFar(domain);
    for (const std::string &name : poly::parameterNames(domain.space())) {
      auto *found = parameters.find(name);
      for (bool isPositive : {false, true}) {
        if (found == parameters.end() || !found->second.isClamped[isPositive])
          continue;
        isl::set side =
            beyond(valueIn(domain.space().params(), name), isPositive ? 1 : -1, clampedAt);
        isl::set runs = domain.intersect_params(side.intersect(prologue.typeRanges())).params();
        if (!runs.is_empty() && runs.is_subset(far))
          found->second.isClamped[isPositive] = false;
      }
    }
  }
}

isl::set Magnitudes::whereClampsMislead() {
  isl::space space = isl::space::unit(poly::context());
  isl::set misleads = isl::set::empty(space);
  for (const isl::set &domain : domains)
    misleads = misleads.unite(whereFar(domain)).coalesce();
  noteCondition(misleads);
  for (const auto &[first, second, haveSameSign] : pairs)
    for (int64_t sign : {-1, 1})
      misleads = misleads.unite(
          beyond(valueIn(space, first), sign, ordinary)
              .intersect(beyond(valueIn(space, second), haveSameSign ? -sign : sign, ordinary)));
  return misleads.coalesce();
}

/// Returns whether the clamp takes effect.
Value Magnitudes::clamp(const std::string &name) {
  const Parameter &parameter = parameters[name];
  Value given = prologue.valueOf(name);
  SmallVector<OpOperand *> uses = llvm::to_vector(llvm::make_pointer_range(given.getUses()));
  ImplicitLocOpBuilder b(given.getLoc(), given.getContext());
  b.setInsertionPointAfterValue(given);
  Value value = given;
  if (parameter.isClamped[false])
    value = arith::MaxSIOp::create(b, value, arith::ConstantIndexOp::create(b, -clampedAt));
  if (parameter.isClamped[true] && parameter.isUnsigned)
    value = arith::MinUIOp::create(b, value, arith::ConstantIndexOp::create(b, clampedAt));
  else if (parameter.isClamped[true])
    value = arith::MinSIOp::create(b, value, arith::ConstantIndexOp::create(b, clampedAt));
  for (OpOperand *use : uses)
    use->set(value);
  prologue.replaceValueOf(name, value);
  return arith::CmpIOp::create(b, CmpIPredicate::ne, value, given);
}

void Magnitudes::clampAll(const isl::set &misleads) {
  ImplicitLocOpBuilder b(prologue.getNest().getLoc(), prologue.getNest());
  auto either = [&](Value known, Value next) -> Value {
    return known ? arith::OrIOp::create(b, known, next) : next;
  };
  Value isClamped;
  isl::set saturated = isl::set::empty(misleads.space());
  for (const auto &[name, parameter] : parameters) {
    if (parameter.isClamped[false] || parameter.isClamped[true])
      isClamped = either(isClamped, clamp(name));
    for (bool isPositive : {false, true})
      if (parameter.isClamped[isPositive])
        saturated = saturated.unite(
            beyond(valueIn(misleads.space(), name), isPositive ? 1 : -1, clampedAt));
  }
  saturated = saturated.intersect(prologue.typeRanges());

  // One disjunct at a time, since isl would make them disjoint first.
  Value isMisled;
  misleads.foreach_basic_set([&](const isl::basic_set &piece) {
    if (!saturated.is_disjoint(piece))
      isMisled = either(isMisled, prologue.emit(isl::set(piece)));
  });
  if (!isMisled)
    return;
  Value fails = arith::AndIOp::create(b, isClamped, isMisled);
  RequireOp::create(b, arith::XOrIOp::create(b, fails, arith::ConstantIntOp::create(b, 1, 1)),
                    "a limit beyond 2^46 is compared only with values below 2^40");
}

void Magnitudes::requireLimit(const std::string &name) {
  const Parameter &parameter = parameters[name];
  Value value = prologue.valueOf(name);
  SmallVector<OpOperand *> uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  ImplicitLocOpBuilder b(value.getLoc(), value.getContext());
  b.setInsertionPointAfterValue(value);
  auto compare = [&](CmpIPredicate predicate, int64_t limit) -> Value {
    return arith::CmpIOp::create(b, predicate, value, arith::ConstantIndexOp::create(b, limit));
  };
  Value fits =
      compare(parameter.isUnsigned ? CmpIPredicate::ule : CmpIPredicate::sle, parameter.limit);
  std::string limit = "2^" + std::to_string(llvm::Log2_64(parameter.limit));
  std::string what = parameter.label + " <= " + limit;
  if (!parameter.isUnsigned && !parameter.isClamped[false]) {
    fits = arith::AndIOp::create(b, fits, compare(CmpIPredicate::sge, -parameter.limit));
    what = "-" + limit + " <= " + what;
  }

  // The prologue also computes what the C skips, where any small value will do.
  isl::set skipped = parameter.relevant.complement();
  if (!skipped.is_empty()) {
    Value small = arith::SelectOp::create(b, fits, value, arith::ConstantIndexOp::create(b, 0));
    for (OpOperand *use : uses)
      use->set(small);
    prologue.replaceValueOf(name, small);
  }
  b.setInsertionPoint(prologue.getNest());
  if (!skipped.is_empty())
    fits = arith::OrIOp::create(b, fits, prologue.emit(skipped));
  RequireOp::create(b, fits, what);
}

void Magnitudes::enforce() {
  for (const std::string &name : llvm::make_first_range(parameters))
    followUses(name);
  for (Parameter &parameter : llvm::make_second_range(parameters)) {
    if (!parameter.isUsed)
      parameter.relevant = parameter.relevant.space().universe_set();
    noteCondition(parameter.relevant);
  }
  if (llvm::any_of(llvm::make_second_range(parameters), [](const Parameter &parameter) {
        return parameter.isUsed && !parameter.needsValue;
      })) {
    for (isl::set &domain : domains)
      domain = prologue.withShortBounds(domain, longestLoop);
    isl::set misleads = whereClampsMislead();
    chooseClamps();
    clampAll(misleads);
  }
  for (const auto &[name, parameter] : parameters)
    if (parameter.isUsed &&
        !(parameter.isClamped[true] && (parameter.isClamped[false] || parameter.isUnsigned)))
      requireLimit(name);
}

} // namespace gpuopt::raising
