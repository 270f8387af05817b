#include "Session.h"

#include "gpuopt/TransformOps/TransformOps.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/IR/TransformTypes.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace gpuopt::recipe {

static func::FuncOp definitionIn(ModuleOp module) {
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (!function.isExternal())
      return function;
  return {};
}

NestOp Session::nest() const {
  return result.scheduled ? *definitionIn(*result.scheduled).getOps<NestOp>().begin() : nullptr;
}

void Session::startScript(ModuleOp script, StringRef function) {
  auto builder = OpBuilder::atBlockEnd(script.getBody());
  Type anyOp = transform::AnyOpType::get(context());
  script->setAttr(transform::TransformDialect::kWithNamedSequenceAttrName, builder.getUnitAttr());
  auto sequence = transform::NamedSequenceOp::create(
      builder, line, transform::TransformDialect::kTransformEntryPointSymbolName, anyOp,
      TypeRange(), [&](OpBuilder &body, Location loc, BlockArgument root) {
        handle = command::RaiseOp::create(body, loc, anyOp, root, body.getStringAttr(function));
        transform::YieldOp::create(body, loc);
      });
  sequence.setArgAttr(0, transform::TransformDialect::kArgReadOnlyAttrName, builder.getUnitAttr());
}

LogicalResult Session::load(StringRef path, StringRef function) {
  OwningOpRef<ModuleOp> script = options.importC(path, function, line);
  if (!script)
    return failure();
  OwningOpRef<ModuleOp> scheduled = script->clone();
  func::FuncOp definition = definitionIn(*scheduled);
  if (failed(command::raiseOnce(definition)))
    return failure();
  takeCheckpoints();
  startScript(*script, definition.getName());
  latest = nullptr;
  result.script = std::move(script);
  result.scheduled = std::move(scheduled);
  return success();
}

LogicalResult Session::apply(StringRef name, DictionaryAttr attributes) {
  takeCheckpoints();
  OperationState state(line, ("transform.gpuopt." + name).str());
  state.addOperands(handle);
  state.addAttributes(attributes.getValue());
  Operation *op = OpBuilder::atBlockTerminator(handle.getParentBlock()).create(state);
  if (failed(verify(op)))
    return failure();
  return command::applyToNest(cast<command::CommandInterface>(op), nest());
}

void Session::takeSnapshot() {
  // A command takes about as long as copying so many outermost loops.
  constexpr size_t loopsPerCommand = 16;
  latest = std::make_shared<Snapshot>(result.scheduled->clone(),
                                      handle.getParentBlock()->getTerminator()->getPrevNode());
  reuses = nest().getBody()->getOperations().size() / loopsPerCommand;
}

void Session::takeCheckpoints() {
  Operation *last =
      result.scheduled ? handle.getParentBlock()->getTerminator()->getPrevNode() : nullptr;
  for (Checkpoint &checkpoint : checkpoints) {
    if (std::exchange(checkpoint.isTaken, true) || !last)
      continue;
    if (!latest || (latest->lastCommand != last && reuses-- == 0))
      takeSnapshot();
    checkpoint.snapshot = latest;
    checkpoint.lastCommand = last;
  }
}

bool Session::commit() {
  bool hasChanged = checkpoints.back().isTaken;
  checkpoints.pop_back();
  return hasChanged;
}

void Session::rollBack() {
  Checkpoint checkpoint = std::move(checkpoints.back());
  checkpoints.pop_back();
  if (!checkpoint.isTaken)
    return;
  latest = checkpoint.snapshot;
  if (!latest) {
    result.scheduled = nullptr;
    result.script = nullptr;
    return;
  }
  while (!isa<transform::YieldOp>(checkpoint.lastCommand->getNextNode()))
    checkpoint.lastCommand->getNextNode()->erase();
  result.scheduled = latest->scheduled->clone();
  if (latest->lastCommand == checkpoint.lastCommand)
    return;
  // They have made their remarks already.
  ScopedDiagnosticHandler silence(context(), [](Diagnostic &) {});
  for (Operation *op = latest->lastCommand; op != checkpoint.lastCommand;) {
    op = op->getNextNode();
    [[maybe_unused]] LogicalResult repeated =
        command::applyToNest(cast<command::CommandInterface>(op), nest());
    assert(succeeded(repeated) && "a command does the same each time");
  }
  takeSnapshot();
}

} // namespace gpuopt::recipe
