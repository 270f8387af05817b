#include "CopyNest.h"

#include "Tree.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace gpuopt::scheduling {

isl::pw_multi_aff cellOf(const Access &access, unsigned depth) {
  isl::pw_multi_aff subscripts = access.subscripts();
  Indices indices = poly::results(scheduleOf(access.statement()));
  indices.truncate(depth);
  return poly::tuple(subscripts.space().domain(), indices).flat_range_product(subscripts);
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
    std::string subscripts, text;
  };
  Side from{copy.temporary, poly::print(cell), copy.label + subscriptsInC};
  Side to{copy.array, poly::print(subscripts),
          copy.array ? arrayName(copy.array).str() + subscriptsInC : "0"};
  if (copy.isInwards)
    std::swap(from, to);
  auto statement = StatementOp::create(
      builder, loc, ArrayRef(number), poly::print(cells), nullptr, poly::print(cell),
      builder.getStrArrayAttr({to.text + " = " + from.text}), nullptr);
  builder.createBlock(&statement.getRegion(), {},
                      SmallVector<Type>(counters.size(), builder.getIndexType()),
                      SmallVector<Location>(counters.size(), loc));
  Type element = cast<MemRefType>(copy.temporary.getType()).getElementType();
  Value value = from.memory ? LoadOp::create(builder, loc, element, from.memory, from.subscripts,
                                             ValueRange(), ArrayRef<int64_t>(), false, nullptr)
                            : arith::ConstantIntOp::create(builder, loc, element, 0).getResult();
  StoreOp::create(builder, loc, value, to.memory, to.subscripts, ValueRange(), ArrayRef<int64_t>(),
                  false, nullptr, false);
}

} // namespace gpuopt::scheduling
