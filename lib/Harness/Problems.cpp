#include "Problems.h"

#include "Chooser.h"
#include "Structures.h"
#include "gpuopt/Support/Widths.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace gpuopt;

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

static LogicalResult reportUnsatisfied(RequireOp assumption, const Problem &problem) {
  return emitError(assumption.getLoc())
         << "the kernels assume " << assumption.getWhat() << ", which is false with "
         << problem.label << "; give values that satisfy it with --arg";
}

FailureOr<std::vector<Problem>> gpuopt::chooseProblems(const Subject &subject, const Scalars &given,
                                                       bool timed, bool varies, unsigned seed) {
  if (failed(checkInventable(subject)))
    return failure();
  Scalars small = given;
  for (Attribute &value : small)
    if (auto integer = dyn_cast_if_present<IntegerAttr>(value); timed && integer)
      value = integer.getValue().abs().ugt(16) ? Attribute() : value;

  Chooser chooser(subject, seed);
  std::vector<Problem> problems;
  Problem problem;
  RequireOp unsatisfied;
  for (const Style &style : checkStyles) {
    unsatisfied = varies ? chooser.chooseVaried(small, style, problems.size(), problem)
                         : chooser.choose(small, style, problem);
    // The same sizes are worth a second run only with other signs or another alignment.
    bool isRepeat = llvm::any_of(problems, [&](const Problem &other) {
      auto isSameSize = [](Attribute a, Attribute b) { return a == b || !isa<IntegerAttr>(a); };
      return llvm::equal(other.scalars, problem.scalars, isSameSize) &&
             other.values == problem.values && other.misaligned >= problem.misaligned;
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
  if (failed(checkInventable(subject)))
    return failure();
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
  unsigned bits = widthOf(type);
  if (uint64_t natural = 0; bits == 64 && llvm::to_integer(text, natural, 10))
    return IntegerAttr::get(type, APInt(bits, natural));
  if (!llvm::to_integer(text, integer, 10) ||
      !(llvm::isIntN(bits, integer) || llvm::isUIntN(bits, integer)))
    return {};
  return IntegerAttr::get(type, APInt(bits, integer, integer < 0));
}

llvm::Expected<Scalars> gpuopt::parseScalars(const Subject &subject,
                                             ArrayRef<std::string> assignments) {
  Scalars values(subject.arguments.size());
  auto nameOf = [](const Argument &argument) -> StringRef {
    return argument.isNullTest() ? argument.testedPointer : argument.name;
  };
  for (StringRef assignment : assignments) {
    auto [name, text] = assignment.split('=');
    auto isNamed = [&](const Argument &argument) {
      return !argument.isPointer() && !argument.isDerived &&
             nameOf(argument).ltrim('*') == name.ltrim('*');
    };
    // `p->rows` may go by `rows`.
    auto endsSo = [&](const Argument &argument) {
      StringRef path = nameOf(argument);
      return !argument.isPointer() && !argument.isDerived && argument.evaluation &&
             path.consume_back(name) && (path.ends_with("->") || path.ends_with("."));
    };
    auto found = llvm::find_if(subject.arguments, isNamed);
    if (found == subject.arguments.end() && llvm::count_if(subject.arguments, endsSo) == 1)
      found = llvm::find_if(subject.arguments, endsSo);
    if (found == subject.arguments.end()) {
      SmallVector<StringRef> names;
      for (const Argument &argument : subject.arguments)
        if (!argument.isPointer() && !argument.isNullTest() && !argument.isDerived)
          names.push_back(argument.name);
      return llvm::createStringError(subject.name + " has no scalar argument '" + name +
                                     "'; it has " +
                                     (names.empty() ? "none" : llvm::join(names, ", ")));
    }
    Attribute &value = values[found - subject.arguments.begin()];
    if (found->isNullTest() && text != "null" && text != "array")
      return llvm::createStringError(name + " is a pointer, so give it 'null' or 'array'");
    value = found->isNullTest() ? IntegerAttr::get(found->type, text == "array")
                                : parseValue(found->type, text);
    if (!value || (found->kind == 'b' && text != "0" && text != "1"))
      return llvm::createStringError("'" + text + "' is not a value that " + name + " can hold");
  }
  return values;
}
