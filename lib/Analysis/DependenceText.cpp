// A dependence in words.

#include "AllowedArguments.h"
#include "Witness.h"
#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/UpdateChain.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Polyhedral/Points.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace gpuopt {

using Words = SmallVector<std::string>;

static Words coordinates(const isl::point &point, isl_dim_type kind) {
  return llvm::to_vector(llvm::map_range(poly::coordinates(point, kind), poly::print<isl::val>));
}

static Words inWords(ArrayRef<int64_t> numbers) {
  return llvm::to_vector(llvm::map_range(numbers, llvm::itostr));
}

static FileLineColLoc placeOf(const Access &access) {
  // A statement may span many lines.
  auto place = access.op->getLoc()->findInstanceOf<FileLineColLoc>();
  return place ? place : access.statement().getLoc()->findInstanceOf<FileLineColLoc>();
}

/// Names the file too unless both accesses lie in the nest's own: one may be in a header, or in a
/// recipe that added its statement.
static std::string describeLine(const Access &access, const Access &other) {
  FileLineColLoc place = placeOf(access);
  if (!place)
    return "";
  std::string text = " at line " + std::to_string(place.getLine());
  auto home = access.op->getParentOfType<NestOp>().getLoc()->findInstanceOf<FileLineColLoc>();
  auto isElsewhere = [&](FileLineColLoc at) {
    return at && at.getFilename() != place.getFilename();
  };
  if (isElsewhere(home) || isElsewhere(placeOf(other)))
    text += " of " + place.getFilename().str();
  return text;
}

/// isl knows a counter by another name if the C's is one of its keywords, or also a parameter's.
static StringRef counterName(StringRef inIsl, ArrayRef<LoopOp> loops) {
  auto [stem, suffix] = inIsl.rsplit('_');
  bool isNumbered = !suffix.empty() && llvm::all_of(suffix, llvm::isDigit) &&
                    parameterValue(loops.front()->getParentOfType<NestOp>(), stem);
  for (StringRef wanted : {inIsl, isNumbered ? stem : inIsl})
    for (LoopOp loop : loops)
      if (poly::freshName(loop.getName(), [](StringRef) { return false; }) == wanted)
        return loop.getName();
  return inIsl;
}

static std::string describeIteration(const Access &access, const Access &other,
                                     const Words &iteration) {
  StatementOp statement = access.statement();
  isl::set domain = poly::parse<isl::set>(statement.getDomain());
  SmallVector<LoopOp> loops = loopsAround(statement);
  SmallVector<std::string> values;
  for (unsigned at : llvm::seq(domain.tuple_dim())) {
    StringRef name = isl_set_get_dim_name(domain.get(), isl_dim_set, at);
    if (statement->hasAttr(attr::iterators))
      name = loops[at].getName();
    else if (!loops.empty())
      name = counterName(name, loops);
    values.push_back(llvm::formatv("{0}={1}", name.empty() ? "index" : name, iteration[at]));
  }
  std::string text =
      values.empty() ? "the statement" : "iteration (" + llvm::join(values, ", ") + ")";
  return text + describeLine(access, other);
}

/// How many subscripts the C gives an array. A temporary has more, one for each loop that owns it.
static unsigned rankInC(Value array) {
  auto temporary = array.getDefiningOp<TemporaryOp>();
  if (!temporary)
    return cast<MemRefType>(array.getType()).getRank();
  if (temporary.getSizes().empty())
    for (ArrayOp privatized : temporary->getBlock()->getOps<ArrayOp>())
      if (arrayName(privatized) == temporary.getName())
        return privatized.getType().getRank();
  return temporary.getSizes().size();
}

namespace {
struct Example {
  Words arguments;
  Words source;
  Words sink;
  Words element;
  bool isCertain;
};
} // namespace

/// Whether a dependence mentions a parameter only to say that it is unsigned, or 0 or 1.
static bool isBystander(const std::string &name, Value parameter, const Dependence &dependence) {
  while (parameter.getDefiningOp<CastOpInterface>())
    parameter = parameter.getDefiningOp()->getOperand(0);
  // A stride tells which element is meant.
  if (derivedFrom(parameter).contains(dependence.source.array))
    return false;
  for (const Access &access : {dependence.source, dependence.sink})
    if (involvesParameter(poly::parse<isl::set>(access.statement().getDomain()), name) ||
        involvesParameter(access.subscripts().as_map().wrap(), name))
      return false;
  isl::space space = dependence.pairs.space().params();
  isl::pw_aff value = poly::parameter(space, name);
  isl::set rest = dependence.pairs.wrap().gist_params(
      value.ge_set(poly::constant(space, 0)).intersect(value.le_set(poly::constant(space, 1))));
  return !rest.is_empty() && !involvesParameter(rest, name);
}

/// Nothing if no arguments are found that the function's assumptions allow.
static std::optional<Example> smallExample(const Dependence &dependence, bool isCertain) {
  auto nest = dependence.source.op->getParentOfType<NestOp>();
  isl::map pairs = isl::manage(isl_map_drop_unused_params(dependence.pairs.copy()));
  isl::pw_multi_aff subscripts =
      isl::manage(isl_pw_multi_aff_drop_unused_params(dependence.source.subscripts().release()));
  pairs = isl::manage(isl_map_align_params(pairs.release(), subscripts.space().release()));
  AllowedArguments allowed(nest);
  std::optional<AllowedArguments::Values> values = allowed.findFor(pairs.wrap());
  if (!values)
    return std::nullopt;
  // Parameters that data or floating-point arguments decide are left open.
  Folder folder = allowed.folderFor(*values);
  SmallVector<Value> parameters;
  for (const std::string &name : poly::parameterNames(pairs.space()))
    if (Value parameter = parameterValue(nest, name);
        parameter && folder.integer(parameter) && !isBystander(name, parameter, dependence))
      parameters.push_back(parameter);
  // The iterations are chosen first, since they can be far smaller than the arguments.
  isl::set fixed = allowed.fix(pairs.wrap(), *values);
  isl::set iterations = poly::smallPoint(fixed.project_out_all_params());
  isl::point point = poly::smallPoint(fixed.intersect(iterations));
  isl::map pair = isl::set(point).unwrap();
  isl::set element = pair.domain().apply(subscripts.as_map());
  Example example{allowed.spell(*values, parameters),
                  coordinates(pair.domain().sample_point(), isl_dim_set),
                  coordinates(pair.range().sample_point(), isl_dim_set),
                  coordinates(element.sample_point(), isl_dim_set), isCertain};
  for (int64_t dim : dependence.source.indirectDims)
    example.element[dim] = "...";
  return example;
}

static std::string describe(const Access &source, const Access &sink, const Example &example) {
  std::string element = arrayName(source.array).str();
  for (const std::string &subscript : ArrayRef(example.element).take_back(rankInC(source.array)))
    element += "[" + subscript + "]";
  std::string text = llvm::formatv(
      "{0} {1} {2}, and then {3} {4}{5}{6} {7}", describeIteration(source, sink, example.source),
      source.writes ? "writes" : "reads", element, describeIteration(sink, source, example.sink),
      example.isCertain ? "" : "may ", sink.writes ? "write" : "read", example.isCertain ? "s" : "",
      example.isCertain ? "it" : "the same element");
  return example.arguments.empty() ? text
                                   : "with " + llvm::join(example.arguments, ", ") + ", " + text;
}

std::string describeExample(const Dependence &dependence) {
  const auto &[source, sink, pairs] = dependence;
  FailureOr<std::optional<Witness>> search = findWitness(dependence);
  bool isExact = hasExactSubscripts(dependence);
  if (const std::optional<Witness> &witness = search.value_or(std::nullopt))
    return describe(source, sink,
                    {witness->arguments, inWords(witness->source), inWords(witness->sink),
                     inWords(witness->element), true});
  bool isComparable = isExact || failed(search);
  if (isComparable)
    if (std::optional<Example> example = smallExample(dependence, isExact && failed(search)))
      return describe(source, sink, *example);
  return llvm::formatv("the {0} of {1}{2} and the {3}{4} {5}", source.writes ? "write" : "read",
                       arrayName(source.array), describeLine(source, sink),
                       sink.writes ? "write" : "read", describeLine(sink, source),
                       isComparable
                           ? "are taken to overlap, though they do with none of the arguments "
                             "tried that the function's assumptions allow"
                           : "have subscripts that cannot be compared, so they are taken to "
                             "overlap, though no iterations tried at small sizes do");
}

} // namespace gpuopt
