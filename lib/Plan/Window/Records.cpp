#include "Records.h"

#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/Steps.h"

using namespace mlir;

namespace gpuopt {

Records::Records(const KernelShape &shape, Location loc, const Twine &name, int64_t count,
                 TypeRange types) {
  DenseMap<Type, Field> next;
  for (Type type : types) {
    Field &field = next[type];
    if (!field.buffer) {
      field.buffer =
          shape.addBuffer(loc, name.str(), Memory::shared, {count, llvm::count(types, type)}, type);
      field.buffer.getDefiningOp()->setAttr(attr::records, UnitAttr::get(loc.getContext()));
    }
    fields.push_back(field);
    ++field.column;
  }
}

isl::pw_multi_aff Records::subscripts(const isl::aff &record, size_t field) const {
  isl::space space = record.space().domain();
  return poly::tuple(space, {record, poly::constant(space, fields[field].column)});
}

Value Records::load(ImplicitLocOpBuilder &builder, const isl::aff &record, size_t field,
                    Value indirect) const {
  LoadOp load = addLoad(builder, builder.getLoc(), fields[field].buffer, subscripts(record, field));
  if (indirect) {
    load.getIndirectMutable().assign(indirect);
    load.setIndirectDims({0});
    load.setConditional(true);
  }
  return load;
}

void Records::store(ImplicitLocOpBuilder &builder, const isl::aff &record,
                    ValueRange values) const {
  for (auto [field, value] : llvm::enumerate(values))
    addStore(builder, builder.getLoc(), value, fields[field].buffer, subscripts(record, field));
}

void Records::setBits(ImplicitLocOpBuilder &builder, const isl::aff &record, Value bits) const {
  StoreOp::create(builder, Type(), bits, fields.front().buffer, poly::print(subscripts(record, 0)),
                  ValueRange(), ArrayRef<int64_t>(), /*conditional=*/true,
                  builder.getAttr<UpdateAttr>(Operator::bit_or), /*atomic=*/true);
}

bool Records::owns(Value buffer) const {
  return llvm::any_of(fields, [&](const Field &field) { return field.buffer == buffer; });
}

} // namespace gpuopt
