#include "HiddenLoops.h"

#include "gpuopt/Dialect/NestOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

SmallVector<Operation *> hiddenLoopsIn(Operation *root) {
  return outermost<scf::ForOp, scf::WhileOp>(root);
}

/// The statement by which the C leaves its hidden loop `number` early, or nothing. The lowered form
/// of a jump is a mere flag, so this goes by the statement's text.
static StringRef earlyExitOf(StatementOp statement, size_t number, size_t count) {
  SmallVector<StringRef> exits;
  SmallVector<size_t> openLoops;
  if (ArrayAttr text = statement.getTextAttr()) {
    for (StringRef line : text.getAsValueRange<StringAttr>()) {
      size_t indent = line.size() - line.ltrim().size();
      line = line.ltrim();
      while (!openLoops.empty() && openLoops.back() >= indent)
        openLoops.pop_back();
      StringRef word = line.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
      if (llvm::is_contained({"for", "while", "do"}, word)) {
        if (openLoops.empty())
          exits.emplace_back();
        openLoops.push_back(indent);
      } else if ((word == "break" && openLoops.size() == 1) ||
                 (word == "return" && !openLoops.empty())) {
        exits.back() = word;
      }
    }
  }
  return exits.size() == count ? exits[number] : "";
}

std::string explainHidden(Operation *loop, const Twine &subject) {
  auto statement = loop->getParentOfType<StatementOp>();
  SmallVector<Operation *> siblings = hiddenLoopsIn(statement);
  StringRef exit =
      earlyExitOf(statement, llvm::find(siblings, loop) - siblings.begin(), siblings.size());
  std::string text = subject.str();
  if (auto counted = dyn_cast<scf::ForOp>(loop))
    text += getConstantIntValue(counted.getStep())
                ? " has limits that are not known before the function's loops begin"
                : " has a step that is not a constant";
  else if (!exit.empty())
    text += " can end early, at a '" + exit.str() + "'";
  else
    text += " repeats while a condition holds, and is no counted loop";
  if (!hiddenLoopsIn(loop).empty())
    text += ", so the loops inside it are sequential too";
  return text;
}

} // namespace gpuopt
