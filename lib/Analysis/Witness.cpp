#include "Witness.h"

#include "AllowedArguments.h"
#include "gpuopt/Analysis/Choice.h"
#include "gpuopt/Analysis/Folder.h"
#include "gpuopt/Dialect/Origins.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Polyhedral/Points.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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
struct Touch {
  Integers iteration;
  Integers element;
};

class Search {
public:
  explicit Search(const Dependence &dependence)
      : source(dependence.source), sink(dependence.sink), pairs(dependence.pairs),
        nest(source.op->getParentOfType<NestOp>()), allowed(nest) {}

  LogicalResult findInputs();
  std::optional<Witness> run();
  bool hasGuards() const { return !guards.empty(); }

private:
  bool isComputable(Value value);
  void findGuards(const Access &access);
  bool complete(const Access &access, Touch &touch, Folder folder) const;
  std::optional<Witness> tryArguments(ArrayRef<int64_t> values);
  std::optional<Witness> trySmallArguments();
  std::multimap<Integers, Touch> touchesByPlace(const Access &access, const isl::set &iterations,
                                                Folder &folder);
  std::optional<Integers> placeOf(const Access &access, const Integers &element,
                                  Folder &folder) const;

  Access source;
  Access sink;
  isl::map pairs;
  NestOp nest;
  AllowedArguments allowed;
  SmallVector<BlockArgument> arguments;
  /// The branches around the accesses that integer arguments and iterators decide.
  llvm::SetVector<Region *> guards;
  DenseSet<Value> visited;
  int64_t stepsLeft = stepsPerSearch;
};
} // namespace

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
  if (std::optional<Choice> choice = asChoice(value))
    return isComputable(choice->condition) && isComputable(choice->ifTrue) &&
           isComputable(choice->ifFalse);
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

void Search::findGuards(const Access &access) {
  if (!access.conditional)
    return;
  for (Region *region = access.op->getParentRegion(); region->getParentOp() != access.owner();
       region = region->getParentRegion()) {
    auto branch = dyn_cast<scf::IfOp>(region->getParentOp());
    // A copy tries first, since a failure leaves `visited` wrong.
    if (branch && Search(*this).isComputable(branch.getCondition()) &&
        isComputable(branch.getCondition()))
      guards.insert(region);
  }
}

LogicalResult Search::findInputs() {
  SmallVector<Value> needed;
  pairs = isl::manage(isl_map_drop_unused_params(pairs.release()));
  for (const Access &access : {source, sink}) {
    findGuards(access);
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

/// Fills in the subscripts that are not affine. Fails if the iteration does not make the access.
bool Search::complete(const Access &access, Touch &touch, Folder folder) const {
  for (auto [iterator, value] :
       llvm::zip(access.statement().getBody()->getArguments(), touch.iteration))
    folder.set(iterator, value);
  for (Region *guard : guards) {
    if (!guard->isAncestor(access.op->getParentRegion()))
      continue;
    std::optional<int64_t> holds =
        folder.integer(cast<scf::IfOp>(guard->getParentOp()).getCondition());
    if (!holds || (*holds != 0) != (guard->getRegionNumber() == 0))
      return false;
  }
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
  isl::set elements = access.subscripts().as_map().intersect_domain(iterations).wrap();
  for (const isl::point &touched : poly::somePoints(elements, iterationsPerSide)) {
    --stepsLeft;
    auto point = llvm::map_to_vector(poly::coordinates(touched, isl_dim_set),
                                     std::mem_fn(&isl::val::num_si));
    Touch touch{Integers(ArrayRef(point).take_front(rank)),
                Integers(ArrayRef(point).drop_front(rank))};
    if (complete(access, touch, folder))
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
  if (fixed.is_empty() || !allowed.complete(arguments, values))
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

std::optional<Witness> Search::trySmallArguments() {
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

std::optional<Witness> Search::run() {
  if (arguments.empty())
    return tryArguments({});
  if (std::optional<Witness> witness = trySmallArguments())
    return witness;
  // The assumptions may rule out all that is small.
  std::optional<AllowedArguments::Values> values = allowed.findFor(pairs.wrap());
  if (!values)
    return std::nullopt;
  stepsLeft = stepsPerSearch;
  Folder folder = allowed.folderFor(*values);
  return tryArguments(llvm::map_to_vector(
      arguments, [&](BlockArgument argument) { return folder.integer(argument).value_or(1); }));
}

bool hasExactSubscripts(const Dependence &dependence) {
  return dependence.source.array == dependence.sink.array && !dependence.source.isIndirect() &&
         !dependence.sink.isIndirect();
}

FailureOr<std::optional<Witness>> findWitness(const Dependence &dependence) {
  Search search(dependence);
  if (failed(search.findInputs()) || (hasExactSubscripts(dependence) && !search.hasGuards()))
    return failure();
  return search.run();
}

} // namespace gpuopt
