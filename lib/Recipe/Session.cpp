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

void Session::takeCheckpoints() {
  for (Checkpoint &checkpoint : checkpoints) {
    if (!std::exchange(checkpoint.isTaken, true) && result.scheduled) {
      checkpoint.scheduled = result.scheduled->clone();
      checkpoint.lastCommand = handle.getParentBlock()->getTerminator()->getPrevNode();
    }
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
  result.scheduled = std::move(checkpoint.scheduled);
  if (!result.scheduled) {
    result.script = nullptr;
    return;
  }
  while (!isa<transform::YieldOp>(checkpoint.lastCommand->getNextNode()))
    checkpoint.lastCommand->getNextNode()->erase();
}

} // namespace gpuopt::recipe
