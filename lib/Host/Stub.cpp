// Puts the C stub together from the tables of kernels and images, and the code of each function.

#include "gpuopt/Host/Stub.h"

#include "Entries.h"
#include "InspectorCode.h"
#include "ProgramEntries.h"
#include "SurveyCode.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/Inspector.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/MatrixOps.h"
#include "gpuopt/Support/EmbeddedRuntime.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

FailureOr<func::FuncOp> gpuopt::findHostFunction(ModuleOp module) {
  if (hostCodeOf(module))
    return emitError(module.getLoc(),
                     "this takes a function that is one nest, and has no host code");
  SmallVector<func::FuncOp> functions = definitionsIn(module);
  if (functions.size() != 1)
    return emitError(module.getLoc())
           << "a library is made from one function, but the module has " << functions.size();
  if (!functions.front().getBody().hasOneBlock())
    return emitError(functions.front().getLoc(), "the host function must not have branches");
  return functions.front();
}

std::string gpuopt::imageSymbol(TargetAttr target, StringRef kind) {
  std::string symbol = llvm::formatv("gpuopt_{0}_{1}", target.getName().getValue(), kind);
  std::ranges::replace_if(symbol, [](char c) { return !llvm::isAlnum(c); }, '_');
  return symbol;
}

static FailureOr<Tables> collectTables(func::FuncOp function) {
  Tables tables;
  for (BlockArgument argument : function.getArguments())
    if (isa<MemRefType>(argument.getType()))
      tables.pointers.push_back(argument);
  WalkResult result = function.walk([&](RangeOp range) -> WalkResult {
    if (range.getBase().getDefiningOp<ScratchOp>())
      return WalkResult::advance();
    if (!llvm::is_contained(tables.pointers, range.getBase()) ||
        range->getParentOfType<LoopLikeOpInterface>())
      return emitError(range.getLoc(), "a range must be that of an argument, outside all loops");
    tables.ranges.push_back(range);
    return WalkResult::advance();
  });
  DenseSet<std::pair<StringAttr, StringAttr>> seen;
  function.walk([&](gpu::LaunchFuncOp launch) {
    for (StringAttr symbol :
         {launch.getKernelName(), launch->getAttrOfType<StringAttr>(attr::watcher)})
      if (symbol && seen.insert({launch.getKernelModuleName(), symbol}).second)
        tables.kernels.push_back({symbol, launch});
  });
  if (result.wasInterrupted())
    return failure();
  if (llvm::none_of(tables.ranges, [](RangeOp range) { return range->hasAttr(attr::estimate); }))
    return tables;
  tables.inspector = findInspector(function);
  if (!tables.inspector || !tables.inspector.getBody().hasOneBlock() ||
      tables.inspector.getArgumentTypes() != function.getArgumentTypes())
    return emitError(function.getLoc())
           << "ranges that are estimates need a module '" << inspectorModuleName(function)
           << "' with a function of the same name and arguments";
  return tables;
}

/// Refuses a range that needs a size and has none, and warns of a size that is too small.
static LogicalResult checkRange(RangeOp range, SizeAttr entry, const Argument &pointer) {
  std::optional<int64_t> begin = getConstantIntValue(range.getBegin());
  std::optional<int64_t> end = getConstantIntValue(range.getEnd());
  if (begin && end && *begin >= *end)
    return success();
  if (!entry && range.getCertainty() == Certainty::unknown && !range->hasAttr(attr::estimate))
    return emitError(range.getLoc())
           << "cannot tell how much of '" << pointer.label
           << "' to copy, because its range is unknown and has no inspector; give the argument a "
           << attr::size;
  int64_t elements = 0;
  if (entry && range.getCertainty() == Certainty::certain && begin && end &&
      llvm::to_integer(entry.getElements().getValue(), elements) &&
      elements < llvm::divideCeilSigned(*end, pointer.elementBytes))
    emitWarning(entry.getOrigin())
        << "the size table gives '" << pointer.label << "' " << elements << " elements, but "
        << llvm::divideCeilSigned(*end, pointer.elementBytes) << " are used; ignoring the entry";
  return success();
}

static FailureOr<SmallVector<SizedPointer>>
collectSizes(func::FuncOp function, const Signature &signature, const Tables &tables, Stub &stub) {
  SmallVector<SizedPointer> sizes;
  bool isRefused = false;
  for (auto [position, pointer] : llvm::enumerate(tables.pointers)) {
    const Argument &argument = signature.arguments[pointer.getArgNumber()];
    auto entry = function.getArgAttrOfType<SizeAttr>(pointer.getArgNumber(), attr::size);
    isRefused |= llvm::any_of(tables.ranges, [&](RangeOp range) {
      return range.getBase() == pointer && failed(checkRange(range, entry, argument));
    });
    if (!entry)
      continue;
    FailureOr<SizeExpression> size = signature.translateSize(entry, argument.label);
    if (failed(size))
      return failure();
    sizes.push_back({position, *size});
    stub.sizeProbes.push_back({entry, argument.label, emitSizeProbe(signature, *size)});
  }
  if (isRefused)
    return failure();
  return sizes;
}

static int64_t planOf(Operation *kernels) {
  auto plan = kernels ? kernels->getAttrOfType<IntegerAttr>(attr::plan) : nullptr;
  return plan ? plan.getInt() : 0;
}

static int64_t planOfKernel(gpu::LaunchFuncOp launch) {
  return planOf(SymbolTable::lookupNearestSymbolFrom(launch, launch.getKernelModuleName()));
}

static LogicalResult emitKernels(const Tables &tables, llvm::raw_ostream &os) {
  os << "static const gpuopt_kernel gpuopt_kernels[] = {\n";
  for (auto [symbol, launch] : tables.kernels) {
    std::string argumentBytes;
    for (Type type : launch.getKernelOperands().getTypes()) {
      if (type == tensorMapType(type.getContext())) {
        argumentBytes += '0';
        continue;
      }
      unsigned bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64;
      if (bits > 64 || !(type.isIntOrIndexOrFloat() || isa<MemRefType>(type)))
        return emitError(launch.getLoc()) << "a kernel cannot take an argument of type " << type;
      argumentBytes += std::to_string(llvm::divideCeil(bits, 8));
    }
    if (symbol != launch.getKernelName())
      argumentBytes.append(1 + (2 * watchedPointers(launch).size()), '8');
    StringAttr name = launch->getAttrOfType<StringAttr>(attr::kernel);
    Operation *kernel = SymbolTable::lookupNearestSymbolFrom(launch, launch.getKernel());
    if (!name && kernel)
      name = kernel->getAttrOfType<StringAttr>(attr::kernel);
    os << llvm::formatv("    {{{0}, {1}, {2}, {3}},\n", quote(symbol),
                        quote(name ? name : launch.getKernelName()), quote(argumentBytes),
                        planOfKernel(launch));
  }
  os << "};\n";
  return success();
}

static FailureOr<std::string> listSharedBytes(gpu::GPUModuleOp kernels, const Tables &tables) {
  SmallVector<std::string> sizes;
  for (auto [symbol, launch] : tables.kernels) {
    if (planOfKernel(launch) != planOf(kernels)) {
      sizes.emplace_back("0");
      continue;
    }
    Operation *kernel = kernels.lookupSymbol(symbol);
    if (!kernel)
      return emitError(kernels.getLoc())
             << "'" << kernels.getName() << "' lacks the kernel " << symbol;
    auto bytes = kernel->getAttrOfType<IntegerAttr>(attr::dynamicSharedBytes);
    sizes.push_back(std::to_string(bytes ? bytes.getInt() : 0));
  }
  return wrapList("", sizes, 0, "{}");
}

/// Returns the number of images.
static FailureOr<size_t> emitImages(ModuleOp module, const Tables &tables, llvm::raw_ostream &os) {
  SmallVector<std::string> rows;
  // The runtime tries them in this order, so the simulator is the last resort.
  for (auto [vendor, backend, kinds] :
       {std::tuple(Vendor::nvidia, "cuda", "cubin ptx"), std::tuple(Vendor::amd, "hip", "hsaco"),
        std::tuple(Vendor::simulator, "simulator", "module")}) {
    for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
      auto target = kernels->getAttrOfType<TargetAttr>(attr::target);
      if (!target || target.getVendor() != vendor)
        continue;
      FailureOr<std::string> sharedBytes = listSharedBytes(kernels, tables);
      if (failed(sharedBytes))
        return failure();
      std::string sharedName = imageSymbol(target, "shared_bytes");
      os << "static const unsigned " << sharedName << "[] = " << *sharedBytes << ";\n";
      for (StringRef kind : llvm::split(kinds, ' ')) {
        os << "extern const char " << imageSymbol(target, kind) << "[];\n";
        rows.push_back(llvm::formatv("    {{&gpuopt_{0}, {1}, {2}, {3}, {4}, {5}},\n", backend,
                                     quote(target.getName()), int(kind == "ptx"),
                                     imageSymbol(target, kind), sharedName, planOf(kernels)));
      }
    }
  }
  if (rows.empty())
    return emitError(module.getLoc()) << "no gpu.module has a " << attr::target;
  os << "static const gpuopt_image gpuopt_images[] = {\n" << llvm::join(rows, "") << "};\n";
  return rows.size();
}

namespace {
/// A function of the module, with what its stub is written from.
struct Unit {
  func::FuncOp function;
  Signature signature;
  Tables tables;
  SmallVector<SizedPointer> sizes;
};
} // namespace

static LogicalResult emitCode(const Unit &unit, size_t imageCount, llvm::raw_ostream &os) {
  const auto &[function, signature, tables, sizes] = unit;
  os << llvm::formatv("static const gpuopt_program {0} = {{\n"
                      "    {1}, {2},\n"
                      "    /* kernels */ {3}, /* images */ {4}, /* pointers */ {5}, "
                      "/* ranges */ {6}, /* original */ {7}};\n",
                      signature.own("gpuopt_this_program"), quote(signature.name),
                      tables.kernels.empty() ? "0, 0" : "gpuopt_kernels, gpuopt_images",
                      tables.kernels.size(), tables.kernels.empty() ? 0 : imageCount,
                      tables.pointers.size(), tables.ranges.size(),
                      int(signature.isRegion || !signature.source.empty()));
  for (Part part : {Part::Describe, Part::Compute}) {
    FailureOr<std::string> code = emitHostCode(function, signature, tables, part);
    if (failed(code))
      return failure();
    os << '\n' << *code;
  }
  FailureOr<std::string> surveys = emitSurveys(signature, tables);
  FailureOr<std::string> inspector =
      tables.inspector ? emitInspector(tables.inspector, signature) : std::string();
  if (failed(surveys) || failed(inspector))
    return failure();
  os << *surveys << (inspector->empty() ? "" : "\n") << *inspector;
  return success();
}

static FailureOr<SmallVector<Unit, 1>> collectUnits(ModuleOp module, StringRef suffix, Stub &stub) {
  SmallVector<func::FuncOp> functions = definitionsIn(module);
  if (!hostCodeOf(module) && failed(findHostFunction(module)))
    return failure();
  SmallVector<Unit, 1> units;
  for (func::FuncOp function : functions) {
    FailureOr<Signature> signature = Signature::get(function, regionOf(function) ? "" : suffix);
    FailureOr<Tables> tables = collectTables(function);
    if (failed(signature) || failed(tables))
      return failure();
    FailureOr<SmallVector<SizedPointer>> sizes = collectSizes(function, *signature, *tables, stub);
    if (failed(sizes))
      return failure();
    units.push_back({function, std::move(*signature), std::move(*tables), std::move(*sizes)});
  }
  return units;
}

/// Writes the tables of the device code, which all units share, and returns the number of images.
static FailureOr<size_t> emitDeviceTables(ModuleOp module, MutableArrayRef<Unit> units,
                                          llvm::raw_ostream &os) {
  Tables all;
  for (const Unit &unit : units)
    all.kernels.append(unit.tables.kernels);
  for (Unit &unit : units)
    if (!unit.tables.kernels.empty())
      unit.tables.kernels = all.kernels;
  if (all.kernels.empty())
    return size_t(0);
  if (failed(emitKernels(all, os)))
    return failure();
  return emitImages(module, all, os);
}

static void describeLibrary(const Signature &signature, const StubOptions &options, Stub &stub) {
  stub.name = signature.name;
  stub.header = emitHeader(signature, options);
  stub.signature = signature.typed;
  stub.isCxx = signature.isCxx;
  stub.variables = signature.variables;
  stub.originalName = signature.originalName;
  stub.originalPath = signature.source;
  stub.originalFlags = signature.flags;
  stub.addressDefinition = emitAddressDefinition(signature);
}

func::FuncOp gpuopt::findExport(ModuleOp module) {
  if (!hostCodeOf(module))
    return *findHostFunction(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isExternal() && c::signatureOf(function))
      return function;
  return nullptr;
}

FailureOr<Stub> gpuopt::emitStub(ModuleOp module, const StubOptions &options) {
  Stub stub;
  stub.check = options.check;
  FailureOr<SmallVector<Unit, 1>> units = collectUnits(module, options.suffix, stub);
  if (failed(units))
    return failure();
  HostCodeOp code = hostCodeOf(module);
  std::optional<Signature> exported;
  if (!code) {
    exported = units->front().signature;
  } else if (func::FuncOp declaration = findExport(module)) {
    exported = Signature::get(declaration, options.suffix);
    if (!exported)
      return failure();
  } else {
    stub.name = "regions";
    stub.originalPath = code.getSource();
    llvm::append_range(stub.originalFlags,
                       llvm::map_range(code.getFlags().getAsValueRange<StringAttr>(),
                                       std::mem_fn(&StringRef::str)));
  }
  if (exported)
    describeLibrary(*exported, options, stub);

  llvm::raw_string_ostream os(stub.source);
  os << "/* The host stub of " << stub.name << ", generated by gpuopt. Compile it as "
     << (stub.isCxx ? "C++" : "C") << ", with -ffp-contract=off. */\n\n"
     << gpuoptRuntimeHeader;
  if (llvm::any_of(*units, [](const Unit &unit) { return unit.tables.inspector; }))
    os << '\n' << gpuoptInspectorHeader;
  if (options.check)
    os << '\n' << gpuoptCheckHeader;
  if (options.python)
    os << '\n' << gpuoptPythonHeader;
  os << "\n/* ---- The kernels ---- */\n\n";
  FailureOr<size_t> imageCount = emitDeviceTables(module, *units, os);
  if (failed(imageCount))
    return failure();
  if (code)
    os << emitErrorHandling();
  for (const Unit &unit : *units) {
    if (code)
      os << "\n/* ---- The region " << unit.signature.name << " ---- */\n\n"
         << unit.signature.prelude;
    if (failed(emitCode(unit, *imageCount, os)))
      return failure();
    if (code)
      os << '\n' << emitEntries(unit.function, unit.signature, unit.tables, unit.sizes, options);
  }
  if (!exported)
    return stub;
  // The user's declarations come after all code that has names of its own.
  os << "\n/* ---- The header ---- */\n\n"
     << stub.header << "\n/* ---- The entry points ---- */\n\n";
  if (code)
    os << emitProgramExports(*exported)
       << (options.python ? emitPythonProgramEntries(*exported) : "");
  else
    os << emitEntries(units->front().function, *exported, units->front().tables,
                      units->front().sizes, options);
  return stub;
}
