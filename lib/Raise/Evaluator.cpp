// Turns integer arithmetic into polynomials in the sizes, whose coefficients are quasi-affine in
// the iterators. A result is congruent to its integer, and equal to it where it is known not to
// wrap.

#include "Evaluator.h"

#include "gpuopt/Analysis/Choice.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace gpuopt::raising {

/// isl's time grows exponentially with them. Beyond this a value counts as data.
constexpr int maxDivisions = 8;

static int mostDivisions(const isl::pw_aff &function) {
  int most = 0;
  isl::pw_multi_aff(function).foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    most = std::max(most, isl_aff_dim(piece.at(0).get(), isl_dim_div));
  });
  return most;
}

/// Sizes at which a subscript must not wrap yet, and those for a dividend, which may be a hash.
constexpr int64_t typicalExtent = 1 << 10;
constexpr int64_t typicalCount = 1 << 26;

Scope::Scope() : where(poly::setSpace(0).universe_set()), facts(where) {}

Scope Scope::restrictedTo(const isl::set &set) const {
  Scope inner = *this;
  inner.where = where.intersect(set).coalesce();
  return inner;
}

static bool neverWraps(Operation *op) {
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return flags && flags.hasNoSignedWrap();
}

bool isSignedComparison(CmpIPredicate predicate) {
  return llvm::is_contained(
      {CmpIPredicate::slt, CmpIPredicate::sle, CmpIPredicate::sgt, CmpIPredicate::sge}, predicate);
}

/// Integers are signless, so only their uses tell. Either answer gives correct results.
static bool looksUnsigned(Value value) {
  auto isSignedUse = [](Operation *user) {
    if (auto comparison = dyn_cast<arith::CmpIOp>(user))
      return isSignedComparison(comparison.getPredicate());
    return neverWraps(user) ||
           isa<arith::ExtSIOp, arith::IndexCastOp, arith::SIToFPOp, arith::DivSIOp, arith::RemSIOp,
               arith::ShRSIOp, arith::MinSIOp, arith::MaxSIOp, scf::ForOp>(user);
  };
  auto isUnsignedUse = [](Operation *user) {
    if (auto comparison = dyn_cast<arith::CmpIOp>(user))
      return comparison.getPredicate() >= CmpIPredicate::ult;
    return isa<arith::IndexCastUIOp, arith::DivUIOp, arith::RemUIOp, arith::ShRUIOp, arith::MinUIOp,
               arith::MaxUIOp>(user);
  };
  auto narrowsToSigned = [&](Operation *user) {
    return isa<arith::TruncIOp>(user) && llvm::any_of(user->getUsers(), isSignedUse);
  };
  if (value.getType().isIndex() || llvm::any_of(value.getUsers(), isSignedUse) ||
      (widthOf(value) < 64 && llvm::any_of(value.getUsers(), narrowsToSigned)))
    return false;
  return widthOf(value) < 64 ? llvm::none_of(value.getUsers(), llvm::IsaPred<arith::SelectOp>)
                             : llvm::any_of(value.getUsers(), isUnsignedUse);
}

Evaluator::Bits Evaluator::parameter(Value value, bool isUnsigned) {
  isl::pw_aff function =
      prologue.parameterIn(scope.where, value, isUnsigned).insert_domain(scope.where.space());
  return {Polynomial(function), !isUnsigned, isUnsigned};
}

/// Such a value is best left to the host, for which the magnitude of its operand does not matter.
static bool takesBitsOf(Value value, const Prologue &prologue) {
  return prologue.isArbitrary(value) &&
         isa<arith::AndIOp, arith::TruncIOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
             arith::RemUIOp, arith::ShRSIOp, arith::ShRUIOp>(value.getDefiningOp());
}

std::optional<Evaluator::Bits> Evaluator::bits(Value value) {
  if (!value.getType().isIntOrIndex() || widthOf(value) > 64)
    return std::nullopt;
  if (widthOf(value) == 1) {
    Condition test = condition(value);
    if (!test.isExact())
      return std::nullopt;
    return Bits{Polynomial(poly::simplified(test.mayHold.indicator_function(), scope.where)), false,
                true};
  }
  if (std::optional<int64_t> literal = getConstantIntValue(value))
    return Bits{Polynomial(constant(*literal)), true, *literal >= 0};

  if (std::optional<isl::pw_aff> meaning = prologue.meaningOf(value))
    return Bits{Polynomial(meaning->insert_domain(scope.where.space())), true};

  size_t requirements = prologue.requirementCount();
  std::optional<Bits> result;
  if (auto known = scope.counters.find(value); known != scope.counters.end()) {
    Counter counter = known->second;
    Polynomial iterator(poly::dimension(scope.where.space(), counter.dim));
    if (!counter.base)
      return Bits{iterator.scaled(counter.isNegated ? -1 : 1), true};
    if (std::optional<Polynomial> base = number(counter.base))
      return Bits{*base + iterator, true};
  } else if (isa<OpResult>(value) && !takesBitsOf(value, prologue) && --stepsLeft > 0) {
    result = ofOp(cast<OpResult>(value));
  }
  bool isInvariant = prologue.defines(value);
  if (result && llvm::all_of(result->value.terms, [&](const auto &term) {
        return term.second.n_piece() <= maxPieces && mostDivisions(term.second) <= maxDivisions;
      })) {
    if (isInvariant && result->value.terms.size() == 2)
      prologue.nameAfter(result->value.terms.rbegin()->first, value);
    return result;
  }
  prologue.keepRequirements(requirements);
  if (!isInvariant)
    return std::nullopt;
  std::optional<bool> isUnsigned = widthOf(value) == 64 ? prologue.readingOf(value) : std::nullopt;
  return parameter(value, isUnsigned.value_or(looksUnsigned(value)));
}

/// As `d` is in `if (m == 3) d = 2; else d = 1;`.
static bool isSetting(Value value) {
  std::optional<Choice> choice = asChoice(value);
  auto isFixed = [](Value arm) { return getConstantIntValue(arm) || isSetting(arm); };
  return choice && value.getType().isIntOrIndex() && widthOf(value) > 1 &&
         isFixed(choice->ifTrue) && isFixed(choice->ifFalse);
}

/// The cases of such values multiply in every set, so many are better off as parameters.
static bool isOneOfManySettings(Value value, const Prologue &prologue) {
  constexpr int mostSettings = 2;
  return prologue.defines(value) && isSetting(value) &&
         llvm::count_if(*prologue.getNest()->getBlock(), [](Operation &op) {
           return op.getNumResults() == 1 && isSetting(op.getResult(0));
         }) > mostSettings;
}

std::optional<Evaluator::Bits> Evaluator::ofOp(OpResult result) {
  Operation *op = result.getOwner();
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp>(op))
    return ofArithmetic(op);
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp,
          arith::IndexCastUIOp>(op))
    return ofCast(op);
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::FloorDivSIOp,
          arith::CeilDivSIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    return ofDivision(op);
  if (isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(op))
    return ofExtremum(op);
  if (auto choice = asChoice(result); choice && !isOneOfManySettings(result, prologue))
    return ofChoice(choice->condition, choice->ifTrue, choice->ifFalse);
  return isa<arith::AndIOp>(op) ? ofMask(op) : std::nullopt;
}

/// A polynomial with the same low 32 bits, and without the high ones of arbitrary values.
std::optional<Polynomial> Evaluator::lowWord(Value value) {
  if (widthOf(value) == 64 && prologue.isArbitrary(value)) {
    OpBuilder builder = prologue.builder();
    Type word = builder.getI32Type();
    auto known = llvm::find_if(value.getUsers(), [&](Operation *user) {
      return isa<arith::TruncIOp>(user) && user->getResult(0).getType() == word &&
             prologue.defines(user->getResult(0));
    });
    if (known != value.user_end())
      return parameter(known->getResult(0), true).value;
    if (!value.getType().isIndex())
      return parameter(arith::TruncIOp::create(builder, value.getLoc(), word, value), true).value;
  }
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) || widthOf(value) != 64 ||
      --stepsLeft <= 0)
    return subscript(value);
  std::optional<Polynomial> left = lowWord(op->getOperand(0));
  std::optional<Polynomial> right = left ? lowWord(op->getOperand(1)) : std::nullopt;
  if (!right)
    return std::nullopt;
  return isa<arith::AddIOp>(op) ? *left + *right : *left - *right;
}

/// `x & 7` is `x mod 8`, and `x & ~7` is the rest.
std::optional<Evaluator::Bits> Evaluator::ofMask(Operation *op) {
  int64_t mask = getConstantIntValue(op->getOperand(1)).value_or(INT64_MAX);
  int64_t low = mask < 0 ? ~mask : mask;
  if (low == INT64_MAX || !llvm::isMask_64(low))
    return std::nullopt;
  std::optional<Bits> operand;
  if (!llvm::isUInt<32>(mask))
    operand = bits(op->getOperand(0));
  else if (std::optional<Polynomial> word = lowWord(op->getOperand(0)))
    operand = Bits{*word};
  std::optional<isl::pw_aff> whole = operand ? operand->value.affine(prologue) : std::nullopt;
  if (!whole)
    return std::nullopt;
  if (mask > 0)
    return Bits{Polynomial(whole->mod(low + 1)), true, true};
  return Bits{Polynomial(whole->sub(whole->mod(low + 1))), operand->isSigned, operand->isUnsigned};
}

std::optional<Evaluator::Bits> Evaluator::ofArithmetic(Operation *op) {
  auto operand = [&](unsigned at) -> std::optional<Bits> {
    if (!neverWraps(op) || op->getResult(0).getType().isIndex())
      return bits(op->getOperand(at));
    std::optional<Polynomial> value = number(op->getOperand(at));
    return value ? std::optional(Bits{*value, true}) : std::nullopt;
  };
  std::optional<Bits> left = operand(0);
  std::optional<Bits> right = left ? operand(1) : std::nullopt;
  if (!right)
    return std::nullopt;
  std::optional<Polynomial> result;
  if (isa<arith::AddIOp>(op))
    result = left->value + right->value;
  else if (isa<arith::SubIOp>(op))
    result = left->value - right->value;
  else if (isa<arith::MulIOp>(op))
    result = left->value.times(right->value, prologue);
  else if (int64_t shift = right->value.literal().value_or(-1); shift >= 0 && shift < 63)
    result = left->value.scaled(int64_t{1} << shift);
  if (!result)
    return std::nullopt;
  // As in the affine dialect, arithmetic on indices means what it means in mathematics.
  bool isExact = neverWraps(op) || op->getResult(0).getType().isIndex();
  return Bits{*result, isExact && left->isSigned && right->isSigned};
}

std::optional<Evaluator::Bits> Evaluator::ofCast(Operation *op) {
  Value source = op->getOperand(0);
  unsigned width = widthOf(op->getResult(0));
  if (widthOf(source) < width || neverWraps(op)) {
    bool isUnsigned = isa<arith::ExtUIOp, arith::IndexCastUIOp>(op);
    std::optional<Polynomial> value = number(source, isUnsigned);
    return value ? std::optional(Bits{*value, true, isUnsigned}) : std::nullopt;
  }
  std::optional<Bits> value = bits(source);
  if (value && widthOf(source) > width)
    value->isSigned = value->isUnsigned = false;
  return value;
}

std::optional<Evaluator::Bits> Evaluator::ofDivision(Operation *op) {
  bool isUnsigned = isa<arith::DivUIOp, arith::RemUIOp, arith::ShRUIOp>(op);
  bool isRemainder = isa<arith::RemSIOp, arith::RemUIOp>(op);
  std::optional<Polynomial> dividend = exact(op->getOperand(0), isUnsigned, typicalCount);
  std::optional<isl::pw_aff> by = dividend ? affine(op->getOperand(1), isUnsigned) : std::nullopt;
  if (!by)
    return std::nullopt;
  auto result = [&](const isl::pw_aff &value) {
    return Bits{Polynomial(poly::simplified(value, scope.where)), !isUnsigned, isUnsigned};
  };
  int64_t divisor = literalValue(*by).value_or(-1);
  if (isa<arith::ShRSIOp, arith::ShRUIOp>(op))
    divisor = divisor >= 0 && divisor < 63 ? int64_t{1} << divisor : -1;
  if (divisor > 0 && !isRemainder && dividend->content() % divisor == 0)
    return Bits{dividend->divided(divisor), !isUnsigned, isUnsigned};

  std::optional<isl::pw_aff> value = dividend->affine(prologue);
  if (!value)
    return std::nullopt;
  if (divisor <= 0) {
    // The wrap of a periodic boundary, such as `(i + n - 1) % n`.
    isl::set isNear = value->ge_set(constant(0)).intersect(value->lt_set(by->scale(3)));
    isl::set defined = scope.where.intersect(by->ne_set(constant(0)));
    if (!isRemainder || !defined.is_subset(isNear))
      return std::nullopt;
    auto wrap = [&](const isl::pw_aff &position) {
      return position.lt_set(*by).indicator_function().cond(position, position.sub(*by));
    };
    return result(wrap(wrap(*value)));
  }
  if (isa<arith::DivSIOp>(op))
    return result(value->tdiv_q(constant(divisor)));
  if (isa<arith::RemSIOp>(op))
    return result(value->tdiv_r(constant(divisor)));
  if (isa<arith::CeilDivSIOp>(op))
    return result(value->scale_down(divisor).ceil());
  return result(isRemainder ? value->mod(divisor) : value->scale_down(divisor).floor());
}

std::optional<Evaluator::Bits> Evaluator::ofExtremum(Operation *op) {
  bool isUnsigned = isa<arith::MinUIOp, arith::MaxUIOp>(op);
  auto operand = [&](unsigned at) {
    std::optional<Polynomial> known = comparand(op->getOperand(at), isUnsigned);
    return known ? known->affine(prologue) : std::nullopt;
  };
  std::optional<isl::pw_aff> left = operand(0);
  std::optional<isl::pw_aff> right = left ? operand(1) : std::nullopt;
  if (!right)
    return std::nullopt;
  isl::pw_aff value =
      isa<arith::MinSIOp, arith::MinUIOp>(op) ? left->min(*right) : left->max(*right);
  return Bits{Polynomial(poly::simplified(value, scope.where)), !isUnsigned, isUnsigned};
}

std::optional<Evaluator::Bits> Evaluator::ofChoice(Value test, Value ifTrue, Value ifFalse) {
  Condition taken = condition(test);
  if (!taken.isExact())
    return std::nullopt;
  auto side = [&](bool branch) {
    llvm::SaveAndRestore restricted(scope.where, scope.where.intersect(taken.branch(branch)));
    return bits(branch ? ifTrue : ifFalse);
  };
  std::optional<Bits> first = side(true);
  std::optional<Bits> second = first ? side(false) : std::nullopt;
  if (!second)
    return std::nullopt;
  Polynomial difference = first->value - second->value;
  for (isl::pw_aff &term : llvm::make_second_range(difference.terms))
    term = taken.mayHold.indicator_function().cond(term, constant(0));
  Polynomial value = second->value + difference;
  for (isl::pw_aff &term : llvm::make_second_range(value.terms))
    term = poly::simplified(term, scope.where);
  return Bits{value, first->isSigned && second->isSigned, first->isUnsigned && second->isUnsigned};
}

/// `cap ? cap : SIZE_MAX` wraps on purpose.
static bool mayChooseGreatest(Value value, const Prologue &prologue) {
  std::optional<Choice> choice = prologue.defines(value) ? asChoice(value) : std::nullopt;
  return choice && (getConstantIntValue(choice->ifTrue).value_or(0) < 0 ||
                    getConstantIntValue(choice->ifFalse).value_or(0) < 0);
}

std::optional<Polynomial> Evaluator::exact(Value value, bool isUnsigned, int64_t typicalSize) {
  size_t requirements = prologue.requirementCount();
  std::optional<Bits> known = bits(value);
  if (!known)
    return std::nullopt;
  if ((isUnsigned ? known->isUnsigned : known->isSigned) ||
      (!(isUnsigned && mayChooseGreatest(value, prologue)) &&
       fits(known->value, value, isUnsigned, typicalSize)))
    return known->value;
  prologue.keepRequirements(requirements);
  // Of a 64-bit dividend the stub would have to check that it is small.
  if (prologue.defines(value) && (widthOf(value) < 64 || typicalSize != typicalCount))
    return parameter(value, isUnsigned).value;
  return std::nullopt;
}

std::optional<Polynomial> Evaluator::number(Value value, bool isUnsigned) {
  return exact(value, isUnsigned, typicalExtent);
}

std::optional<isl::pw_aff> Evaluator::affine(Value value, bool isUnsigned) {
  size_t requirements = prologue.requirementCount();
  std::optional<Polynomial> known = number(value, isUnsigned);
  std::optional<isl::pw_aff> function = known ? known->affine(prologue) : std::nullopt;
  if (!function)
    prologue.keepRequirements(requirements);
  return function;
}

std::optional<Polynomial> Evaluator::span(Value value) {
  llvm::SaveAndRestore inSpan(isInSpan, true);
  return comparand(value, /*isUnsigned=*/true);
}

std::optional<Polynomial> Evaluator::subscript(Value value) {
  std::optional<Bits> known = bits(value);
  return known ? std::optional(known->value) : std::nullopt;
}

isl::pw_aff evaluateInvariant(Prologue &prologue, Value value) {
  std::optional<Polynomial> known = Evaluator(prologue, Scope()).subscript(value);
  std::optional<isl::pw_aff> function = known ? known->affine(prologue) : std::nullopt;
  if (!function)
    return prologue.parameter(value, false);
  return isl::manage(isl_pw_aff_project_domain_on_params(function->release()));
}

} // namespace gpuopt::raising
