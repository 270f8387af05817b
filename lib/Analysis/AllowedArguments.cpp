#include "AllowedArguments.h"

#include "gpuopt/C/Signature.h"
#include "gpuopt/Dialect/Origins.h"
#include "gpuopt/Polyhedral/Points.h"
#include "gpuopt/Support/Widths.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace gpuopt {

/// Products of two such numbers fit 64 bits.
constexpr int64_t largestTried = INT32_MAX;

/// MLIR's integers have no sign, but the way in which the C widens or compares one tells it.
static bool isUnsigned(Value value) {
  return value.getType().isInteger(1) || llvm::any_of(value.getUsers(), [](Operation *user) {
           auto comparison = dyn_cast<arith::CmpIOp>(user);
           return isa<arith::IndexCastUIOp, arith::ExtUIOp, arith::UIToFPOp>(user) ||
                  (comparison && comparison.getPredicate() >= arith::CmpIPredicate::ult);
         });
}

static bool isSignExtended(Value value) {
  return llvm::any_of(value.getUsers(), llvm::IsaPred<arith::IndexCastOp, arith::ExtSIOp>);
}

/// A `_Bool` is passed as a byte.
static bool isBoolean(func::FuncOp function, BlockArgument argument) {
  c::SignatureAttr signature = c::signatureOf(function);
  ArgumentAttr origin = originOf(argument);
  Type type = signature && origin ? c::resolve(signature, origin.getValue()).type : nullptr;
  const c::Scalar *number = type ? c::scalarOf(type) : nullptr;
  return number && number->kind == c::ScalarKind::Bool;
}

AllowedArguments::AllowedArguments(NestOp nest) : nest(nest) {
  auto function = nest->getParentOfType<func::FuncOp>();
  if (!function)
    return;
  for (BlockArgument argument : function.getArguments()) {
    Type type = argument.getType();
    if (!type.isIntOrIndex())
      continue;
    if (isBoolean(function, argument)) {
      arguments.push_back({argument, 0, 1});
      continue;
    }
    unsigned width = std::min(widthOf(type), 64U);
    bool hasNoSign = isUnsigned(argument) && (width == 64 || !isSignExtended(argument));
    arguments.push_back({argument, hasNoSign ? 0 : llvm::minIntN(width),
                         llvm::maxIntN(hasNoSign && width < 64 ? width + 1 : width)});
  }
  llvm::append_range(requirements, function.getOps<RequireOp>());
  for (Operation &op : function.front()) {
    if (APInt number; matchPattern(&op, m_ConstantInt(&number)) && number.isSignedIntN(31))
      constants.insert(number.getSExtValue());
    op.getAttrDictionary().walk([&](AffineMapAttr map) {
      for (AffineExpr result : map.getValue().getResults())
        result.walk([&](AffineExpr part) {
          if (auto term = dyn_cast<AffineConstantExpr>(part);
              term && llvm::isInt<31>(term.getValue()))
            constants.insert(std::abs(term.getValue()));
        });
    });
  }
}

Folder AllowedArguments::folderFor(const Values &values) const {
  Folder folder;
  for (auto [argument, value] : llvm::zip_equal(arguments, values)) {
    Type type = argument.value.getType();
    folder.set(argument.value, type.isIndex() || type.getIntOrFloatBitWidth() >= 64
                                   ? value
                                   : llvm::SignExtend64(value, type.getIntOrFloatBitWidth()));
  }
  return folder;
}

unsigned AllowedArguments::countViolations(const Values &values) const {
  Folder folder = folderFor(values);
  return llvm::count_if(requirements,
                        [&](RequireOp op) { return folder.integer(op.getCondition()) == 0; });
}

isl::set AllowedArguments::fix(isl::set set, const Values &values) const {
  Folder folder = folderFor(values);
  for (auto [at, name] : llvm::enumerate(poly::parameterNames(set.space())))
    if (Value parameter = parameterValue(nest, name))
      if (std::optional<int64_t> value = folder.integer(parameter))
        set = isl::manage(isl_set_fix_val(set.release(), isl_dim_param, at,
                                          isl::val(poly::context(), *value).release()));
  return set;
}

/// What may mend an assumption: small numbers, and those near the others, their sums and products.
AllowedArguments::Values AllowedArguments::candidates(const Values &values) const {
  Values near = {1, 3, 8, 16};
  llvm::append_range(near, constants);
  for (int64_t first : values)
    for (int64_t second : values)
      if (std::abs(first) <= largestTried && std::abs(second) <= largestTried)
        llvm::append_values(near, first, first + second, first * second);
  Values all = {-1};
  for (int64_t value : near)
    llvm::append_values(all, value, value + 1, value - 1);
  llvm::sort(all, [](int64_t a, int64_t b) {
    return std::pair(a <= 0, std::abs(a)) < std::pair(b <= 0, std::abs(b));
  });
  all.erase(llvm::unique(all), all.end());
  return all;
}

std::optional<AllowedArguments::Values>
AllowedArguments::repair(Values values, ArrayRef<BlockArgument> pinned, Faults faults) const {
  for (auto [argument, value] : llvm::zip_equal(arguments, values))
    value = std::clamp(value, argument.least, argument.greatest);
  unsigned least = faults(values);
  auto improve = [&] {
    for (int64_t candidate : candidates(values)) {
      for (auto [at, argument] : llvm::enumerate(arguments)) {
        if (candidate < argument.least || candidate > argument.greatest ||
            candidate == values[at] || llvm::is_contained(pinned, argument.value))
          continue;
        if (--triesLeft < 0)
          return false;
        int64_t before = std::exchange(values[at], candidate);
        if (unsigned count = faults(values); count < least) {
          least = count;
          return true;
        }
        values[at] = before;
      }
    }
    return false;
  };
  while (least != 0)
    if (!improve())
      return std::nullopt;
  return values;
}

/// The argument of which a parameter is a mere conversion, or null.
const AllowedArguments::Argument *AllowedArguments::argumentBehind(StringRef parameter) const {
  Value value = parameterValue(nest, parameter);
  while (value && value.getDefiningOp<CastOpInterface>())
    value = value.getDefiningOp()->getOperand(0);
  const auto *found = llvm::find_if(arguments, [&](const Argument &a) { return a.value == value; });
  return found == arguments.end() ? nullptr : found;
}

std::optional<AllowedArguments::Values> AllowedArguments::findFor(const isl::set &set) const {
  // A conflict that has vanished counts for more than any assumption.
  auto faults = [&](const Values &values) {
    return countViolations(values) + (fix(set, values).is_empty() ? requirements.size() + 1 : 0);
  };
  auto names = poly::parameterNames(set.space());
  for (int atLeast : {INT_MIN, 2, 4, 16, 256}) {
    isl::set wanted = set;
    for (const std::string &name : names) {
      const Argument *argument = argumentBehind(name);
      if (!argument)
        continue;
      isl::pw_aff value = poly::parameter(set.space(), name);
      auto from = [&](int64_t bound) { return value.ge_set(poly::constant(set.space(), bound)); };
      wanted = wanted.intersect(from(argument->least))
                   .intersect(value.le_set(poly::constant(set.space(), argument->greatest)));
      if (isl::set large = wanted.intersect(from(atLeast)); atLeast > 0 && !large.is_empty())
        wanted = large;
    }
    if (wanted.is_empty())
      return std::nullopt;
    Values start(arguments.size(), std::max(atLeast, 1));
    for (auto [name, value] :
         llvm::zip_equal(names, poly::coordinates(poly::smallPoint(wanted), isl_dim_param)))
      if (const Argument *argument = argumentBehind(name))
        start[argument - arguments.begin()] = value.num_si();
    triesLeft = 1024;
    if (std::optional<Values> values = repair(start, {}, faults))
      return values;
  }
  return std::nullopt;
}

std::optional<AllowedArguments::Values> AllowedArguments::complete(ArrayRef<BlockArgument> given,
                                                                   ArrayRef<int64_t> values) const {
  Values start(arguments.size(), values.empty() ? 1 : *llvm::max_element(values));
  for (auto [at, argument] : llvm::enumerate(arguments))
    if (const auto *found = llvm::find(given, argument.value); found != given.end())
      start[at] = values[found - given.begin()];
  return repair(start, given, [&](const Values &all) { return countViolations(all); });
}

SmallVector<std::string> AllowedArguments::spell(const Values &values,
                                                 ArrayRef<Value> wanted) const {
  llvm::SetVector<Value> sources(wanted.begin(), wanted.end());
  for (size_t at = 0; at < sources.size(); ++at)
    if (Operation *op = sources[at].getDefiningOp())
      op->walk([&](Operation *inner) { sources.insert_range(inner->getOperands()); });
  SmallVector<std::string> words;
  for (auto [argument, value] : llvm::zip_equal(arguments, values))
    if (ArgumentAttr origin = originOf(argument.value); origin && sources.contains(argument.value))
      words.push_back(origin.getValue().str() + "=" + std::to_string(value));
  return words;
}

} // namespace gpuopt
