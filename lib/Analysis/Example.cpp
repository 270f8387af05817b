// A dependence in words.

#include "Witness.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Polyhedral/Points.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace gpuopt {

using Words = SmallVector<std::string>;

static Words coordinates(const isl::point &point, isl_dim_type kind) {
  return llvm::to_vector(llvm::map_range(poly::coordinates(point, kind), poly::print<isl::val>));
}

static Words inWords(ArrayRef<int64_t> numbers) {
  return llvm::to_vector(llvm::map_range(numbers, llvm::itostr));
}

/// Names the file too if it is not the nest's own: a header, or a recipe that added the statement.
static std::string describeLine(const Access &access) {
  // A statement may span many lines.
  auto place = access.op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    place = access.statement().getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  std::string text = " at line " + std::to_string(place.getLine());
  auto home = access.op->getParentOfType<NestOp>().getLoc()->findInstanceOf<FileLineColLoc>();
  if (home && home.getFilename() != place.getFilename())
    text += " of " + llvm::sys::path::filename(place.getFilename()).str();
  return text;
}

static std::string describeIteration(const Access &access, const Words &iteration) {
  StatementOp statement = access.statement();
  isl::set domain = poly::parse<isl::set>(statement.getDomain());
  SmallVector<std::string> values;
  for (unsigned at : llvm::seq(domain.tuple_dim())) {
    StringRef name = statement->hasAttr(attr::iterators)
                         ? loopsAround(statement)[at].getName()
                         : isl_set_get_dim_name(domain.get(), isl_dim_set, at);
    values.push_back(llvm::formatv("{0}={1}", name.empty() ? "index" : name, iteration[at]));
  }
  std::string text =
      values.empty() ? "the statement" : "iteration (" + llvm::join(values, ", ") + ")";
  return text + describeLine(access);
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

static Example smallExample(const Dependence &dependence, bool isCertain) {
  isl::map pairs = isl::manage(isl_map_drop_unused_params(dependence.pairs.copy()));
  isl::point point = poly::smallPoint(pairs.wrap());
  isl::map pair = isl::set(point).unwrap();
  isl::set element = pair.domain().apply(dependence.source.subscripts().as_map());
  Example example{{},
                  coordinates(pair.domain().sample_point(), isl_dim_set),
                  coordinates(pair.range().sample_point(), isl_dim_set),
                  coordinates(element.sample_point(), isl_dim_set),
                  isCertain};
  for (int64_t dim : dependence.source.indirectDims)
    example.element[dim] = "...";
  for (auto [name, value] :
       llvm::zip_equal(poly::parameterNames(point.space()), coordinates(point, isl_dim_param)))
    example.arguments.push_back(llvm::formatv("{0}={1}", name, value));
  return example;
}

static std::string describe(const Access &source, const Access &sink, const Example &example) {
  std::string element = arrayName(source.array).str();
  for (const std::string &subscript : ArrayRef(example.element).take_back(rankInC(source.array)))
    element += "[" + subscript + "]";
  std::string text = llvm::formatv(
      "{0} {1} {2}, and then {3} {4}{5}{6} {7}", describeIteration(source, example.source),
      source.writes ? "writes" : "reads", element, describeIteration(sink, example.sink),
      example.isCertain ? "" : "may ", sink.writes ? "write" : "read", example.isCertain ? "s" : "",
      example.isCertain ? "it" : "the same element");
  return example.arguments.empty() ? text
                                   : "with " + llvm::join(example.arguments, ", ") + ", " + text;
}

std::string describeExample(const Dependence &dependence) {
  const auto &[source, sink, pairs] = dependence;
  FailureOr<std::optional<Witness>> search = findWitness(dependence);
  bool isExact = hasExactSubscripts(dependence);
  if (failed(search))
    return describe(source, sink, smallExample(dependence, isExact));
  if (const std::optional<Witness> &witness = *search)
    return describe(source, sink,
                    {witness->arguments, inWords(witness->source), inWords(witness->sink),
                     inWords(witness->element), true});
  if (isExact)
    return describe(source, sink, smallExample(dependence, /*isCertain=*/false));
  return llvm::formatv("the {0} of {1}{2} and the {3}{4} have subscripts that cannot be compared, "
                       "so they are taken to overlap, though no iterations tried at small sizes do",
                       source.writes ? "write" : "read", arrayName(source.array),
                       describeLine(source), sink.writes ? "write" : "read", describeLine(sink));
}

} // namespace gpuopt
