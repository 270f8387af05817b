#include "Entries.h"
#include "ProgramEntries.h"

#include "gpuopt/C/Spelling.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

static std::string unpack(const Signature &signature) {
  std::string text;
  for (const Parameter &parameter : signature.parameters)
    text +=
        llvm::formatv("  {0} = *(__typeof__({1}) *)gpuopt_unpack(&gpuopt_packed, sizeof {1});\n",
                      c::declare(c::decayed(parameter.type), parameter.name), parameter.name);
  return text;
}

static constexpr const char *entries = R"(
static void gpuopt_run_packed(gpuopt_call *gpuopt_this, char *gpuopt_packed, void *gpuopt_result) {{
{1}  {2};
}

GPUOPT_EXPORT
long {0}_python_size(char *gpuopt_packed, int gpuopt_entry) {{
{3}  return -1;
}

GPUOPT_EXPORT
const char *{0}_python_ranges(char *arguments, const char *const *arrays, long *bounds) {{
  return gpuopt_python_ranges(gpuopt_run_packed, arguments, arrays, bounds);
}

GPUOPT_EXPORT
int {0}_python_call(char *arguments, void *gpuopt_result, enum gpuopt_python_mode mode,
    void *stream, const void *sample, const char *const *arrays, const long *lengths) {{
  return gpuopt_python_call(&gpuopt_this_program, gpuopt_run_packed, arguments, gpuopt_result,
      gpuopt_result_bytes, mode, stream, sample, arrays, lengths);
}
)";

std::string gpuopt::host::emitPythonEntries(const Signature &signature, const Tables &tables,
                                            ArrayRef<SizedPointer> sizes) {
  SmallVector<std::string> passed = {"gpuopt_this"};
  passed.append(signature.names());
  if (signature.returnsValue())
    passed.emplace_back("(gpuopt_result_type *)gpuopt_result");
  std::string sizeCode;
  for (auto [entry, sized] : llvm::enumerate(sizes))
    if (!sized.size.readsMemory)
      sizeCode += llvm::formatv(
          "  if (gpuopt_entry == {0})\n    return gpuopt_python_bytes({1}, {2});\n", entry,
          elementCount(sized.size),
          signature.arguments[tables.pointers[sized.pointer].getArgNumber()].elementBytes);
  if (!sizeCode.empty())
    sizeCode.insert(0, unpack(signature));

  std::string text = "\n/* ---- The entry points for Python ---- */\n\n";
  llvm::raw_string_ostream os(text);
  os << "typedef " << declare(signature.result, "gpuopt_result_type")
     << ";\nstatic const long gpuopt_result_bytes = "
     << (signature.returnsValue() ? "sizeof(gpuopt_result_type)" : "0") << ";\n"
     << (signature.isCxx ? "\nextern \"C\" {\n" : "")
     << llvm::formatv(entries, signature.name, unpack(signature), wrapList("gpuopt_run", passed, 2),
                      sizeCode)
     << (signature.isCxx ? "}\n" : "");
  return text;
}

static constexpr const char *programEntries = R"(
/* ---- The entry points for Python ---- */
{4}
GPUOPT_EXPORT
int {0}_python_call(char *gpuopt_packed, void *gpuopt_result, enum gpuopt_python_mode gpuopt_where,
    void *gpuopt_stream, const void *gpuopt_sample, const char *const *gpuopt_arrays,
    const long *gpuopt_lengths) {{
{1}  char gpuopt_value[{2} + 1];
  {3};
  return gpuopt_python_program("{0}", gpuopt_body, &gpuopt_this, gpuopt_value, gpuopt_result, {2},
      gpuopt_where, gpuopt_stream, gpuopt_sample, gpuopt_arrays, gpuopt_lengths);
}
{5})";

std::string gpuopt::host::emitPythonProgramEntries(const Signature &signature) {
  std::string bytes = signature.returnsValue() ? "sizeof(" + signature.result + ")" : "0";
  return llvm::formatv(programEntries, signature.name, unpack(signature), bytes,
                       packArguments(signature), signature.isCxx ? "\nextern \"C\" {\n" : "",
                       signature.isCxx ? "}\n" : "");
}
