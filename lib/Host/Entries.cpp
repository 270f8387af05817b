// Writes the exported functions of a stub, which bind the user's arguments and drive the runtime.

#include "Entries.h"

#include "EntryCode.h"
#include "ProgramEntries.h"
#include "gpuopt/Dialect/Inspector.h"
#include "gpuopt/Dialect/TextureOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

using Strings = SmallVector<std::string>;

static Strings concatenate(ArrayRef<std::string> first, ArrayRef<std::string> second) {
  Strings all(first);
  all.append(second.begin(), second.end());
  return all;
}

std::string gpuopt::host::prototype(StringRef head, ArrayRef<std::string> parameters) {
  return parameters.empty() ? (head + "(void)").str() : wrapList(head, parameters);
}

std::string gpuopt::host::elementCount(const SizeExpression &size) {
  // The product rejects pointers and structs, which a cast alone would let through.
  return "(long)((" + size.text + ") * 1L)";
}

std::string gpuopt::host::emitSizeProbe(const Signature &signature, const SizeExpression &size) {
  return signature.prelude + "\n" +
         prototype("long gpuopt_size", signature.declarations(signature.isCxx)) + " { return " +
         elementCount(size) + "; }\n";
}

std::string gpuopt::host::emitAddressDefinition(const Signature &signature) {
  if (!signature.isCxx)
    return llvm::formatv("void *{0} = (void *)&{1};\n", addressSymbol, signature.originalName);
  // The pointer's type chooses among overloads.
  return prototype(declare(signature.result, "(*" + addressSymbol.str() + ")"),
                   signature.declarations(/*inCxx=*/true)) +
         " = &" + signature.originalName + ";\n";
}

std::string gpuopt::host::emitLastError(const Signature &signature) {
  return "\nGPUOPT_EXPORT\nconst char *" + signature.name +
         "_last_error(void) { return gpuopt_last_error(); }\n";
}

/// What the runtime must know of a pointer whose ranges are estimates.
static Strings traitsOf(func::FuncOp function, func::FuncOp inspector, BlockArgument pointer) {
  // The filter touches the neighbours of the elements that the C reads.
  bool isFiltered = llvm::any_of(pointer.getUsers(), [](Operation *user) {
    auto texture = dyn_cast<TextureOp>(user);
    return texture && texture.getFiltered();
  });
  if (!inspector)
    return {};
  unsigned at = pointer.getArgNumber();
  bool isStaged = !!function.getArgAttr(at, attr::staged);
  bool isGuarded = !!inspector.getArgAttr(at, attr::guarded);
  Strings traits;
  // No guard sees which cell of a copy on the chip is read.
  if (isFiltered || inspector.getArgAttr(at, attr::approximate) || (isGuarded && isStaged))
    traits.emplace_back("GPUOPT_APPROXIMATE");
  if (isStaged)
    traits.emplace_back("GPUOPT_STAGED");
  if (isGuarded)
    traits.emplace_back("GPUOPT_GUARDED");
  return traits;
}

/// The rows of a table of the file-scope variables that are passed by value.
static Strings listVariables(func::FuncOp function, const Signature &signature) {
  llvm::SetVector<StringRef> names;
  for (auto [type, argument] : llvm::zip(function.getArgumentTypes(), signature.arguments))
    if (!isa<MemRefType>(type) && !argument.variable.empty())
      names.insert(argument.variable);
  // `gpuopt_check_variable` has these, whose types may be incomplete.
  for (auto [type, argument] : llvm::zip(function.getArgumentTypes(), signature.arguments))
    if (isa<MemRefType>(type))
      names.remove(argument.expression);
  return llvm::map_to_vector(names, [](StringRef name) {
    return llvm::formatv("{{{0}, &{1}, sizeof {1}}", quote(name), name).str();
  });
}

namespace {

class EntryEmitter {
public:
  EntryEmitter(const Signature &signature, llvm::raw_ostream &os)
      : signature(signature), os(os), declared(signature.declarations(signature.isCxx)),
        declaredWithResult(declared), passed(signature.names()) {
    if (signature.returnsValue())
      declaredWithResult.push_back(declare(signature.result + " *", "gpuopt_result"));
  }

  void emitRun(func::FuncOp function, const Tables &tables, ArrayRef<SizedPointer> sizes,
               const StubOptions &options);
  void emitExports();
  void emitInspection();

private:
  /// Opens an exported function, which runs the call after the statements of `setup`.
  void beginExport(StringRef head, ArrayRef<std::string> parameters, ArrayRef<std::string> setup,
                   StringRef resultPointer = "gpuopt_result");
  [[nodiscard]] std::string callOriginal(unsigned indent) const {
    if (!signature.returnsValue())
      return wrapList(originalSymbol, passed, indent) + ";\n";
    // A struct with a const member cannot be assigned.
    return wrapList(declare(signature.result, "gpuopt_value") + " = " + originalSymbol.str(),
                    passed, indent) +
           ";\n" + std::string(indent, ' ') +
           "__builtin_memcpy((void *)gpuopt_result, &gpuopt_value, sizeof gpuopt_value);\n";
  }

  const Signature &signature;
  llvm::raw_ostream &os;
  Strings declared, declaredWithResult, passed;
};

} // namespace

void EntryEmitter::emitRun(func::FuncOp function, const Tables &tables,
                           ArrayRef<SizedPointer> sizes, const StubOptions &options) {
  bool checksLengths = options.python && signature.isRegion;
  if (!signature.source.empty())
    os << (signature.isCxx ? "extern \"C\" " : "")
       << prototype(declare(signature.result, originalSymbol), declared) << ";\n\n";
  os << wrapList("static void " + signature.own("gpuopt_run"),
                 concatenate({"gpuopt_call *gpuopt_this"}, declaredWithResult))
     << " {\n  gpuopt_pointer gpuopt_pointers[" << std::max<size_t>(tables.pointers.size(), 1)
     << "];\n  gpuopt_range gpuopt_ranges[" << std::max<size_t>(tables.ranges.size(), 1) << "];\n"
     << "  gpuopt_open(gpuopt_this, &" << signature.own("gpuopt_this_program")
     << ", gpuopt_pointers, gpuopt_ranges);\n";
  Strings scalars = {"gpuopt_this"};
  unsigned pointerCount = 0;
  for (auto [value, argument] : llvm::zip(function.getArguments(), signature.arguments)) {
    os << emitEvaluation(value, signature, tables);
    if (!isa<MemRefType>(value.getType())) {
      scalars.push_back(argument.expression);
      continue;
    }
    os << llvm::formatv("  gpuopt_bind(gpuopt_this, {0}, {1}, {2}, {3});\n", pointerCount,
                        quote(argument.label), argument.expression, argument.elementBytes)
       << emitTableBinding(value, tables);
    if (checksLengths)
      os << "  gpuopt_python_find_length(gpuopt_this, " << pointerCount << ");\n";
    if (Strings traits = traitsOf(function, tables.inspector, value); !traits.empty())
      os << llvm::formatv("  gpuopt_set_traits(gpuopt_this, {0}, {1});\n", pointerCount,
                          llvm::join(traits, " | "));
    if (!argument.variable.empty())
      os << llvm::formatv("  gpuopt_check_variable(gpuopt_this, {0}, &{1});\n", pointerCount,
                          StringRef(argument.expression).ltrim('&'));
    ++pointerCount;
  }
  if (Strings rows = listVariables(function, signature); !rows.empty())
    os << "  " << wrapList("const gpuopt_variable gpuopt_variables[] = ", rows, 2, "{}")
       << ";\n  gpuopt_bind_variables(gpuopt_this, gpuopt_variables, " << rows.size() << ");\n";
  os << emitDescription(signature, tables, scalars);
  for (const auto &[pointer, size] : sizes)
    os << llvm::formatv("  if (gpuopt_wants_size(gpuopt_this, {0}, {1}, {2}))\n"
                        "    gpuopt_set_size(gpuopt_this, {0}, {3});\n",
                        pointer, int(size.readsMemory), int(size.divides), elementCount(size));
  if (tables.inspector)
    os << "  while (gpuopt_needs_inspection(gpuopt_this))\n    "
       << wrapList(signature.own("gpuopt_inspector"), scalars, 4) << ";\n";
  if (checksLengths)
    os << "  gpuopt_python_check_ranges(gpuopt_this);\n";
  if (options.check)
    os << "  gpuopt_check_prepare(gpuopt_this, &" << signature.own("gpuopt_checked") << ");\n";
  os << "  if (gpuopt_begin(gpuopt_this)"
     << (options.check ? " && gpuopt_check_save(gpuopt_this)" : "") << ")\n    "
     << wrapList(signature.own("gpuopt_compute"), scalars, 4) << ";\n";
  if (signature.source.empty())
    os << "  gpuopt_end(gpuopt_this);\n";
  else
    os << "  if (gpuopt_end(gpuopt_this)) {\n    " << callOriginal(4)
       << "    gpuopt_end_fallback(gpuopt_this);\n  }\n";
  os << "}\n";
}

void EntryEmitter::beginExport(StringRef head, ArrayRef<std::string> parameters,
                               ArrayRef<std::string> setup, StringRef resultPointer) {
  os << "\nGPUOPT_EXPORT\n" << prototype(head, parameters) << " {\n  gpuopt_call gpuopt_this;\n";
  for (const std::string &statement : setup)
    os << "  " << statement << ";\n";
  Strings arguments = concatenate({"&gpuopt_this"}, passed);
  if (signature.returnsValue())
    arguments.push_back(resultPointer.str());
  os << "  " << wrapList("gpuopt_run", arguments, 2) << ";\n";
}

void EntryEmitter::emitExports() {
  const std::string &name = signature.name;
  std::string onHost = "gpuopt_on_host(&gpuopt_this)";
  Strings setup = {onHost};
  // Zero, for a function that reaches its end without returning anything.
  if (signature.returnsValue())
    setup.push_back(declare(signature.result, "gpuopt_result") +
                    (signature.isCxx ? " = {}" : " = {0}"));
  beginExport(declare(signature.result, name), declared, setup, "&gpuopt_result");
  os << "  gpuopt_abort_on_error(&gpuopt_this);\n"
     << (signature.returnsValue() ? "  return gpuopt_result;\n" : "") << "}\n";

  StringRef returnStatus = "  return gpuopt_this.status;\n}\n";
  beginExport("int " + name + "_host", declaredWithResult, {onHost});
  os << returnStatus;
  beginExport("int " + name + "_device", concatenate(declaredWithResult, {"void *gpuopt_stream"}),
              {"gpuopt_on_device(&gpuopt_this, gpuopt_stream)"});
  os << returnStatus << emitLastError(signature);
}

void EntryEmitter::emitInspection() {
  beginExport("const char *" + signature.name + "_ranges",
              concatenate(declared, {"int gpuopt_use_sizes", "gpuopt_range_visitor *gpuopt_visit",
                                     "void *gpuopt_context"}),
              {"gpuopt_inspect(&gpuopt_this, gpuopt_use_sizes, gpuopt_visit, gpuopt_context)"},
              "0");
  os << "  return gpuopt_this.false_requirement;\n}\n";
  if (!signature.source.empty())
    os << "\nGPUOPT_EXPORT\n"
       << prototype("void " + signature.name + "_original", declaredWithResult) << " {\n  "
       << callOriginal(2) << "}\n";
}

std::string gpuopt::host::emitEntries(func::FuncOp function, const Signature &signature,
                                      const Tables &tables, ArrayRef<SizedPointer> sizes,
                                      const StubOptions &options) {
  std::string text;
  llvm::raw_string_ostream os(text);
  EntryEmitter emitter(signature, os);
  if (options.check)
    os << emitCheckedRegion(function, signature, *options.check);
  emitter.emitRun(function, tables, sizes, options);
  if (signature.isRegion)
    return text + emitRegionEntry(function, signature, options.check);
  emitter.emitExports();
  if (options.inspection)
    emitter.emitInspection();
  if (options.python)
    os << emitPythonEntries(signature, tables, sizes);
  return text;
}
