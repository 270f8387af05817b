#include "Witness.h"

#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;

namespace gpuopt {

using Integers = SmallVector<int64_t>;

constexpr int64_t largestArgument = 16;
constexpr size_t iterationsPerSide = 1024;
constexpr int64_t stepsPerSearch = 4096;

namespace {
/// Computes values from those that were set, by folding.
class Folder {
public:
  void set(Value value, int64_t number) {
    known[value] = IntegerAttr::get(value.getType(), number);
  }

  /// Nothing where the C is undefined, as in a division by zero.
  std::optional<int64_t> integer(Value value) {
    auto number = dyn_cast_if_present<IntegerAttr>(fold(value));
    return number ? number.getValue().trySExtValue() : std::nullopt;
  }

private:
  Attribute fold(Value value) {
    Operation *op = value.getDefiningOp();
    if (!op || known.contains(value))
      return known.lookup(value);
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value v) { return fold(v); });
    // A fold may edit its op.
    OwningOpRef<Operation *> copy = op->clone();
    SmallVector<OpFoldResult> results;
    Attribute result;
    if (!llvm::is_contained(operands, nullptr) && succeeded(copy->fold(operands, results)) &&
        !results.empty()) {
      auto same = dyn_cast<Value>(results.front());
      result = same ? fold(same) : cast<Attribute>(results.front());
    }
    return known[value] = result;
  }

  DenseMap<Value, Attribute> known;
};

struct Touch {
  Integers iteration;
  Integers element;
};

class Search {
public:
  explicit Search(const Dependence &dependence)
      : source(dependence.source), sink(dependence.sink), pairs(dependence.pairs),
        nest(source.op->getParentOfType<NestOp>()) {}

  LogicalResult findInputs();
  std::optional<Witness> run();

private:
  bool isComputable(Value value);
  std::optional<Witness> tryArguments(ArrayRef<int64_t> values);
  std::multimap<Integers, Touch> touchesByPlace(const Access &access, const isl::set &iterations,
                                                Folder &folder);
  std::optional<Integers> placeOf(const Access &access, const Integers &element,
                                  Folder &folder) const;

  Access source;
  Access sink;
  isl::map pairs;
  NestOp nest;
  SmallVector<BlockArgument> arguments;
  DenseSet<Value> visited;
  int64_t stepsLeft = stepsPerSearch;
};
} // namespace

static ArgumentAttr originOf(BlockArgument argument) {
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return function ? function.getArgAttrOfType<ArgumentAttr>(argument.getArgNumber(), attr::argument)
                  : nullptr;
}

static Integers coordinatesOf(const isl::point &point) {
  Integers values;
  for (int at : llvm::seq(isl_space_dim(point.space().get(), isl_dim_set)))
    values.push_back(
        isl::manage(isl_point_get_coordinate_val(point.get(), isl_dim_set, at)).num_si());
  return values;
}

/// Some points of a set whose parameters are fixed. Under a loaded limit it has no end.
static std::vector<Integers> somePoints(isl::set set) {
  constexpr int far = 1 << 20;
  for (unsigned dim : llvm::seq(set.tuple_dim()))
    set = isl::manage(isl_set_upper_bound_si(
        isl_set_lower_bound_si(set.release(), isl_dim_set, dim, -far), isl_dim_set, dim, far));
  std::vector<isl::point> points;
  isl_set_foreach_point(
      set.get(),
      [](isl_point *point, void *user) {
        auto &found = *static_cast<std::vector<isl::point> *>(user);
        found.push_back(isl::manage(point));
        return found.size() < iterationsPerSide ? isl_stat_ok : isl_stat_error;
      },
      &points);
  std::vector<Integers> numbers;
  llvm::transform(points, std::back_inserter(numbers), coordinatesOf);
  return numbers;
}

static bool relates(isl::map pairs, const Integers &first, const Integers &second) {
  for (auto [side, values] : {std::pair(isl_dim_in, &first), std::pair(isl_dim_out, &second)})
    for (auto [at, value] : llvm::enumerate(*values))
      pairs = isl::manage(isl_map_fix_si(pairs.release(), side, at, static_cast<int>(value)));
  return !pairs.is_empty();
}

bool Search::isComputable(Value value) {
  if (!value)
    return false;
  if (!visited.insert(value).second)
    return true;
  if (Operation *op = value.getDefiningOp())
    return op->getNumRegions() == 0 && op->getNumResults() == 1 && isMemoryEffectFree(op) &&
           llvm::all_of(op->getOperands(), [&](Value operand) { return isComputable(operand); });
  auto argument = cast<BlockArgument>(value);
  if (auto statement = dyn_cast<StatementOp>(argument.getOwner()->getParentOp()))
    return !statement->hasAttr(attr::iterators);
  if (!originOf(argument) || !value.getType().isIntOrIndex() || value.getType().isInteger(1))
    return false;
  arguments.push_back(argument);
  return true;
}

LogicalResult Search::findInputs() {
  SmallVector<Value> needed;
  pairs = isl::manage(isl_map_drop_unused_params(pairs.release()));
  for (const Access &access : {source, sink}) {
    pairs =
        isl::manage(isl_map_align_params(pairs.release(), access.subscripts().space().release()));
    llvm::append_range(needed, access.indirect());
    if (source.array == sink.array)
      continue;
    auto view = access.array.getDefiningOp<ArrayOp>();
    if (!view)
      return failure();
    needed.push_back(view.getOffset());
    llvm::append_range(needed, view.getStrides());
  }
  for (const std::string &name : poly::parameterNames(pairs.space()))
    needed.push_back(parameterValue(nest, name));
  if (!llvm::all_of(needed, [&](Value value) { return isComputable(value); }))
    return failure();
  llvm::sort(arguments,
             [](BlockArgument a, BlockArgument b) { return a.getArgNumber() < b.getArgNumber(); });
  return success();
}

/// Fills in the subscripts that are not affine.
static bool completeElement(const Access &access, Touch &touch, Folder folder) {
  for (auto [iterator, value] :
       llvm::zip(access.statement().getBody()->getArguments(), touch.iteration))
    folder.set(iterator, value);
  for (auto [dim, subscript] : llvm::zip_equal(access.indirectDims, access.indirect())) {
    std::optional<int64_t> value = folder.integer(subscript);
    if (!value)
      return false;
    touch.element[dim] = *value;
  }
  return true;
}

/// The subscripts if both sides use one view, and else the address.
std::optional<Integers> Search::placeOf(const Access &access, const Integers &element,
                                        Folder &folder) const {
  if (source.array == sink.array)
    return element;
  auto view = access.array.getDefiningOp<ArrayOp>();
  std::optional<int64_t> address = folder.integer(view.getOffset());
  for (auto [subscript, stride] : llvm::zip_equal(element, view.getStrides())) {
    std::optional<int64_t> bytes = folder.integer(stride);
    address = address && bytes ? llvm::checkedMulAdd(subscript, *bytes, *address) : std::nullopt;
  }
  return address ? std::optional(Integers{*address}) : std::nullopt;
}

std::multimap<Integers, Touch> Search::touchesByPlace(const Access &access,
                                                      const isl::set &iterations, Folder &folder) {
  std::multimap<Integers, Touch> touches;
  unsigned rank = iterations.tuple_dim();
  for (const Integers &point :
       somePoints(access.subscripts().as_map().intersect_domain(iterations).wrap())) {
    --stepsLeft;
    Touch touch{Integers(ArrayRef(point).take_front(rank)),
                Integers(ArrayRef(point).drop_front(rank))};
    if (completeElement(access, touch, folder))
      if (std::optional<Integers> place = placeOf(access, touch.element, folder))
        touches.emplace(*place, touch);
  }
  return touches;
}

std::optional<Witness> Search::tryArguments(ArrayRef<int64_t> values) {
  Folder folder;
  SmallVector<std::string> given;
  for (auto [argument, value] : llvm::zip_equal(arguments, values)) {
    folder.set(argument, value);
    given.push_back(llvm::formatv("{0}={1}", originOf(argument).getValue(), value));
  }
  isl::map fixed = pairs;
  for (auto [at, name] : llvm::enumerate(poly::parameterNames(pairs.space()))) {
    std::optional<int64_t> value = folder.integer(parameterValue(nest, name));
    if (!value)
      return std::nullopt;
    fixed = isl::manage(isl_map_fix_val(fixed.release(), isl_dim_param, at,
                                        isl::val(poly::context(), *value).release()));
  }
  if (fixed.is_empty())
    return std::nullopt;

  std::multimap<Integers, Touch> later = touchesByPlace(sink, fixed.range(), folder);
  for (const auto &[place, first] : touchesByPlace(source, fixed.domain(), folder)) {
    for (const auto &[_, second] : llvm::make_range(later.equal_range(place))) {
      if (relates(fixed, first.iteration, second.iteration))
        return Witness{given, first.iteration, second.iteration, first.element};
      if (--stepsLeft <= 0)
        return std::nullopt;
    }
  }
  return std::nullopt;
}

/// Steps to the next tuple of values from 1 to `largest`, if there is one.
static bool advance(Integers &values, int64_t largest) {
  for (int64_t &value : values) {
    if (++value <= largest)
      return true;
    value = 1;
  }
  return false;
}

std::optional<Witness> Search::run() {
  if (arguments.empty())
    return tryArguments({});
  for (int64_t largest : llvm::seq_inclusive<int64_t>(1, largestArgument)) {
    Integers values(arguments.size(), 1);
    do {
      if (--stepsLeft <= 0)
        return std::nullopt;
      if (llvm::is_contained(values, largest))
        if (std::optional<Witness> witness = tryArguments(values))
          return witness;
    } while (advance(values, largest));
  }
  return std::nullopt;
}

FailureOr<std::optional<Witness>> findWitness(const Dependence &dependence) {
  Search search(dependence);
  if (failed(search.findInputs()))
    return failure();
  return search.run();
}

} // namespace gpuopt
