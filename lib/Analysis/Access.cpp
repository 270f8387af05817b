// What the loads and stores of a nest touch, as isl relations from iterations to elements.

#include "gpuopt/Analysis/Access.h"

#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Analysis/DeclaredSize.h"
#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Analysis/LooseConflicts.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace gpuopt {

template <typename Visitor>
static void visit(Operation *op, Visitor visitor) {
  if (auto load = dyn_cast<LoadOp>(op))
    visitor(load);
  else
    visitor(cast<StoreOp>(op));
}

Access::Access(Operation *op) : op(op), writes(isa<StoreOp>(op)), conditional(false) {
  assert((isa<LoadOp, StoreOp>(op)) && "not an access of a nest");
  visit(op, [&](auto access) {
    array = access.getArray();
    indirectDims = access.getIndirectDims();
    update = access.getUpdateAttr();
    conditional = access.getConditional();
  });
}

Operation *Access::owner() const {
  if (auto holder = op->getParentOfType<StatementOp>())
    return holder;
  return op->getParentOfType<BoundOp>();
}

bool Access::isUncertain() const {
  if (conditional || isIndirect())
    return true;
  isl::set domain = domainOf(owner());
  return !poly::isSubset(withoutBounds(op->getParentOfType<NestOp>(), domain), domain);
}

StringRef subscriptText(Operation *access) {
  StringRef text;
  visit(access, [&](auto typed) { text = typed.getSubscripts(); });
  return text;
}

void makeConditional(Operation *access) {
  visit(access, [](auto typed) { typed.setConditional(true); });
}

void setIndirectDims(Operation *access, ArrayRef<int64_t> dims) {
  visit(access, [&](auto typed) { typed.setIndirectDims(dims); });
}

void setIndirect(Operation *access, ArrayRef<int64_t> dims, ValueRange subscripts) {
  visit(access, [&](auto typed) { typed.getIndirectMutable().assign(subscripts); });
  setIndirectDims(access, dims);
}

void removeUpdate(Operation *access) {
  visit(access, [](auto typed) { typed.removeUpdateAttr(); });
}

isl::pw_multi_aff Access::subscripts() const {
  return poly::parse<isl::pw_multi_aff>(subscriptText(op));
}

ValueRange Access::indirect() const {
  return writes ? cast<StoreOp>(op).getIndirect() : cast<LoadOp>(op).getIndirect();
}

isl::map elementsIn(const Access &access, const isl::set &domain) {
  auto nest = access.op->getParentOfType<NestOp>();
  isl::map touched = access.subscripts().as_map().intersect_domain(domain);
  for (int64_t dim : access.indirectDims)
    touched = isl::manage(isl_map_eliminate(touched.release(), isl_dim_out, dim, 1));
  if (access.isIndirect())
    touched = touched.intersect_range(extentOf(nest, access.array));
  return withoutBounds(nest, touched.wrap()).unwrap();
}

isl::map Access::elements() const { return elementsIn(*this, domainOf(owner())); }

void Access::redirect(Value newArray, const isl::pw_multi_aff &newSubscripts) {
  array = newArray;
  visit(op, [&](auto access) {
    access.getArrayMutable().assign(newArray);
    access.setSubscripts(poly::print(newSubscripts));
  });
}

SmallVector<Access> accessesIn(Operation *node) {
  SmallVector<Access> accesses;
  node->walk([&](Operation *op) {
    if (isa<LoadOp, StoreOp>(op))
      accesses.emplace_back(op);
  });
  return accesses;
}

bool usesIterator(BoundOp bound, unsigned iterator) {
  return !bound.getBody()->getArgument(iterator).use_empty() ||
         llvm::any_of(accessesIn(bound), [&](const Access &access) {
           return involvesDim(access.subscripts(), iterator);
         });
}

StringRef arrayName(Value array) {
  if (ArrayOp strided = stridedArrayOf(array))
    return strided.getName();
  if (!array.getDefiningOp())
    return "array";
  return llvm::TypeSwitch<Operation *, StringRef>(array.getDefiningOp())
      .Case<TemporaryOp, BufferOp, memref::GetGlobalOp>([](auto op) { return op.getName(); })
      .Default(StringRef("array"));
}

bool isNamed(Value array, StringRef name) {
  StringRef rest = arrayName(array);
  return rest.consume_front(name) && (rest.empty() || rest.front() == '.');
}

bool mayAlias(Value first, Value second) {
  ArrayOp one = stridedArrayOf(first);
  ArrayOp other = stridedArrayOf(second);
  if (!one || !other || first == second || one.getBase() != other.getBase())
    return false;
  return !one.getField() || !other.getField() || one.getField() == other.getField();
}

/// The size of each dimension whose subscripts are known to lie in `[0, size)`, else null.
static SmallVector<OpFoldResult> sizesOf(Value array) {
  auto type = cast<MemRefType>(array.getType());
  SmallVector<OpFoldResult> sizes(type.getRank());
  if (ArrayOp view = stridedArrayOf(array)) {
    for (auto [size, group] : llvm::zip_equal(sizes, dimensionGroupsOf(array)))
      if (group.size() == 1)
        size = view.getSizes()[group.front()];
    if (!view.getBounded() && !sizes.empty())
      sizes.front() = nullptr;
  } else if (auto temporary = array.getDefiningOp<TemporaryOp>()) {
    llvm::copy(temporary.getSizes(), sizes.end() - temporary.getSizes().size());
  } else if (type.hasStaticShape()) {
    sizes = getAsIndexOpFoldResult(array.getContext(), type.getShape());
  }
  return sizes;
}

isl::set extentOf(NestOp nest, Value array) {
  SmallVector<OpFoldResult> sizes = sizesOf(array);
  isl::space space = poly::setSpace(sizes.size());
  isl::set extent = space.universe_set();
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    if (!size)
      continue;
    isl::pw_aff subscript = poly::dimension(space, dim);
    extent = extent.intersect(subscript.ge_set(poly::constant(space, 0)));
    if (std::optional<int64_t> fixed = getConstantIntValue(size)) {
      extent = extent.intersect(subscript.lt_set(poly::constant(space, *fixed)));
      continue;
    }
    for (auto [name, value] :
         llvm::zip_equal(nest.getNames().getAsValueRange<StringAttr>(), nest.getParameters()))
      if (value == cast<Value>(size))
        extent = extent.intersect(subscript.lt_set(poly::parameter(space, name)));
  }
  return extent;
}

bool mayPassDeclaredSize(const Access &access) {
  ArrayOp view = stridedArrayOf(access.array);
  SmallVector<OpFoldResult> sizes = sizesOf(access.array);
  if (!view || !isa<BlockArgument>(view.getBase()) || sizes.empty() || !sizes.front())
    return false;
  return llvm::is_contained(access.indirectDims, 0) ||
         isl_set_is_bounded(poly::prefix(access.elements().range(), 1).get()) != isl_bool_true;
}

} // namespace gpuopt
