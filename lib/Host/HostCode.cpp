#include "HostCode.h"

#include "Scalars.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/TextureOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

namespace {

class Emitter {
public:
  Emitter(const Tables &tables, Part part) : tables(tables), part(part) {}

  FailureOr<std::string> emitFunction(func::FuncOp function, const Signature &signature);

private:
  LogicalResult findLiveOps(func::FuncOp function);
  void markLive(Operation *op);

  LogicalResult emitBlock(Block &block);
  LogicalResult emitOp(Operation *op);
  LogicalResult emitScalar(Operation *op);
  LogicalResult emit(scf::IfOp op);
  LogicalResult emit(scf::ForOp op);
  LogicalResult emit(scf::WhileOp op);
  LogicalResult emit(RequireOp op);
  LogicalResult emit(RangeOp op);
  LogicalResult emit(ScratchOp op);
  LogicalResult emit(FitsConstantOp op);
  LogicalResult emit(TextureOp op);
  LogicalResult emit(gpu::LaunchFuncOp op);

  llvm::raw_ostream &line() { return os.indent(2 * depth); }
  void open(const Twine &head) { os.indent(2 * depth++) << head << "{\n"; }
  void close() { os.indent(2 * --depth) << "}\n"; }
  std::string newVariable(Type type, StringRef initialValue);
  void define(Value value, StringRef initialValue);
  void assign(ValueRange variables, ValueRange values);
  ptrdiff_t numberOf(Value pointer) const {
    return llvm::find(tables.pointers, pointer) - tables.pointers.begin();
  }
  SmallVector<std::string> namesOf(ValueRange values) const {
    return llvm::map_to_vector(values, [&](Value value) { return names.lookup(value); });
  }

  const Tables &tables;
  Part part;
  DenseSet<Operation *> live;
  /// A variable or a literal for each value.
  DenseMap<Value, std::string> names;
  unsigned depth = 0, variableCount = 0, scratchCount = 0;
  std::string text;
  llvm::raw_string_ostream os{text};
};

} // namespace

void Emitter::markLive(Operation *op) {
  SmallVector<Operation *> pending{op};
  while (!pending.empty()) {
    Operation *next = pending.pop_back_val();
    if (!next || isa<func::FuncOp>(next) || !live.insert(next).second)
      continue;
    pending.push_back(next->getParentOp());
    for (Value operand : next->getOperands())
      pending.push_back(operand.getDefiningOp());
    for (Region &region : next->getRegions())
      for (Block &block : region)
        pending.push_back(&block.back());
  }
}

LogicalResult Emitter::findLiveOps(func::FuncOp function) {
  WalkResult result = function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto range = dyn_cast<RangeOp>(op)) {
      if (part == Part::Describe && llvm::is_contained(tables.ranges, range))
        markLive(op);
    } else if (isa<RequireOp, gpu::LaunchFuncOp>(op)) {
      if (isa<RequireOp>(op) == (part == Part::Describe))
        markLive(op);
    } else if (!isa<scf::IfOp, scf::ForOp, scf::WhileOp, SourceOp>(op) &&
               !op->hasTrait<OpTrait::IsTerminator>() && !wouldOpBeTriviallyDead(op)) {
      emitError(op->getLoc()) << "'" << op->getName()
                              << "' cannot run on the host; the stub is made from the output of "
                                 "--gpuopt-lower";
      return WalkResult::interrupt();
    }
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

std::string Emitter::newVariable(Type type, StringRef initialValue) {
  std::string name = "v" + std::to_string(variableCount++);
  line() << declare(typeName(type), name) << " = " << initialValue << ";\n";
  return name;
}

void Emitter::define(Value value, StringRef initialValue) {
  std::string name = newVariable(value.getType(), initialValue);
  names[value] = std::move(name);
}

/// Assigns all at once: a value may be one of the variables.
void Emitter::assign(ValueRange variables, ValueRange values) {
  SmallVector<std::string> targets = namesOf(variables), sources = namesOf(values);
  for (auto [source, value] : llvm::zip(sources, values))
    if (llvm::is_contained(targets, source))
      source = newVariable(value.getType(), source);
  for (auto [target, source] : llvm::zip(targets, sources))
    line() << target << " = " << source << ";\n";
}

LogicalResult Emitter::emit(scf::IfOp op) {
  for (Value result : op.getResults())
    define(result, "0");
  for (Region *region : op.getRegions()) {
    if (region->empty())
      continue;
    open(region == &op.getThenRegion() ? "if (" + names.lookup(op.getCondition()) + ") " : "else ");
    if (failed(emitBlock(region->front())))
      return failure();
    assign(op.getResults(), region->front().getTerminator()->getOperands());
    close();
  }
  return success();
}

LogicalResult Emitter::emit(scf::ForOp op) {
  for (auto [result, carried, initial] :
       llvm::zip(op.getResults(), op.getRegionIterArgs(), op.getInitArgs())) {
    define(result, names.lookup(initial));
    names.try_emplace(carried, names.lookup(result));
  }
  Type type = op.getInductionVar().getType();
  std::string counter = "i" + std::to_string(variableCount++);
  std::string end = names.lookup(op.getUpperBound()), step = names.lookup(op.getStep());
  names[op.getInductionVar()] = counter;
  auto raw = [&](StringRef name) { return asUnsigned(type, name); };
  std::string test = op.getUnsignedCmp() ? raw(counter) + " < " + raw(end) : counter + " < " + end;
  std::string advance = counter + "++";
  // The last step stops at the bound, so that the counter cannot overflow.
  if (op.getUnsignedCmp() || !isOneInteger(op.getStep()))
    advance = llvm::formatv("{0} = {4} > {3} ? {1} + {3} : {2}", counter, raw(counter), raw(end),
                            raw(step), raw("(" + raw(end) + " - " + raw(counter) + ")"));
  open(llvm::formatv("for ({0} = {1}; {2}; {3}) ", declare(typeName(type), counter),
                     names.lookup(op.getLowerBound()), test, advance));
  if (failed(emitBlock(*op.getBody())))
    return failure();
  assign(op.getResults(), op.getYieldedValues());
  close();
  return success();
}

LogicalResult Emitter::emit(scf::WhileOp op) {
  for (auto [carried, initial] : llvm::zip(op.getBeforeArguments(), op.getInits()))
    define(carried, names.lookup(initial));
  for (auto [result, passed] : llvm::zip(op.getResults(), op.getAfterArguments())) {
    define(result, "0");
    names.try_emplace(passed, names.lookup(result));
  }
  open("for (;;) ");
  if (failed(emitBlock(*op.getBeforeBody())))
    return failure();
  assign(op.getResults(), op.getConditionOp().getArgs());
  line() << "if (!" << names.lookup(op.getConditionOp().getCondition()) << ") break;\n";
  if (failed(emitBlock(*op.getAfterBody())))
    return failure();
  assign(op.getBeforeArguments(), op.getYieldOp().getOperands());
  close();
  return success();
}

LogicalResult Emitter::emit(RequireOp op) {
  line() << "gpuopt_require(call, " << names.lookup(op.getCondition()) << ", "
         << quote(op.getWhat()) << ");\n";
  return success();
}

LogicalResult Emitter::emit(RangeOp op) {
  SmallVector<std::string> arguments = {
      "call", std::to_string(llvm::find(tables.ranges, op) - tables.ranges.begin()),
      std::to_string(numberOf(op.getBase())),
      "GPUOPT_" + stringifyCertainty(op.getCertainty()).upper(),
      "GPUOPT_" + stringifyDirection(op.getDirection()).upper()};
  arguments.append(namesOf({op.getBegin(), op.getEnd(), op.getDense()}));
  line() << wrapList("gpuopt_touch", arguments, 2 * depth) << ";\n";
  return success();
}

LogicalResult Emitter::emit(ScratchOp op) {
  if (part == Part::Describe)
    return emitError(op.getLoc(), "a requirement or a range cannot depend on scratch memory");
  define(op, llvm::formatv("gpuopt_scratch(call, {0}, {1})", scratchCount++,
                           names.lookup(op.getBytes()))
                 .str());
  line() << "if (!" << names.lookup(op) << ") return;\n";
  return success();
}

LogicalResult Emitter::emit(FitsConstantOp op) {
  define(op, llvm::formatv("gpuopt_fits_constant(call, {0}, {1}, {2})", numberOf(op.getBase()),
                           op.getFirstAttr().getInt(), op.getBytes())
                 .str());
  line() << "(void)" << names.lookup(op.getBase()) << ";\n";
  return success();
}

LogicalResult Emitter::emit(TextureOp op) {
  SmallVector<std::string> flags, shape = namesOf(op.getShape());
  for (auto [isSet, flag] : {std::pair(op.getTexel().isF32(), "FLOAT"),
                             {!shape.empty(), "ROWS"},
                             {op.getFiltered(), "FILTERED"},
                             {op.getBorder(), "BORDER"}})
    if (isSet)
      flags.push_back(std::string("GPUOPT_TEXTURE_") + flag);
  shape.resize(2, "0");
  define(op.getOrigin(), "0");
  SmallVector<std::string> arguments = {"call",
                                        std::to_string(numberOf(op.getBase())),
                                        std::to_string(op.getTexel().getIntOrFloatBitWidth() / 8),
                                        flags.empty() ? "0" : llvm::join(flags, " | "),
                                        names.lookup(op.getOffset()),
                                        shape[0],
                                        shape[1],
                                        "&" + names.lookup(op.getOrigin())};
  define(op.getHandle(), wrapList("gpuopt_texture", arguments, 2 * depth));
  line() << "(void)" << names.lookup(op.getBase()) << ";\n";
  return success();
}

LogicalResult Emitter::emit(gpu::LaunchFuncOp op) {
  if (op.getAsyncToken() || op.getAsyncObject() || op.hasClusterSize() ||
      op.getDynamicSharedMemorySize())
    return emitError(op.getLoc(),
                     "a launch cannot have a stream, clusters or a shared memory size");
  open("");
  SmallVector<std::string> addresses;
  for (Value operand : op.getKernelOperands()) {
    std::string name = names.lookup(operand);
    addresses.push_back("&" + (isIdentifier(name) ? name : newVariable(operand.getType(), name)));
  }
  if (addresses.empty())
    addresses.emplace_back("0");
  line() << wrapList("void *arguments[] = ", addresses, 2 * depth, "{}") << ";\n";
  const auto *kernel = llvm::find_if(
      tables.kernels, [&](gpu::LaunchFuncOp k) { return k.getKernelName() == op.getKernelName(); });
  SmallVector<std::string> arguments = {"call", std::to_string(kernel - tables.kernels.begin())};
  arguments.append(namesOf({op.getGridSizeX(), op.getGridSizeY(), op.getGridSizeZ(),
                            op.getBlockSizeX(), op.getBlockSizeY(), op.getBlockSizeZ()}));
  arguments.emplace_back("arguments");
  auto copies = op->getAttrOfType<ArrayAttr>(attr::constants);
  if (!copies) {
    line() << wrapList("if (!gpuopt_launch", arguments, 2 * depth) << ") return;\n";
    close();
    return success();
  }
  SmallVector<std::string> rows;
  for (auto copy : copies.getAsRange<DenseI64ArrayAttr>())
    rows.push_back(llvm::formatv("{{{0}, {1}, {2}}", numberOf(op.getKernelOperand(copy[0])),
                                 copy[1], copy[2]));
  line() << wrapList("const gpuopt_constant constants[] = ", rows, 2 * depth, "{}") << ";\n";
  line() << "if (gpuopt_fill_constants(call, constants, " << rows.size() << "))\n";
  line() << "  " << wrapList("gpuopt_launch", arguments, (2 * depth) + 2) << ";\n";
  line() << "if (!gpuopt_release_constants(call)) return;\n";
  close();
  return success();
}

LogicalResult Emitter::emitScalar(Operation *op) {
  if (std::string constant = literal(op); !constant.empty()) {
    names[op->getResult(0)] = constant;
    return success();
  }
  SmallVector<std::string> results = translateScalarOp(op, namesOf(op->getOperands()));
  if (results.empty())
    return emitError(op->getLoc()) << "'" << op->getName() << "' cannot run on the host";
  for (auto [result, expression] : llvm::zip(op->getResults(), results))
    define(result, expression);
  return success();
}

LogicalResult Emitter::emitOp(Operation *op) {
  for (Type type : op->getResultTypes())
    if (typeName(type).empty())
      return emitError(op->getLoc()) << "the host cannot compute a value of type " << type;
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<scf::IfOp, scf::ForOp, scf::WhileOp, RequireOp, RangeOp, ScratchOp, FitsConstantOp,
            TextureOp, gpu::LaunchFuncOp>([&](auto known) { return emit(known); })
      .Default([&](Operation *other) { return emitScalar(other); });
}

LogicalResult Emitter::emitBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    if (live.contains(&op) && failed(emitOp(&op)))
      return failure();
  return success();
}

FailureOr<std::string> Emitter::emitFunction(func::FuncOp function, const Signature &signature) {
  if (failed(findLiveOps(function)))
    return failure();
  SmallVector<std::string> parameters = {"gpuopt_call *call"};
  SmallVector<std::string> unused = {"call"}, pointerDefinitions;
  for (auto [value, argument] : llvm::zip(function.getArguments(), signature.arguments)) {
    // The number keeps it apart from the other arguments and from all other names.
    std::string name = llvm::formatv("a{0}_{1}", value.getArgNumber(), argument.label);
    llvm::erase_if(name, [](char c) { return !llvm::isAlnum(c) && c != '_'; });
    names[value] = name;
    bool isUsed = llvm::any_of(value.getUsers(), [&](Operation *user) {
      return live.contains(user) && (!isa<RangeOp>(user) || !isa<MemRefType>(value.getType()));
    });
    const auto *pointer = llvm::find(tables.pointers, value);
    if (pointer == tables.pointers.end())
      parameters.push_back(declare(typeName(value.getType()), name));
    else if (isUsed)
      pointerDefinitions.push_back(llvm::formatv("char *{0} = call->pointers[{1}].{2};\n", name,
                                                 pointer - tables.pointers.begin(),
                                                 part == Part::Describe ? "given" : "device"));
    if (pointer == tables.pointers.end() && !isUsed)
      unused.push_back(name);
  }
  open(wrapList(part == Part::Describe ? "static void gpuopt_describe"
                                       : "static void gpuopt_compute",
                parameters) +
       " ");
  for (const std::string &name : ArrayRef(unused).drop_front(live.empty() ? 0 : 1))
    line() << "(void)" << name << ";\n";
  for (const std::string &definition : pointerDefinitions)
    line() << definition;
  if (failed(emitBlock(function.front())))
    return failure();
  close();
  return text;
}

FailureOr<std::string> gpuopt::host::emitHostCode(func::FuncOp function, const Signature &signature,
                                                  const Tables &tables, Part part) {
  return Emitter(tables, part).emitFunction(function, signature);
}
