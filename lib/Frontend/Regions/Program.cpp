// Chooses between one nest for the whole function, which needs no host code and never waits, and
// regions.

#include "Program.h"

#include "Candidates.h"
#include "Partition.h"
#include "Texts.h"

#include "../Linkage.h"
#include "../Lowering.h"
#include "../Signature.h"

#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::frontend {

static OwningOpRef<ModuleOp> lowerWhole(Emitter &b, const FunctionDecl *function, StringRef source,
                                        ArrayRef<std::string> flags) {
  for (Hindsight hindsight;;) {
    OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
    b.setInsertionPointToStart(module->getBody());
    auto target = func::FuncOp::create(b, function->getName(), b.getFunctionType({}, {}));
    try {
      Lowering lowering(b, function, target, hindsight);
      lowering.run();
      c::setSignature(target,
                      describeFunction(b, function, lowering.externalVariables(), source, flags));
      return module;
    } catch (const LowerAgain &) {
      continue;
    } catch (const Refusal &) {
      return nullptr;
    }
  }
}

/// Whether every loop is counted and every size follows from the arguments, at a glance. Most
/// functions are thus spared a judge.
static bool isPlainNest(ModuleOp module) {
  SmallVector<Value> waiting;
  bool hasWhile = false;
  module.walk([&](Operation *op) {
    hasWhile |= isa<scf::WhileOp>(op);
    if (isa<scf::ForOp, memref::AllocaOp, ArrayOp>(op))
      llvm::append_range(waiting, op->getOperands());
    if (auto loop = dyn_cast<scf::ForOp>(op))
      hasWhile |= !constantOf(loop.getStep());
  });
  for (DenseSet<Operation *> seen; !waiting.empty();) {
    Operation *op = waiting.pop_back_val().getDefiningOp();
    if (op && (isa<memref::LoadOp>(op) || op->getNumRegions()))
      return false;
    if (op && seen.insert(op).second)
      llvm::append_range(waiting, op->getOperands());
  }
  return !hasWhile;
}

static OwningOpRef<ModuleOp> finish(Partition partition) {
  auto remarkOn = [](ArrayRef<HostNest> nests, StringRef text) {
    for (const HostNest &host : nests) {
      InFlightDiagnostic remark = emitRemark(host.nest, text) << host.cause;
      if (host.place != host.nest)
        remark.attachNote(host.place) << "here";
    }
  };
  remarkOn(partition.hostNests, "this nest runs in one thread, on the host: ");
  remarkOn(partition.launchingNests,
           "the outer loops of this nest stay on the host, and launch the inner ones: ");
  return std::move(partition.module);
}

OwningOpRef<ModuleOp> lowerFunctions(Emitter &b, ArrayRef<const FunctionDecl *> functions,
                                     StringRef source, ArrayRef<std::string> flags,
                                     const ImportOptions &options) {
  if (options.keepsFile) {
    Partition parts = partition(b, functions, source, flags, options.judge);
    hostCodeOf(*parts.module).setKeepsFile(true);
    return finish(std::move(parts));
  }

  const FunctionDecl *function = functions.front();
  std::optional<std::pair<Location, std::string>> refusal;
  Partition parts;
  {
    ScopedDiagnosticHandler keeper(b.getContext(), [&](Diagnostic &diagnostic) {
      bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
      if (isError && !refusal)
        refusal = {diagnostic.getLocation(), diagnostic.str()};
      return success(isError);
    });
    OwningOpRef<ModuleOp> whole = lowerWhole(b, function, source, flags);
    bool mustSplit = llvm::any_of(partsOf(function->getBody()),
                                  [&](const Stmt *stmt) { return splitsArray(stmt, function); });
    if (whole && !mustSplit && isPlainNest(*whole))
      return whole;
    FailureOr<Verdict> verdict = whole ? options.judge(*whole) : FailureOr<Verdict>();
    if (succeeded(verdict) && !mustSplit && !verdict->hidesNest &&
        (verdict->hiddenLoop.empty() || verdict->mayRunInParallel))
      return whole;
    if (whyNotRewritable(function).empty())
      parts = partition(b, function, source, flags, options.judge);
    if (whole && !parts.hasParallelLoop)
      return whole;
  }
  if (!parts.hasRegions) {
    // What keeps the first nest on the host says more than the first line of host code.
    bool isAboutNest =
        !parts.hostNests.empty() && parts.hostNests[0].place != parts.hostNests[0].nest;
    assert(refusal && "lowering has failed without an error");
    b.setLoc(isAboutNest ? parts.hostNests[0].place : refusal->first);
    b.refuse(isAboutNest ? parts.hostNests[0].cause : refusal->second);
  }
  checkSeparable(b, function);
  b.setInsertionPointToStart(parts.module->getBody());
  auto declaration = func::FuncOp::create(b, function->getName(), b.getFunctionType({}, {}));
  declaration.setPrivate();
  c::setSignature(declaration, describeFunction(b, function, {}, source, flags));
  return finish(std::move(parts));
}

} // namespace gpuopt::frontend
