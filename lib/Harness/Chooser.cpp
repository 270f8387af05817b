#include "Chooser.h"

#include "Branches.h"
#include "Iterations.h"
#include "Structures.h"
#include "gpuopt/Support/Widths.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;

/// The length of an array that nothing tells.
constexpr int64_t defaultElements = 4096;
/// No memory is larger, and the difference of two such offsets cannot overflow.
constexpr int64_t maxOffset = int64_t{1} << 60;
/// An integer of host code may count steps, or only limit them.
constexpr double maxRepeats = 64;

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
  int64_t bits = widthOf(type);
  return IntegerAttr::get(type, std::clamp(value, llvm::minIntN(bits), llvm::maxIntN(bits)));
}

SmallVector<RequireOp> Chooser::violations() const {
  Folder folder(*subject.scheduled, values);
  return llvm::filter_to_vector(subject.scheduled.get().getOps<RequireOp>(), [&](RequireOp op) {
    return folder.integer(op.getCondition()) == 0;
  });
}

std::vector<Extent> Chooser::extents() const {
  Scalars complete = values;
  Structure structure(subject, complete);
  // An inputs file gets an array even for a pointer that the function finds to be null.
  Scalars nonNull = complete;
  for (auto [index, argument] : llvm::enumerate(subject.arguments))
    if (argument.isNullTest())
      nonNull[index] = integer(index, 1);
  Folder imported(*subject.imported, complete);
  Folder cases[] = {{*subject.scheduled, complete}, {*subject.scheduled, nonNull}};
  std::vector<Extent> result;
  for (const Argument &pointer : subject.pointers()) {
    Extent &extent = result.emplace_back();
    int64_t size = pointer.elementBytes, begin = 0, end = pointer.isResult ? size : 0;
    for (Folder &scheduled : MutableArrayRef(cases).take_front(nonNull == complete ? 1 : 2)) {
      for (RangeOp range : pointer.ranges) {
        auto from = scheduled.integer(range.getBegin()), to = scheduled.integer(range.getEnd());
        if (!from || !to || range.getCertainty() == Certainty::unknown) {
          end = std::max(end, pointer.size.empty() ? defaultElements * size : 0);
        } else if (*from < *to) {
          begin = std::min(begin, std::max(*from, -maxOffset));
          end = std::max(end, std::min(*to, maxOffset));
        }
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
  structure.widen(result);
  return result;
}

/// Unlike a parameter, a file-scope array cannot be made as long as the accesses ask.
bool Chooser::overrunsVariable() const {
  Folder imported(*subject.imported, values), scheduled(*subject.scheduled, values);
  return llvm::any_of(subject.pointers(), [&](const Argument &pointer) {
    if (!pointer.isFileScope() || pointer.views.empty())
      return false;
    ArrayOp view = pointer.views.front();
    if (view.getSizes().empty())
      return false;
    int64_t bytes = imported.integer(view.getSizes()[0]).value_or(0) *
                    imported.integer(view.getStrides()[0]).value_or(0);
    return bytes > 0 && llvm::any_of(pointer.ranges, [&](RangeOp range) {
             return range.getCertainty() != Certainty::unknown &&
                    scheduled.integer(range.getEnd()) > bytes;
           });
  });
}

double Chooser::work(const Style &style) const {
  double largest = 1;
  for (unsigned index : freeIntegers)
    largest = std::max<double>(largest, integer(index));
  Folder folder(*subject.imported, values);
  double work = estimateIterations(*subject.imported, folder, largest), repeats = 1;
  for (auto [index, argument] : llvm::enumerate(subject.arguments))
    if (argument.isForHostCode)
      repeats *= std::max<double>(1, integer(index));
  work *= std::min(repeats, maxRepeats);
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
  bool fits = !overrunsVariable();
  constexpr double growth = 1.06;
  while (scale * growth <= style.largest) {
    setScale(scale * growth);
    if (work(style) > budget || (fits && overrunsVariable()))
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

static std::string spell(Attribute value, bool isSigned = true) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return llvm::toString(integer.getValue(), 10, isSigned);
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return spell(parts[0]) + "," + spell(parts[1]);
  return llvm::formatv("{0}", llvm::format("%g", cast<FloatAttr>(value).getValueAsDouble()));
}

void Chooser::describe(Problem &problem) const {
  problem.scalars = values;
  problem.plants = Structure(subject, problem.scalars).plants;
  problem.extents = extents();
  SmallVector<std::string> assignments;
  // Integers that may be subscripts or bounds stay below every size in sight.
  int64_t smallest = 16;
  for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
    if (argument.isPointer() || argument.isDerived)
      continue;
    if (argument.isNullTest()) {
      if (integer(index) == 0)
        assignments.push_back(argument.testedPointer + "=null");
      continue;
    }
    assignments.push_back(argument.name + "=" + spell(values[index], argument.kind == 'i'));
    if (argument.type.isIntOrIndex() && integer(index) > 0 &&
        findModes(subject.imported.get().getArgument(index)).empty())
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

  // An index from an array is often added to a size or a counter.
  int64_t longest = 0;
  for (auto [index, argument] : llvm::enumerate(subject.arguments))
    if (argument.type.isIntOrIndex() && !argument.isDerived && integer(index) < 1 << 27)
      longest = std::max(longest, integer(index));
  for (auto [pointer, extent] : llvm::zip(subject.pointers(), problem.extents))
    longest = std::max(longest, pointer.isOpenEnded ? 0 : extent.count);
  for (auto [pointer, extent] : llvm::zip(subject.pointers(), problem.extents))
    extent.count += pointer.isOpenEnded ? longest : 0;
}

RequireOp Chooser::choose(const Scalars &given, const Style &style, Problem &problem) {
  values = given;
  freeIntegers.clear();
  SmallVector<unsigned> hostIntegers;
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
    else if (argument.isNullTest() || argument.isDerived)
      values[index] = integer(index, 1);
    else if (argument.kind == 'b')
      values[index] = integer(index, style.signedReals);
    else if (isShiftAmount(subject.imported.get().getArgument(index)))
      values[index] = integer(index, 1 + random() % 7);
    else
      (argument.isForHostCode ? hostIntegers : freeIntegers).push_back(index);
  }
  // Beside known sizes they likely count steps. Otherwise they are the sizes.
  double share = std::pow(style.iterations, 1.0 / static_cast<double>(hostIntegers.size() + 1));
  double most = std::min(style.largest, freeIntegers.empty() ? share : 6);
  for (unsigned index : hostIntegers)
    values[index] = integer(index, std::llround(std::max(1.0, uniform(0.3, 1.1) * most)));
  chooseIntegers(style);
  satisfyAssumptions(style);
  describe(problem);
  problem.work = work(style);
  problem.values = style.signedReals ? GPUOPT_SIGNED : GPUOPT_POSITIVE;
  problem.misaligned = style.misaligned;
  SmallVector<RequireOp> violated = violations();
  return violated.empty() ? RequireOp() : violated.front();
}

RequireOp Chooser::chooseVaried(const Scalars &given, const Style &style, size_t round,
                                Problem &problem) {
  Scalars fixed = given;
  for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
    if (given[index] || !argument.type.isInteger() || argument.isNullTest() || argument.isDerived ||
        argument.kind == 'b')
      continue;
    // Left to grow with the sizes, a mode would always take the last `else`.
    SmallVector<int64_t> modes = findModes(subject.imported.get().getArgument(index));
    if (modes.size() == 1)
      modes.push_back(modes[0] == 0);
    if (!modes.empty())
      fixed[index] = integer(index, modes[(round + index) % modes.size()]);
  }
  if (choose(fixed, style, problem))
    return choose(given, style, problem);

  func::FuncOp function = *subject.imported;
  auto hasEmptyLoop = [&] {
    return llvm::any_of(findOutcomes(function, problem.scalars),
                        [](Outcome outcome) { return isLoop(outcome) && !outcome.getInt(); });
  };
  auto overruns = [&](const Scalars &scalars) {
    Folder folder(function, scalars);
    return countOverruns(function, folder);
  };
  for (unsigned index : SmallVector<unsigned>(freeIntegers)) {
    unsigned overrunCount = overruns(problem.scalars);
    if (style.largest == 1 || (overrunCount == 0 && !hasEmptyLoop()))
      break;
    Scalars trial = problem.scalars;
    auto with = [&](int64_t value) -> const Scalars & {
      trial[index] = integer(index, value);
      return trial;
    };
    size_t loops = countLoops(function, problem.scalars),
           loopsIfSmall = countLoops(function, with(2));
    unsigned fewest = overruns(with(2));
    if (fewest < overrunCount && loopsIfSmall >= loops) {
      // The largest value that fits, or for odd sizes a smaller one.
      int64_t old = cast<IntegerAttr>(problem.scalars[index]).getValue().getSExtValue();
      int64_t limit =
          *llvm::partition_point(llvm::seq<int64_t>(2, std::max<int64_t>(old, 2) + 1),
                                 [&](int64_t value) { return overruns(with(value)) <= fewest; });
      with(style.aligned || limit < 5 ? limit - 1 : (limit - 3) | 1);
    } else if (loopsIfSmall <= loops) {
      continue;
    }
    Attribute before = std::exchange(fixed[index], trial[index]);
    if (Problem better; choose(fixed, style, better))
      fixed[index] = before;
    else
      problem = better;
  }
  return {};
}
