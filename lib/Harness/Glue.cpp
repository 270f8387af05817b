#include "Reference.h"

#include "gpuopt/Dialect/SizeEntry.h"
#include "runner/protocol.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using llvm::formatv;

// The user's macros are in force, so every name here starts with gpuopt_.

static std::string literal(Attribute value) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return llvm::toString(integer.getValue(), 10, /*Signed=*/true) + "L";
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

  void writeDispatch(bool hasInputs);
  void writeCall();

private:
  auto parameters() const { return subject.interface.getParameters().getAsRange<ParameterAttr>(); }
  std::string pointer(const Argument &argument) const {
    return formatv("gpuopt_arrays[{0}]", slots.lookup(&argument));
  }
  std::string value(const Argument &argument) const;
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
  std::string choice = argument.isPointer() ? pointer(argument) : "0";
  if (!argument.isPointer())
    for (auto [index, problem] : llvm::enumerate(problems))
      choice = formatv("gpuopt_problem == {0} ? {1} : {2}", index,
                       literal(problem.scalars[&argument - subject.arguments.data()]), choice);
  return formatv("(__typeof__({0}))({1})", argument.name, choice);
}

/// `gpuopt_dispatch` has the function's own parameters, in whose terms sizes are written.
void GlueWriter::writeDispatch(bool hasInputs) {
  SmallVector<std::string> declarations, names;
  for (ParameterAttr parameter : parameters()) {
    declarations.push_back(parameter.getDeclaration().str());
    names.push_back(parameter.getName().str());
  }
  std::string original = "gpuopt_subject(" + llvm::join(names, ", ") + ")";
  os << "static __typeof__(" << subject.name << ") *const gpuopt_subject = " << subject.name
     << ";\n"
     << "static int gpuopt_dispatch(" << commonParameters;
  for (StringRef declaration : declarations)
    os << ", " << declaration;
  os << ") {\n  switch (gpuopt_entry) {\n";
  if (hasInputs)
    os << formatv("  case {0}: gpuopt_inputs({1}); break;\n", +GPUOPT_INPUTS,
                  llvm::join(names, ", "));

  os << "  case " << GPUOPT_SIZES << ":\n";
  for (const Argument &array : subject.pointers()) {
    std::string target = formatv("    ((long *)gpuopt_function)[{0}] = ", slots[&array]);
    if (std::optional<GreatestSize> greatest = GreatestSize::parse(array.size))
      os << target << greatest->inC() << ";\n";
    else if (!array.size.empty())
      os << target << "(" << array.size << ");\n";
    else if (array.isFileScope())
      os << formatv("{0}sizeof({1}) / {2};\n", target, StringRef(array.name).ltrim('&'),
                    array.elementBytes);
    if (array.isResult) {
      original = formatv("*(__typeof__({0}) *){1} = {0}", original, pointer(array));
      declarations.emplace_back("void *");
      names.push_back(pointer(array));
    }
  }
  os << formatv("    break;\n  case {0}: {1}; break;\n", +GPUOPT_ORIGINAL, original);
  for (gpuopt_entry entry : {GPUOPT_HOST, GPUOPT_DEVICE}) {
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
        os << "  " << argument.name << " = " << value(argument) << ";\n";
      continue;
    }
    // An array is its own address; a pointer variable is not.
    StringRef object = StringRef(argument.name).ltrim('&');
    os << formatv(inwards
                      ? "  if ((void *)&{0} != (void *){1}) *(void **)&{0} = {2};\n"
                        "  else if (gpuopt_entry != {3}) __builtin_memcpy(&{0}, {2}, sizeof {0});\n"
                      : "  if ((void *)&{0} == (void *){1} && gpuopt_entry != {3})\n"
                        "    __builtin_memcpy({2}, &{0}, sizeof {0});\n",
                  object, argument.name, pointer(argument), +GPUOPT_SIZES);
  }
}

void GlueWriter::writeCall() {
  os << "#ifdef __cplusplus\n#define gpuopt_type decltype\nextern \"C\"\n"
        "#else\n#define gpuopt_type __typeof__\n#endif\nint gpuopt_call("
     << commonParameters << ") {\n";
  std::string types, values;
  for (ParameterAttr parameter : parameters()) {
    StringRef name = parameter.getName();
    SmallVector<std::string> initializers;
    std::string asPointer;
    for (const Argument &argument : subject.arguments) {
      if (argument.parameter != parameter)
        continue;
      if (StringRef(argument.name).ltrim('&') != name)
        initializers.push_back(argument.name.substr(name.size()) + " = " + value(argument));
      else if (argument.isPointer())
        asPointer = pointer(argument);
      else
        initializers.push_back(value(argument));
    }
    if (asPointer.empty() &&
        parameter.getDeclaration().getValue().find_first_of("*[") != StringRef::npos)
      asPointer = "0";
    if (asPointer.empty())
      os << "  " << parameter.getDeclaration().getValue() << " = {"
         << llvm::join(initializers, ", ") << "};\n";
    types += asPointer.empty() ? (", gpuopt_type(" + name + ")").str() : ", void *";
    values += ", " + (asPointer.empty() ? name.str() : asPointer);
  }
  copyFileScope(/*inwards=*/true);
  os << "  int gpuopt_status = ((int (*)(" << commonParameters << types << "))gpuopt_dispatch)(\n"
     << "      gpuopt_entry, gpuopt_function, gpuopt_problem, gpuopt_arrays, gpuopt_stream"
     << values << ");\n";
  copyFileScope(/*inwards=*/false);
  os << "  return gpuopt_status;\n}\n";
}

std::string gpuopt::emitGlue(const Subject &subject, ArrayRef<Problem> problems, bool hasInputs) {
  std::string text;
  llvm::raw_string_ostream os(text);
  // The interface's declarations spell C's _Bool as C++ does.
  os << "#if !defined(__cplusplus) && !defined(bool)\n#define bool _Bool\n#endif\n";
  GlueWriter writer(subject, problems, os);
  writer.writeDispatch(hasInputs);
  writer.writeCall();
  return text;
}
