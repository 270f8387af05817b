#include "StatementText.h"

#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::raising {

static Lines linesOf(MutableArrayRef<Region> regions) {
  Lines lines;
  for (Region &region : regions)
    for (Operation &op : region.getOps())
      lines.append(linesOf(&op));
  return lines;
}

static Lines enclose(const Twine &header, const Lines &body) {
  if (body.empty())
    return {};
  Lines lines = {(header + " {").str()};
  for (const std::string &line : body)
    lines.push_back("  " + line);
  lines.emplace_back("}");
  return lines;
}

Lines underBranch(Operation *branch, bool taken, const Lines &lines) {
  auto text = branch->getAttrOfType<StringAttr>(attr::text);
  if (!text)
    return lines;
  return enclose(taken ? "if (" + text.str() + ")" : "if (!(" + text.str() + "))", lines);
}

Lines linesOf(Operation *op) {
  if (auto source = dyn_cast<SourceOp>(op))
    return source.getText().empty() ? Lines() : Lines{source.getText().str()};
  auto text = op->getAttrOfType<StringAttr>(attr::text);
  if (!text)
    return linesOf(op->getRegions());
  if (op->getNumRegions() == 0)
    return {text.str()};
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch)
    return enclose(text.getValue(), linesOf(op->getRegions()));

  Lines lines = underBranch(op, /*taken=*/true, linesOf(branch.getThenRegion()));
  Lines otherwise = linesOf(branch.getElseRegion());
  if (lines.empty())
    return underBranch(op, /*taken=*/false, otherwise);
  if (!otherwise.empty()) {
    lines.pop_back();
    lines.append(enclose("} else", otherwise));
  }
  return lines;
}

} // namespace gpuopt::raising
