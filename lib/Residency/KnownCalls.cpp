// What is known of the calls that leave the module. LLVM's attributes and its list of library
// functions come first. Tables add the output, the clocks and the few other calls that are usual
// between nests, which LLVM takes to touch anything.

#include "KnownCalls.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpuopt::residency {

using Uses = SmallVector<ArgumentUse>;
using Extent = ArgumentUse::Extent;

Function *calleeOf(const CallBase &call) {
  Value *callee = call.getCalledOperand()->stripPointerCasts();
  if (auto *alias = dyn_cast<GlobalAlias>(callee); alias && !alias->isInterposable())
    callee = alias->getAliaseeObject();
  return dyn_cast_if_present<Function>(callee);
}

/// Empty unless the function is defined elsewhere.
static StringRef libraryName(const CallBase &call) {
  Function *callee = calleeOf(call);
  return callee && callee->isDeclaration() ? callee->getName() : "";
}

bool isRegion(const CallBase &call) {
  Function *callee = calleeOf(call);
  return callee && callee->getName().contains("gpuopt_region_");
}

bool isEnter(const CallBase &call) { return libraryName(call) == "gpuopt_enter"; }
bool isLeave(const CallBase &call) { return libraryName(call) == "gpuopt_leave"; }

bool isConstantMemory(const Value *pointer) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects);
  return all_of(objects, [](const Value *object) {
    const auto *global = dyn_cast<GlobalVariable>(object);
    return isa<ConstantPointerNull, UndefValue, Function>(object) ||
           (global && global->isConstant());
  });
}

std::optional<uint64_t> sizeOfVariable(const Value *object, const DataLayout &layout) {
  std::optional<TypeSize> size;
  if (const auto *local = dyn_cast<AllocaInst>(object))
    size = local->getAllocationSize(layout);
  else if (const auto *global = dyn_cast<GlobalVariable>(object);
           global && global->hasDefinitiveInitializer())
    size = layout.getTypeAllocSize(global->getValueType());
  return size && size->isFixed() ? std::optional(size->getFixedValue()) : std::nullopt;
}

/// One letter for each pointer or other argument, as far as they matter:
///   -  nothing of the program's        s  a string                 f  a format, and its arguments
///   r  read, as long as the next says  w  written, likewise        R, W  the product of the next
///   two 1, 2  written, that many words     v  written, within a variable
static std::optional<StringRef> signatureOf(StringRef name) {
  static const Regex touchesNothing(
      "^(omp_(get_(wtime|wtick|thread_num|num_threads|max_threads|num_procs)|in_parallel|"
      "set_num_threads)|MPI_Wtime|clock|difftime|s?rand(om)?|[dlms]rand48|u?sleep|getpid|"
      "fflush|fclose|ferror|feof|f?putc|putchar|__errno_location|__ctype_[a-z]*_loc|"
      "__(mul|div)[sdx]c3|(c(abs|arg|exp|log|pow|sqrt|a?(sin|cos|tan)h?)|[jy][01n]|erfc?|[lt]gamma|"
      "nextafter|l?l(round|rint))[fl]?|"
      // The clocks of C++, and its output of numbers.
      "_ZNSt6chrono3_V212(system|steady)_clock3nowEv|_ZNSo9_M_insertI[a-zPK]+EERSoT_|"
      "_ZNSolsE[a-z]|_ZNSo3putEc|_ZNSo5flushEv|_ZNKSt5ctypeIcE13_M_widen_initEv|"
      "_ZSt(4endl|5flush)IcSt11char_traitsIcEE.*|_ZNSt9basic_iosIcSt11char_traitsIcEE5clear.*|"
      "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_c)$");
  if (touchesNothing.match(name))
    return "";
  return StringSwitch<std::optional<StringRef>>(name)
      .Case("printf", "f")
      .Cases({"fprintf", "dprintf", "__printf_chk"}, "-f")
      .Case("__fprintf_chk", "--f")
      .Case("sprintf", "vf")
      .Case("__sprintf_chk", "v--f")
      .Case("snprintf", "w-f")
      .Case("__snprintf_chk", "w---f")
      .Cases({"puts", "fputs", "perror", "strlen", "getenv", "atoi", "atof"}, "s")
      .Cases({"strcmp", "fopen"}, "ss")
      .Case("fwrite", "R")
      .Case("fread", "W")
      .Cases({"time", "posix_memalign"}, "1")
      .Cases({"gettimeofday", "timespec_get"}, "2v")
      .Case("clock_gettime", "-2")
      .Case("times", "v")
      .Cases({"getrusage", "frexp", "frexpf", "modf", "modff"}, "-v")
      .Cases({"sincos", "sincosf"}, "-vv")
      .Case("_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", "-s")
      .StartsWith("_ZSt16__ostream_insertIcSt11char_traitsIcEE", "-r")
      .Default(std::nullopt);
}

static bool addVariable(CallBase &call, unsigned position, gpuopt_use use, Uses &uses) {
  Value *object = getUnderlyingObject(call.getArgOperand(position));
  uses.push_back({position, use, Extent::Variable, object});
  return sizeOfVariable(object, call.getDataLayout()).has_value();
}

/// The pointers after a format must all be strings that are read to their end.
static bool addFormatted(CallBase &call, unsigned format, Uses &uses) {
  static const Regex otherPointer("%[^a-zA-Z%]*([hlLqjzt]*[pnS]|ls|\\.[^a-zA-Z%]*s)");
  StringRef text;
  bool hasOnlyStrings =
      getConstantStringInfo(call.getArgOperand(format), text) && !otherPointer.match(text);
  for (unsigned position = format + 1; position < call.arg_size(); ++position) {
    Value *argument = call.getArgOperand(position);
    if (!argument->getType()->isPointerTy() || isConstantMemory(argument))
      continue;
    if (!hasOnlyStrings)
      return false;
    uses.push_back({position, GPUOPT_READS, Extent::String});
  }
  return true;
}

static std::optional<Uses> usesBySignature(CallBase &call, StringRef signature) {
  Uses uses;
  auto integerAt = [&](unsigned position) -> Value * {
    return position < call.arg_size() && call.getArgOperand(position)->getType()->isIntegerTy()
               ? call.getArgOperand(position)
               : nullptr;
  };
  for (auto [index, letter] : enumerate(signature.take_front(call.arg_size()))) {
    unsigned position = index;
    Value *argument = call.getArgOperand(position);
    if (letter == 'f' && !addFormatted(call, position, uses))
      return std::nullopt;
    if (letter == '-' || !argument->getType()->isPointerTy() || isConstantMemory(argument))
      continue;
    gpuopt_use use = StringRef("sfrR").contains(letter) ? GPUOPT_READS : GPUOPT_UPDATES;
    if (letter == 's' || letter == 'f') {
      uses.push_back({position, use, Extent::String});
    } else if (letter == 'v') {
      if (!addVariable(call, position, use, uses))
        return std::nullopt;
    } else if (isDigit(letter)) {
      uses.push_back({position, use, Extent::Bytes,
                      ConstantInt::get(Type::getInt64Ty(call.getContext()), 8L * (letter - '0'))});
    } else {
      uses.push_back({position, use, Extent::Bytes, integerAt(position + 1),
                      isUpper(letter) ? integerAt(position + 2) : nullptr});
      if (!uses.back().count || (isUpper(letter) && !uses.back().size))
        return std::nullopt;
    }
  }
  return uses;
}

static std::optional<Uses> usesByAttributes(CallBase &call) {
  MemoryEffects effects = call.getMemoryEffects();
  if (isModOrRefSet(effects.getModRef(IRMemLocation::Other)))
    return std::nullopt;
  Uses uses;
  if (!effects.doesAccessArgPointees())
    return uses;
  for (auto [position, argument] : enumerate(call.args())) {
    if (!argument->getType()->isPtrOrPtrVectorTy() || call.doesNotAccessMemory(position) ||
        (argument->getType()->isPointerTy() && isConstantMemory(argument)))
      continue;
    bool onlyReads = effects.onlyReadsMemory() || call.onlyReadsMemory(position);
    if (!addVariable(call, position, onlyReads ? GPUOPT_READS : GPUOPT_UPDATES, uses))
      return std::nullopt;
  }
  return uses;
}

/// Such as the math library, which may set `errno`.
static bool isLibraryFunctionOfNumbers(const CallBase &call) {
  if (libraryName(call).empty() || call.doesNotReturn() ||
      any_of(call.args(), [](const Use &value) { return value->getType()->isPointerTy(); }))
    return false;
  TargetLibraryInfoImpl library(call.getModule()->getTargetTriple());
  LibFunc known{};
  return library.getLibFunc(*calleeOf(call), known) && known != LibFunc_fork;
}

static bool isBookkeeping(const CallBase &call) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&call);
  return intrinsic && (intrinsic->isAssumeLikeIntrinsic() ||
                       is_contained({Intrinsic::prefetch, Intrinsic::stacksave,
                                     Intrinsic::stackrestore, Intrinsic::readcyclecounter,
                                     Intrinsic::vastart, Intrinsic::vaend, Intrinsic::vacopy},
                                    intrinsic->getIntrinsicID()) ||
                       intrinsic->getCalledFunction()->getName().starts_with("llvm.x86.rdtsc"));
}

std::optional<Uses> knownUses(CallBase &call) {
  if (isBookkeeping(call) || asAllocation(call) || asDeallocation(call))
    return Uses();
  if (std::optional<StringRef> signature = signatureOf(libraryName(call)))
    return usesBySignature(call, *signature);
  if (std::optional<Uses> uses = usesByAttributes(call))
    return uses;
  return isLibraryFunctionOfNumbers(call) ? std::optional(Uses()) : std::nullopt;
}

std::optional<Allocation> asAllocation(const CallBase &call) {
  StringRef name = libraryName(call);
  bool isNew = name.starts_with("_Znwm") || name.starts_with("_Znam");
  bool hasTwo = is_contained({"calloc", "aligned_alloc", "memalign"}, name);
  if (!(isNew || hasTwo || name == "malloc") || !call.getType()->isPointerTy() ||
      call.arg_size() < 1U + hasTwo)
    return std::nullopt;
  // Any other `new` is the program's own, and takes more than an alignment or `std::nothrow`.
  StringRef more = isNew ? name.drop_front(5) : "";
  more.consume_front("St11align_val_t");
  if (!more.empty() && more != "RKSt9nothrow_t")
    return std::nullopt;
  if (name == "calloc")
    return Allocation{call.getArgOperand(0), call.getArgOperand(1), true, true};
  return Allocation{call.getArgOperand(hasTwo), nullptr, false, !isNew};
}

std::optional<Deallocation> asDeallocation(const CallBase &call) {
  StringRef name = libraryName(call);
  if (call.arg_empty() || !call.getArgOperand(0)->getType()->isPointerTy())
    return std::nullopt;
  if (name == "free")
    return Deallocation{nullptr, true};
  if (!name.consume_front("_ZdlPv") && !name.consume_front("_ZdaPv"))
    return std::nullopt;
  Value *size = name.consume_front("m") ? call.getArgOperand(1) : nullptr;
  return name.empty() || name == "St11align_val_t" ? std::optional(Deallocation{size, false})
                                                   : std::nullopt;
}

} // namespace gpuopt::residency
