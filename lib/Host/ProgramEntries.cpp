// The C through which host code calls its regions, and through which a program calls the host code.

#include "ProgramEntries.h"

#include "Entries.h"
#include "gpuopt/C/Spelling.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

using Strings = SmallVector<std::string>;

static bool isSequential(func::FuncOp region) {
  auto isParallel = [](gpu::LaunchFuncOp launch) {
    gpu::KernelDim3 grid = launch.getGridSizeOperandValues();
    gpu::KernelDim3 block = launch.getBlockSizeOperandValues();
    return llvm::any_of(ArrayRef{grid.x, grid.y, grid.z, block.x, block.y, block.z},
                        [](Value size) { return getConstantIntValue(size) != 1; })
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return !region.walk(isParallel).wasInterrupted();
}

std::string gpuopt::host::emitCheckedRegion(func::FuncOp region, const Signature &signature,
                                            const SelfCheck &check) {
  auto line = region.getLoc()->findInstanceOf<FileLineColLoc>();
  std::string place =
      line ? line.getFilename().str() + ":" + std::to_string(line.getLine()) : signature.name;
  std::string text =
      check.elements.lookup(signature.name) +
      llvm::formatv(
          "static gpuopt_checked_region gpuopt_checked_{0} = {{{1}, gpuopt_elements_{0}};\n",
          signature.name, quote(place))
          .str();
  // A sequential region stays on the host, so there is nothing to report.
  if (!isSequential(region))
    text +=
        llvm::formatv("__attribute__((constructor(101))) static void gpuopt_register_{0}(void) {{\n"
                      "  gpuopt_check_register(&gpuopt_checked_{0});\n}\n",
                      signature.name);
  return text + "\n";
}

StringRef gpuopt::host::emitErrorHandling() {
  return R"(
/* ---- Errors in regions ---- */

#ifdef __cpp_exceptions
struct gpuopt_failure {
  gpuopt_frame frame;
};
#define GPUOPT_TRY try
#define GPUOPT_CATCH catch (gpuopt_failure) {}
#else
#define GPUOPT_TRY
#define GPUOPT_CATCH
#endif

static __attribute__((unused)) void gpuopt_stop_on_error(const gpuopt_call *call) {
#ifdef __cpp_exceptions
  if (gpuopt_defer_error(call))
    throw gpuopt_failure{call->frame};
#endif
  gpuopt_abort_on_error(call);
}

#ifdef __cplusplus
extern "C" void __cxa_end_catch();

/* An exception has met a function that must not throw. */
extern "C" void gpuopt_before_terminate() {
#ifdef __cpp_exceptions
  gpuopt_frame frame;
  try {
    throw;
  } catch (gpuopt_failure failure) {
    frame = failure.frame;
  } catch (...) {
    return;
  }
  __cxa_end_catch();
  gpuopt_end_body(frame);
#endif
}
#endif
)";
}

std::string gpuopt::host::emitRegionEntry(func::FuncOp region, const Signature &signature,
                                          bool isChecked) {
  Strings arguments = {"&gpuopt_this"};
  arguments.append(signature.names());
  // One thread of a CPU beats one of a GPU.
  std::string staysOnHost = isSequential(region) ? " || gpuopt_this.mode == GPUOPT_HOST" : "";
  bool isSpeculative = regionOf(region).getSpeculative();
  if (isSpeculative)
    staysOnHost += " || !gpuopt_speculate(&gpuopt_this, &gpuopt_state)";
  return llvm::formatv(
      "\n#ifdef __cplusplus\nextern \"C\"\n#endif\n{0} {{\n"
      "{5}  gpuopt_call gpuopt_this;\n"
      "  if ({3}!gpuopt_in_frame(&gpuopt_this){1})\n    return 1;\n"
      "  {2};\n"
      "  gpuopt_stop_on_error(&gpuopt_this);\n"
      "  return {4};\n}\n",
      prototype("int " + regionSymbol(signature.name), signature.declarations(false)), staysOnHost,
      wrapList(signature.own("gpuopt_run"), arguments, 2),
      isChecked ? "gpuopt_check_nests() || " : "",
      isChecked ? "gpuopt_check_rewind(&gpuopt_this)" : "gpuopt_this.falls_back",
      isSpeculative ? "  static gpuopt_speculation gpuopt_state;\n" : "");
}

static Strings untypedNames(const Signature &signature) {
  return llvm::map_to_vector(signature.parameters, [](const Parameter &parameter) {
    return (c::elementOf(parameter.type) ? "(void *)" : "") + parameter.name;
  });
}

std::string gpuopt::host::packArguments(const Signature &signature) {
  Strings fields = {"gpuopt_value"};
  fields.append(untypedNames(signature));
  return wrapList("struct gpuopt_arguments gpuopt_this = ", fields, 2, "{}");
}

std::string gpuopt::host::emitProgramExports(const Signature &signature) {
  // Pointers lose their types, since a struct can hold no array of run-time size.
  Strings fields, passed = untypedNames(signature), unpacked;
  for (const Parameter &parameter : signature.parameters) {
    bool isPointer = !!c::elementOf(parameter.type);
    fields.push_back(isPointer ? "void *" + parameter.name
                               : c::declare(parameter.type, parameter.name));
    unpacked.push_back("gpuopt_this->" + parameter.name);
  }
  bool returns = signature.returnsValue();
  std::string text;
  llvm::raw_string_ostream os(text);
  os << (signature.isCxx ? "extern \"C\" " : "")
     << prototype(declare(signature.result, originalSymbol), fields) << ";\n\n"
     << "struct gpuopt_arguments {\n  void *gpuopt_value;\n";
  for (const std::string &field : fields)
    os << "  " << field << ";\n";
  os << "};\n\nstatic void gpuopt_body(void *gpuopt_given) GPUOPT_TRY {\n"
     << "  struct gpuopt_arguments *gpuopt_this = (struct gpuopt_arguments *)gpuopt_given;\n  "
     << wrapList((returns ? declare(signature.result, "gpuopt_value") + " = " : "") +
                     originalSymbol.str(),
                 unpacked, 2)
     << ";\n"
     << (returns ? "  __builtin_memcpy(gpuopt_this->gpuopt_value, &gpuopt_value, "
                   "sizeof gpuopt_value);\n"
                 : "")
     << "} GPUOPT_CATCH\n";

  Strings declared = signature.declarations(signature.isCxx);
  os << "\nGPUOPT_EXPORT\n"
     << prototype(declare(signature.result, signature.name), declared) << " {\n  "
     << wrapList((returns ? "return " : "") + originalSymbol.str(), passed, 2) << ";\n}\n";

  if (returns)
    declared.push_back(declare(signature.result + " *", "gpuopt_result"));
  std::string bytes = returns ? "sizeof *gpuopt_result" : "0";
  auto emitStatusEntry = [&](StringRef suffix, StringRef mode, StringRef stream) {
    os << "\nGPUOPT_EXPORT\n"
       << prototype("int " + signature.name + suffix.str(), declared) << " {\n"
       << "  char gpuopt_value[" << bytes << " + 1];\n  " << packArguments(signature) << ";\n  "
       << wrapList("return gpuopt_run_program",
                   {quote(signature.name), mode.str(), stream.str(), "gpuopt_body", "&gpuopt_this",
                    returns ? "(void *)gpuopt_result" : "0", "gpuopt_value", bytes},
                   2)
       << ";\n}\n";
  };
  emitStatusEntry("_host", "GPUOPT_HOST", "0");
  declared.emplace_back("void *gpuopt_stream");
  emitStatusEntry("_device", "GPUOPT_DEVICE", "gpuopt_stream");
  os << emitLastError(signature);
  return text;
}
