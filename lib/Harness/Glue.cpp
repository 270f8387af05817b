// Writes the C through which the runner calls a function of any signature.

#include "Reference.h"

#include "gpuopt/C/Spelling.h"
#include "gpuopt/Dialect/SizeEntry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using llvm::formatv;

// The user's macros are in force, so every name here starts with gpuopt_.

static std::string literal(Attribute value) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return formatv("(long){0:x}UL", static_cast<uint64_t>(integer.getValue().getSExtValue()));
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return formatv("__builtin_complex({0}, {1})", literal(parts[0]), literal(parts[1]));
  APInt bits = APFloat(cast<FloatAttr>(value).getValueAsDouble()).bitcastToAPInt();
  return formatv("__builtin_bit_cast(double, {0:x}UL)", bits.getZExtValue());
}

namespace {

class GlueWriter {
public:
  GlueWriter(const Subject &subject, ArrayRef<Problem> problems, raw_ostream &os)
      : subject(subject), problems(problems), os(os) {
    for (auto [index, pointer] : llvm::enumerate(subject.pointers()))
      slots[&pointer] = index;
  }

  void writeHeading();
  void writeDispatch(bool hasInputs);
  void writeCall();

private:
  ArrayRef<c::VariableAttr> parameters() const { return subject.signature.getParameters(); }
  std::string pointer(const Argument &argument) const {
    return formatv("gpuopt_arrays[{0}]", slots.lookup(&argument));
  }
  std::string value(const Argument &argument) const;
  void assign(const Twine &target, const Argument &argument);
  void copyFileScope(bool inwards);

  const Subject &subject;
  ArrayRef<Problem> problems;
  raw_ostream &os;
  DenseMap<const Argument *, size_t> slots;
};

} // namespace

constexpr StringLiteral commonParameters =
    "int gpuopt_entry, void *gpuopt_function, long gpuopt_problem, void **gpuopt_arrays, "
    "void *gpuopt_stream";

/// The argument's value in the problem that is being run.
std::string GlueWriter::value(const Argument &argument) const {
  if (const std::optional<Argument::Mark> &mark = argument.mark)
    return formatv("(void *)((char *){0} + {1} * {2})", pointer(subject.arguments[mark->array]),
                   value(subject.arguments[mark->distance]), mark->unit);
  if (argument.isPointer()) {
    auto test = llvm::find_if(subject.arguments, [&](const Argument &other) {
      return other.testedPointer == argument.name;
    });
    if (test == subject.arguments.end())
      return pointer(argument);
    return formatv("(gpuopt_entry == {0} || gpuopt_entry == {1} || {2} ? {3} : (void *)0)",
                   +GPUOPT_INPUTS, +GPUOPT_SIZES, value(*test), pointer(argument));
  }
  std::string choice = "0";
  for (auto [index, problem] : llvm::enumerate(problems))
    choice = formatv("gpuopt_problem == {0} ? {1} : {2}", index,
                     literal(problem.scalars[&argument - subject.arguments.data()]), choice);
  return "(" + choice + ")";
}

/// By copying bytes, since the target may be const.
void GlueWriter::assign(const Twine &target, const Argument &argument) {
  os << formatv("  {{ __typeof__({0}) gpuopt_value = (__typeof__({0})){1};\n"
                "    __builtin_memcpy((void *)&{0}, &gpuopt_value, sizeof gpuopt_value); }\n",
                target.str(), value(argument));
}

/// The declarations come from after the preprocessor, so a macro that shares a name with one of
/// their words was defined later, and does not apply to them.
void GlueWriter::writeHeading() {
  std::string text = subject.name + " " + c::declare(subject.signature.getResult());
  for (c::VariableAttr parameter : parameters())
    text += " " + c::declare(parameter);
  for (const Argument &argument : subject.arguments)
    text += " " + argument.name;
  std::ranges::replace_if(text, [](char c) { return llvm::isPunct(c) && c != '_'; }, ' ');
  llvm::StringSet<> seen = {"defined"};
  for (StringRef word : llvm::split(text, ' '))
    if (!word.empty() && llvm::all_of(word, [](char c) { return llvm::isAlnum(c) || c == '_'; }) &&
        !llvm::isDigit(word[0]) && seen.insert(word).second)
      os << "#undef " << word << '\n';
  // The declarations spell C's _Bool as C++ does.
  if (seen.contains("bool"))
    os << "#ifndef __cplusplus\n#undef bool\n#define bool _Bool\n#endif\n";

  os << "#ifdef __cplusplus\ntemplate <class gpuopt_T>\n"
        "gpuopt_T *gpuopt_writable(const gpuopt_T *gpuopt_p) { return (gpuopt_T *)gpuopt_p; }\n"
        "#else\n#define gpuopt_writable(gpuopt_p) gpuopt_p\n#endif\n";
  for (const Argument &array : subject.pointers())
    if (array.isUnsized)
      os << formatv("extern __typeof__({0}[0]) {0}[{1} / sizeof {0}[0] + 1];\n", array.name,
                    bytesOfUnsized(subject, array, problems));
}

/// A parameter as `gpuopt_inputs` takes it. C++ does not drop `const` unasked, and has no templates
/// over rows of run-time size.
static std::string writable(c::VariableAttr parameter) {
  Type type = parameter.getType();
  StringRef name = parameter.getName();
  bool isCast =
      c::elementOf(type) && isa<c::ConstType>(c::innermost(type)) && !c::hasRunTimeRows(type);
  return isCast ? ("gpuopt_writable(" + name + ")").str() : name.str();
}

/// `gpuopt_dispatch` has the function's own parameters, in whose terms sizes are written.
void GlueWriter::writeDispatch(bool hasInputs) {
  SmallVector<std::string> declarations, names;
  for (c::VariableAttr parameter : parameters()) {
    declarations.push_back(c::declare(parameter));
    names.push_back(parameter.getName().str());
  }
  std::string original = "((gpuopt_type *)gpuopt_function)(" + llvm::join(names, ", ") + ")";
  // The type chooses among the overloads of C++.
  os << formatv("typedef {0} gpuopt_result;\ntypedef gpuopt_result gpuopt_type({1});\n"
                "gpuopt_type *{2} = (gpuopt_type *)&{3};\n",
                c::declare(subject.signature.getResult()),
                names.empty() ? "void" : llvm::join(declarations, ", "), subjectSymbol,
                subject.name)
     << "static int gpuopt_dispatch(" << commonParameters;
  for (StringRef declaration : declarations)
    os << ", " << declaration;
  os << ") {\n  switch (gpuopt_entry) {\n";
  if (hasInputs)
    os << formatv("  case {0}: gpuopt_inputs({1}); break;\n", +GPUOPT_INPUTS,
                  llvm::join(llvm::map_range(parameters(), writable), ", "));

  os << "  case " << GPUOPT_SIZES << ":\n";
  for (const Argument &array : subject.pointers()) {
    std::string target = formatv("    ((long *)gpuopt_function)[{0}] = ", slots[&array]);
    if (std::optional<GreatestSize> greatest = GreatestSize::parse(array.size))
      os << target << greatest->inC() << ";\n";
    else if (!array.size.empty())
      os << target << "(" << array.size << ");\n";
    else if (array.declaredType) // A negative extent makes the size huge.
      os << formatv("    if (sizeof({1}) / {2} < 1UL << 31) {0}sizeof({1}) / {2};\n", target,
                    c::declare(array.declaredType), array.elementBytes);
    if (array.isFileScope())
      os << formatv("    if ((void *)&{1} == (void *){2}) {0}sizeof({1}) / {3};\n", target,
                    StringRef(array.name).ltrim('&'), array.name, array.elementBytes);
    if (array.isResult) {
      original = formatv("{{ gpuopt_result gpuopt_value = {0};\n"
                         "    __builtin_memcpy({1}, &gpuopt_value, sizeof gpuopt_value); }",
                         original, pointer(array));
      declarations.emplace_back("void *");
      names.push_back(pointer(array));
    }
  }
  os << formatv("    break;\n  case {0}: {1}; break;\n", +GPUOPT_ORIGINAL, original);
  for (gpuopt_entry entry : {GPUOPT_ON_HOST, GPUOPT_ON_DEVICE}) {
    os << formatv("  case {0}: return ((int (*)({1}))gpuopt_function)({2});\n", +entry,
                  llvm::join(declarations, ", "), llvm::join(names, ", "));
    declarations.emplace_back("void *");
    names.emplace_back("gpuopt_stream");
  }
  os << "  }\n  return 0;\n}\n";
}

/// Gives the source's file-scope variables their values, or takes the arrays among them back.
void GlueWriter::copyFileScope(bool inwards) {
  for (const Argument &argument : subject.arguments) {
    if (!argument.isFileScope())
      continue;
    if (!argument.isPointer()) {
      if (inwards)
        assign(argument.name, argument);
      continue;
    }
    // An array is its own address; a pointer variable is not.
    StringRef object = StringRef(argument.name).ltrim('&');
    os << formatv(
        inwards
            ? "  if ((void *)&{0} != (void *){1}) *(void **)&{0} = {2};\n"
              "  else if (gpuopt_entry != {3}) __builtin_memcpy((void *)&{0}, {2}, sizeof {0});\n"
            : "  if ((void *)&{0} == (void *){1} && gpuopt_entry != {3})\n"
              "    __builtin_memcpy({2}, &{0}, sizeof {0});\n",
        object, argument.name, value(argument), +GPUOPT_SIZES);
  }
}

/// Parameters are built in zeroed bytes, which needs no constructor.
void GlueWriter::writeCall() {
  os << "#ifdef __cplusplus\nextern \"C\"\n#endif\nint gpuopt_call(" << commonParameters << ") {\n";
  std::string types, values;
  for (auto [position, parameter] : llvm::enumerate(parameters())) {
    StringRef name = parameter.getName();
    auto parts = llvm::make_filter_range(subject.arguments, [&](const Argument &argument) {
      return argument.origin.variable == parameter && !argument.isNullTest();
    });
    if (!parts.empty() && parts.begin()->isPointer() && parts.begin()->name == name) {
      types += ", void *";
      values += ", " + value(*parts.begin());
      continue;
    }
    std::string type = formatv("gpuopt_type_{0}", position);
    std::string object = formatv("(*({0} *)gpuopt_bytes_{1})", type, position);
    os << formatv("  typedef {0};\n  typedef {1} {2};\n"
                  "  char gpuopt_bytes_{3}[sizeof({2}) + 1] "
                  "__attribute__((__aligned__(__alignof__({2})))) = {{0};\n",
                  c::declare(parameter), name, type, position);
    for (const Argument &part : parts)
      assign(object + part.name.substr(name.size()), part);
    types += ", " + type;
    values += ", " + object;
  }
  copyFileScope(/*inwards=*/true);
  os << "  int gpuopt_status = ((int (*)(" << commonParameters << types << "))gpuopt_dispatch)(\n"
     << "      gpuopt_entry, gpuopt_function, gpuopt_problem, gpuopt_arrays, gpuopt_stream"
     << values << ");\n";
  copyFileScope(/*inwards=*/false);
  os << "  return gpuopt_status;\n}\n";
}

int64_t gpuopt::bytesOfUnsized(const Subject &subject, const Argument &array,
                               ArrayRef<Problem> problems) {
  size_t slot = llvm::count_if(subject.pointers(), [&](const Argument &a) { return &a < &array; });
  // Enough for a size entry too, which only the C can evaluate.
  int64_t count = array.size.empty() ? 1 : 1 << 20;
  for (const Problem &problem : problems)
    count = std::max(count, problem.extents[slot].first + problem.extents[slot].count);
  return count * array.elementBytes;
}

std::string gpuopt::emitGlue(const Subject &subject, ArrayRef<Problem> problems, bool hasInputs) {
  std::string text;
  llvm::raw_string_ostream os(text);
  GlueWriter writer(subject, problems, os);
  writer.writeHeading();
  writer.writeDispatch(hasInputs);
  writer.writeCall();
  return text;
}
