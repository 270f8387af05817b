#include "gpuopt/Support/Log.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace gpuopt;

static llvm::StringSet<> enabled;
static thread_local const PassLog *innermost = nullptr;

void gpuopt::enableLog(StringRef pass) { enabled.insert(pass); }

static void runWithLog(function_ref<void()> run, const tracing::Action &action) {
  const auto *execution = dyn_cast<PassExecutionAction>(&action);
  StringRef name = execution ? execution->getPass().getArgument() : "";
  std::optional<PassLog> log;
  if (name.consume_front("gpuopt-"))
    log.emplace(name, execution->getOp());
  run();
}

void gpuopt::attachLog(DialectRegistry &registry) {
  // A handler of actions sees the passes of every pass manager, also of those that MLIR makes.
  if (!enabled.empty())
    registry.addExtension(+[](MLIRContext *context, BuiltinDialect *) {
      context->registerActionHandler(runWithLog);
    });
}

static size_t countOps(Operation *root) {
  size_t count = 0;
  root->walk([&](Operation *) { ++count; });
  return count;
}

PassLog::PassLog(StringRef pass, Operation *root) : pass(pass), root(root), outer(innermost) {
  innermost = enabled.contains(pass) || enabled.contains("all") ? this : nullptr;
  if (innermost)
    opsBefore = countOps(root);
}

PassLog::~PassLog() {
  if (innermost)
    logDecision(UnknownLoc::get(root->getContext()), "{0} ops before, {1} after", opsBefore,
                countOps(root));
  innermost = outer;
}

const PassLog *PassLog::current() { return innermost; }

void PassLog::print(Location loc, const Twine &text) const {
  std::string place;
  if (auto line = loc->findInstanceOf<FileLineColLoc>())
    place = llvm::formatv("{0}:{1}: ", line.getFilename().getValue(), line.getLine());
  // In one piece, since passes may run on several threads.
  llvm::errs() << ("[" + pass + "] " + place + text + "\n").str();
}
