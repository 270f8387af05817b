#include "CStatements.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

std::string StatementEmitter::newVariable(Type type, StringRef initialValue) {
  std::string name = "v" + std::to_string(variableCount++);
  line() << declare(typeName(type), name) << " = " << initialValue << ";\n";
  return name;
}

void StatementEmitter::define(Value value, StringRef initialValue) {
  std::string name = newVariable(value.getType(), initialValue);
  names[value] = std::move(name);
}

/// Assigns all at once: a value may be one of the variables.
void StatementEmitter::assign(ValueRange variables, ValueRange values) {
  SmallVector<std::string> targets = namesOf(variables), sources = namesOf(values);
  for (auto [source, value] : llvm::zip(sources, values))
    if (llvm::is_contained(targets, source))
      source = newVariable(value.getType(), source);
  for (auto [target, source] : llvm::zip(targets, sources))
    line() << target << " = " << source << ";\n";
}

LogicalResult StatementEmitter::emitIf(scf::IfOp op) {
  for (Value result : op.getResults()) {
    define(result, "0");
    if (result.use_empty())
      line() << "(void)" << nameOf(result) << ";\n";
  }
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

LogicalResult StatementEmitter::emitFor(scf::ForOp op) {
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
  beginIteration(op);
  if (failed(emitBlock(*op.getBody())))
    return failure();
  assign(op.getResults(), op.getYieldedValues());
  close();
  return success();
}

LogicalResult StatementEmitter::emitWhile(scf::WhileOp op) {
  for (auto [carried, initial] : llvm::zip(op.getBeforeArguments(), op.getInits()))
    define(carried, names.lookup(initial));
  for (auto [result, passed] : llvm::zip(op.getResults(), op.getAfterArguments())) {
    define(result, "0");
    names.try_emplace(passed, names.lookup(result));
  }
  open("for (;;) ");
  beginIteration(op);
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

LogicalResult StatementEmitter::emitScalar(Operation *op) {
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

LogicalResult StatementEmitter::emitOp(Operation *op) {
  for (Type type : op->getResultTypes())
    if (typeName(type).empty())
      return emitError(op->getLoc()) << "the host cannot compute a value of type " << type;
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](scf::IfOp branch) { return emitIf(branch); })
      .Case([&](scf::ForOp loop) { return emitFor(loop); })
      .Case([&](scf::WhileOp loop) { return emitWhile(loop); })
      .Default([&](Operation *other) { return emitScalar(other); });
}

LogicalResult StatementEmitter::emitBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    if (failed(emitOp(&op)))
      return failure();
  return success();
}

void StatementEmitter::openFunction(StringRef name, func::FuncOp function,
                                    const Signature &signature, function_ref<bool(Value)> isUsed) {
  SmallVector<std::string> parameters = {"gpuopt_call *call"}, unused;
  for (auto [value, argument] : llvm::zip(function.getArguments(), signature.arguments)) {
    // The number keeps it apart from the other arguments and from all other names.
    std::string variable = llvm::formatv("a{0}_{1}", value.getArgNumber(), argument.label);
    llvm::erase_if(variable, [](char c) { return !llvm::isAlnum(c) && c != '_'; });
    names[value] = variable;
    if (isa<MemRefType>(value.getType()))
      continue;
    parameters.push_back(declare(typeName(value.getType()), variable));
    if (!isUsed(value))
      unused.push_back(variable);
  }
  open(wrapList("static void " + signature.own(name), parameters) + " ");
  for (const std::string &variable : unused)
    line() << "(void)" << variable << ";\n";
}
