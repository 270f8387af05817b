#include "CopyNest.h"

#include "Tree.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace gpuopt::scheduling {

isl::pw_multi_aff cellOf(const Access &access, unsigned depth) {
  return leadingResults(scheduleOf(access.statement()), depth)
      .flat_range_product(access.subscripts());
}

void addCopyNest(OpBuilder builder, Location loc, CopyNest copy, int64_t number) {
  Operation *neighbour = &builder.getBlock()->front();
  auto nest = neighbour->getParentOfType<NestOp>();
  auto parent = dyn_cast<LoopOp>(neighbour->getParentOp());
  isl::set &cells = copy.cells;
  SmallVector<std::string> counters;
  auto addCounter = [&](StringRef wanted, bool needsLoop) {
    counters.push_back(poly::freshName(wanted, [&](StringRef name) {
      return llvm::is_contained(counters, name) || parameterValue(nest, name) ||
             boundNamed(nest, name) || (needsLoop && parent && isNameTaken(parent, name));
    }));
    cells = isl::manage(isl_set_set_dim_name(cells.release(), isl_dim_set, counters.size() - 1,
                                             counters.back().c_str()));
  };
  for (LoopOp outer : loopsAround(neighbour))
    addCounter(outer.getName(), /*needsLoop=*/false);
  size_t depth = counters.size();

  std::string subscriptsInC;
  while (counters.size() < cells.tuple_dim()) {
    addCounter("cell", /*needsLoop=*/true);
    subscriptsInC += "[" + counters.back() + "]";
    builder.setInsertionPointToEnd(LoopOp::create(builder, loc, counters.back()).getBody());
  }
  isl::pw_multi_aff cell = cells.space().identity_multi_aff_on_domain();
  isl::pw_multi_aff subscripts =
      poly::tuple(cells.space(), ArrayRef(poly::results(cell)).drop_front(depth));
  struct Side {
    Value memory;
    isl::pw_multi_aff subscripts;
    std::string text;
  };
  Side from{copy.temporary, cell, copy.label + subscriptsInC};
  Side to{copy.array, subscripts, copy.array ? arrayName(copy.array).str() + subscriptsInC : "0"};
  if (copy.isInwards)
    std::swap(from, to);
  auto statement = StatementOp::create(
      builder, loc, ArrayRef(number), poly::print(cells), nullptr, poly::print(cell),
      builder.getStrArrayAttr({to.text + " = " + from.text}), nullptr);
  addBody(builder, statement, counters.size());
  Value value = from.memory ? addLoad(builder, loc, from.memory, from.subscripts)
                            : createZero(builder, loc, elementTypeOf(copy.temporary));
  addStore(builder, loc, value, to.memory, to.subscripts);
}

} // namespace gpuopt::scheduling
