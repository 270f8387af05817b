#include "Problems.h"

#include "Iterations.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "runner/protocol.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace mlir;
using namespace gpuopt;

namespace {

/// How the free integers of one problem are chosen.
struct Style {
  /// They grow until the work reaches `iterations`, or one reaches about `largest`.
  double iterations, largest;
  /// Multiples of a power of two, which select a kernel's fast path; otherwise odd.
  bool aligned = false;
  /// The integer that stays small, so that the others can span whole tiles.
  enum Thin : uint8_t { none, first, last } thin = none;
  bool signedReals = false, misaligned = false;
  /// How many elements of the longest array count as one iteration. Elements that are only made
  /// and compared cost less than those that are computed.
  double elementsPerIteration = 8;
};

constexpr Style checkStyles[] = {
    {.iterations = 1, .largest = 1},
    {.iterations = 2e3, .largest = 40, .signedReals = true},
    {.iterations = 2e5, .largest = 5000, .misaligned = true},
    {.iterations = 1e6, .largest = 32000, .thin = Style::first, .signedReals = true},
    {.iterations = 6e5,
     .largest = 32000,
     .aligned = true,
     .thin = Style::last,
     .signedReals = true},
};
constexpr Style timedStyle = {
    .iterations = 1 << 26, .largest = 1 << 26, .aligned = true, .signedReals = true};

/// The length of an array that nothing tells.
constexpr int64_t defaultElements = 4096;

class Chooser {
public:
  Chooser(const Subject &subject, unsigned seed);

  /// Returns an assumption that no choice satisfies, or null.
  RequireOp choose(const Scalars &given, const Style &style, Problem &problem);

private:
  Attribute integer(unsigned index, int64_t value) const;
  int64_t integer(unsigned index) const {
    return cast<IntegerAttr>(values[index]).getValue().getSExtValue();
  }
  double uniform(double low, double high) { return low + (high - low) * 0x1p-32 * random(); }

  SmallVector<RequireOp> violations() const;
  std::vector<Extent> extents() const;
  double work(const Style &style) const;
  void chooseIntegers(const Style &style);
  int64_t proposeValue(unsigned index);
  void satisfyAssumptions(const Style &style);
  void describe(Problem &problem) const;

  const Subject &subject;
  std::mt19937 random;
  /// Those that the assumptions mention.
  SmallVector<int64_t> constants = {1, 2};
  Scalars values;
  SmallVector<unsigned> freeIntegers;
};

} // namespace

/// Whether a value is a number of bits to shift by, which C requires to be small.
static bool isShiftAmount(Value value) {
  return llvm::any_of(value.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(user))
      return use.getOperandNumber() == 1;
    return isa<CastOpInterface>(user) && isShiftAmount(user->getResult(0));
  });
}

Chooser::Chooser(const Subject &subject, unsigned seed) : subject(subject), random(seed) {
  for (auto constant : subject.scheduled.get().getOps<arith::ConstantOp>())
    if (auto value = dyn_cast<IntegerAttr>(constant.getValue()))
      if (int64_t size = value.getValue().abs().getLimitedValue(1 << 30);
          0 < size && size < 1 << 30)
        constants.push_back(size);
}

Attribute Chooser::integer(unsigned index, int64_t value) const {
  Type type = subject.arguments[index].type;
  int64_t bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return IntegerAttr::get(type, std::clamp(value, llvm::minIntN(bits), llvm::maxIntN(bits)));
}

SmallVector<RequireOp> Chooser::violations() const {
  Folder folder(*subject.scheduled, values);
  return llvm::filter_to_vector(subject.scheduled.get().getOps<RequireOp>(), [&](RequireOp op) {
    return folder.integer(op.getCondition()) == 0;
  });
}

std::vector<Extent> Chooser::extents() const {
  Folder imported(*subject.imported, values), scheduled(*subject.scheduled, values);
  std::vector<Extent> result;
  for (const Argument &pointer : subject.pointers()) {
    Extent &extent = result.emplace_back();
    int64_t size = pointer.elementBytes, begin = 0, end = pointer.isResult ? size : 0;
    for (RangeOp range : pointer.ranges) {
      auto from = scheduled.integer(range.getBegin()), to = scheduled.integer(range.getEnd());
      if (!from || !to || range.getCertainty() == Certainty::unknown) {
        end = std::max(end, pointer.size.empty() ? defaultElements * size : 0);
      } else if (*from < *to) {
        begin = std::min(begin, *from);
        end = std::max(end, *to);
      }
    }
    for (ArrayOp view : pointer.views) {
      SmallVector<int64_t> sizes;
      for (auto [length, stride] : llvm::zip(view.getSizes(), view.getStrides()))
        if (imported.integer(stride) >= size)
          sizes.push_back(std::max<int64_t>(0, imported.integer(length).value_or(0)));
      if (sizes.empty() || sizes.size() > GPUOPT_MAX_RANK)
        continue;
      if (view.getBounded())
        end = std::max(end, sizes[0] * imported.integer(view.getStrides()[0]).value_or(0));
      if (!llvm::is_contained(llvm::drop_begin(sizes), 0))
        extent.innerSizes.assign(sizes.begin() + 1, sizes.end());
    }
    extent.first = llvm::divideFloorSigned(begin, size);
    extent.count = llvm::divideCeilSigned(end, size) - extent.first;
  }
  return result;
}

double Chooser::work(const Style &style) const {
  double largest = 1;
  for (unsigned index : freeIntegers)
    largest = std::max<double>(largest, integer(index));
  Folder folder(*subject.imported, values);
  double work = estimateIterations(*subject.imported, folder, largest);
  for (const Extent &extent : extents())
    work = std::max(work, extent.count / style.elementsPerIteration);
  return work;
}

void Chooser::chooseIntegers(const Style &style) {
  SmallVector<double> weights =
      llvm::map_to_vector(freeIntegers, [&](unsigned) { return uniform(0.75, 1.25); });
  if (weights.size() > 1 && style.thin != Style::none)
    (style.thin == Style::first ? weights.front() : weights.back()) = 0.2;

  auto setScale = [&](double scale) {
    for (auto [index, weight] : llvm::zip(freeIntegers, weights)) {
      auto value = static_cast<uint64_t>(weight * scale);
      uint64_t multiple = std::clamp<uint64_t>(llvm::bit_floor(value / 2), 4, 128);
      value = style.aligned ? std::max(multiple, value / multiple * multiple) : value | 1;
      values[index] = integer(index, static_cast<int64_t>(value));
    }
  };
  // Where the given arguments or fixed loops already exceed the budget, the rest grow a little.
  double scale = std::min(style.largest, 4.0);
  setScale(scale);
  double budget = std::max(style.iterations, 2 * work(style));
  constexpr double growth = 1.06;
  while (scale * growth <= style.largest) {
    setScale(scale * growth);
    if (work(style) > budget)
      break;
    scale *= growth;
  }
  setScale(scale);
}

/// A value of the kind that assumptions ask for: `lda >= n`, `x + w <= width`, `n % 4 == 0`.
int64_t Chooser::proposeValue(unsigned index) {
  SmallVector<int64_t> integers;
  for (auto [other, value] : llvm::enumerate(values))
    if (isa_and_present<IntegerAttr>(value) && std::abs(integer(other)) < 1 << 30)
      integers.push_back(integer(other));
  auto pick = [&](ArrayRef<int64_t> from) {
    return from.empty() ? 1 : from[random() % from.size()];
  };
  int64_t a = pick(integers), b = pick(integers), c = pick(constants), old = integer(index);
  int64_t proposals[] = {a,         a + b,
                         a * b,     a + c,
                         a - c,     a - b,
                         a * c,     a / 2,
                         c,         llvm::divideCeilSigned(old, c) * c,
                         old / 2,   old * 2,
                         a + b + c, a * (old / std::max<int64_t>(a, 1) + 1)};
  return std::max<int64_t>(0, pick(proposals) + pick({0, 0, 0, 1, -1}));
}

/// A local search. Each round makes the smallest change to one integer that mends the most.
void Chooser::satisfyAssumptions(const Style &style) {
  for (int round = 0; round < 32 && !freeIntegers.empty(); ++round) {
    size_t violated = violations().size();
    if (violated == 0)
      return;
    std::tuple<size_t, bool, double, unsigned, int64_t> best = {violated + 1, true, 0, 0, 0};
    for (size_t attempt = 0; attempt < 150 * freeIntegers.size(); ++attempt) {
      unsigned index = freeIntegers[attempt % freeIntegers.size()];
      int64_t old = integer(index), value = proposeValue(index);
      values[index] = integer(index, value);
      size_t left = violations().size();
      // Where no single change helps, a random one may open the way.
      double distance =
          left < violated ? std::abs(std::log((value + 1.0) / (old + 1.0))) : uniform(0, 1);
      if (left < violated || value <= 2 * old + 2)
        best = std::min(best, {left, value == 0, distance, index, value});
      values[index] = integer(index, old);
    }
    auto [left, isEmpty, distance, index, value] = best;
    if (left > violated)
      continue;
    // Leave slack where that is allowed, so that a row has padding after it.
    int64_t slack = value > integer(index) ? (style.aligned ? 4 : 2) : 0;
    values[index] = integer(index, value + slack);
    if (violations().size() > left)
      values[index] = integer(index, value);
  }
}

static std::string spell(Attribute value) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return llvm::toString(integer.getValue(), 10, !integer.getType().isInteger(1));
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return spell(parts[0]) + "," + spell(parts[1]);
  return llvm::formatv("{0}", llvm::format("%g", cast<FloatAttr>(value).getValueAsDouble()));
}

void Chooser::describe(Problem &problem) const {
  problem.scalars = values;
  problem.extents = extents();
  SmallVector<std::string> assignments;
  // Integers that may be subscripts or bounds stay below every size in sight.
  int64_t smallest = 16;
  for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
    if (argument.isPointer())
      continue;
    assignments.push_back(argument.name + "=" + spell(values[index]));
    if (argument.type.isIntOrIndex() && integer(index) > 0)
      smallest = std::min(smallest, integer(index));
  }
  problem.label = assignments.empty() ? "no scalars" : llvm::join(assignments, " ");

  bool dependsOnData = false;
  for (auto [pointer, extent] : llvm::zip(subject.pointers(), problem.extents)) {
    if (llvm::all_of(pointer.ranges,
                     [](RangeOp r) { return r.getCertainty() == Certainty::certain; }))
      continue;
    dependsOnData = true;
    int64_t length = extent.count;
    llvm::to_integer(pointer.size, length);
    smallest = length > 0 ? std::min(smallest, length) : smallest;
  }
  problem.lowestInteger = dependsOnData ? 0 : 1;
  problem.highestInteger = dependsOnData ? smallest - 1 : 99;
}

RequireOp Chooser::choose(const Scalars &given, const Style &style, Problem &problem) {
  values = given;
  freeIntegers.clear();
  auto real = [&](Type type) { return FloatAttr::get(type, std::round(uniform(50, 150)) / 100); };
  for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
    Type type = argument.type;
    if (values[index] || argument.isPointer())
      continue;
    if (auto complex = dyn_cast<ComplexType>(type))
      values[index] = ArrayAttr::get(
          type.getContext(), {real(complex.getElementType()), real(complex.getElementType())});
    else if (isa<FloatType>(type))
      values[index] = real(type);
    else if (type.isInteger(1))
      values[index] = BoolAttr::get(type.getContext(), style.signedReals);
    else if (isShiftAmount(subject.imported.get().getArgument(index)))
      values[index] = integer(index, 1 + random() % 7);
    else
      freeIntegers.push_back(index);
  }
  chooseIntegers(style);
  satisfyAssumptions(style);
  describe(problem);
  problem.signedReals = style.signedReals;
  problem.misaligned = style.misaligned;
  SmallVector<RequireOp> violated = violations();
  return violated.empty() ? RequireOp() : violated.front();
}

static LogicalResult reportUnsatisfied(RequireOp assumption, const Problem &problem) {
  return emitError(assumption.getLoc())
         << "the kernels assume " << assumption.getWhat() << ", which is false with "
         << problem.label << "; give values that satisfy it with --arg";
}

FailureOr<std::vector<Problem>> gpuopt::chooseProblems(const Subject &subject, const Scalars &given,
                                                       bool timed, unsigned seed) {
  Scalars small = given;
  for (Attribute &value : small)
    if (auto integer = dyn_cast_if_present<IntegerAttr>(value); timed && integer)
      value = integer.getValue().abs().ugt(16) ? Attribute() : value;

  Chooser chooser(subject, seed);
  std::vector<Problem> problems;
  Problem problem;
  RequireOp unsatisfied;
  for (const Style &style : checkStyles) {
    unsatisfied = chooser.choose(small, style, problem);
    // The same sizes are worth a second run only with other signs or another alignment.
    bool isRepeat = llvm::any_of(problems, [&](const Problem &other) {
      auto isSameSize = [](Attribute a, Attribute b) { return a == b || !isa<IntegerAttr>(a); };
      return llvm::equal(other.scalars, problem.scalars, isSameSize) &&
             other.signedReals == problem.signedReals && other.misaligned >= problem.misaligned;
    });
    if (!unsatisfied && !isRepeat)
      problems.push_back(problem);
  }
  if (timed) {
    unsatisfied = chooser.choose(given, timedStyle, problem);
    problem.timed = true;
    problems.push_back(problem);
  }
  if (unsatisfied && (timed || problems.empty()))
    return reportUnsatisfied(unsatisfied, problem);
  return problems;
}

FailureOr<Problem> gpuopt::chooseLargeProblem(const Subject &subject, const Scalars &given,
                                              bool makesArrays, unsigned seed) {
  Style style = timedStyle;
  style.iterations = makesArrays ? 0x1p31 : 0x1p37;
  style.elementsPerIteration = (makesArrays ? 0x1p22 : 0x1p27) / style.iterations;
  Problem problem;
  if (RequireOp unsatisfied = Chooser(subject, seed).choose(given, style, problem))
    return reportUnsatisfied(unsatisfied, problem);
  return problem;
}

static Attribute parseValue(Type type, StringRef text) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    auto [realText, imaginaryText] = text.split(',');
    Attribute real = parseValue(complex.getElementType(), realText);
    Attribute imaginary =
        parseValue(complex.getElementType(), imaginaryText.empty() ? "0" : imaginaryText);
    return real && imaginary ? ArrayAttr::get(type.getContext(), {real, imaginary}) : Attribute();
  }
  if (double real = 0; isa<FloatType>(type))
    return llvm::to_float(text, real) ? FloatAttr::get(type, real) : Attribute();
  int64_t integer = 0;
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (!llvm::to_integer(text, integer, 10) ||
      !(llvm::isIntN(bits, integer) || llvm::isUIntN(bits, integer)))
    return {};
  return IntegerAttr::get(type, APInt(bits, integer, integer < 0));
}

llvm::Expected<Scalars> gpuopt::parseScalars(const Subject &subject,
                                             ArrayRef<std::string> assignments) {
  Scalars values(subject.arguments.size());
  for (StringRef assignment : assignments) {
    auto [name, text] = assignment.split('=');
    auto found = llvm::find_if(subject.arguments, [&](const Argument &argument) {
      return !argument.isPointer() && argument.name == name;
    });
    if (found == subject.arguments.end()) {
      SmallVector<StringRef> names;
      for (const Argument &argument : subject.arguments)
        if (!argument.isPointer())
          names.push_back(argument.name);
      return llvm::createStringError(subject.name + " has no scalar argument '" + name +
                                     "'; it has " +
                                     (names.empty() ? "none" : llvm::join(names, ", ")));
    }
    if (!(values[found - subject.arguments.begin()] = parseValue(found->type, text)))
      return llvm::createStringError("'" + text + "' is not a value that " + name + " can hold");
  }
  return values;
}
