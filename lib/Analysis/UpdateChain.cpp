#include "gpuopt/Analysis/UpdateChain.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

llvm::SetVector<Value> gpuopt::derivedFrom(Value value) {
  llvm::SetVector<Value> derived;
  derived.insert(value);
  for (size_t at = 0; at < derived.size(); ++at)
    for (Operation *user : derived[at].getUsers())
      derived.insert_range((isa<scf::YieldOp>(user) ? user->getParentOp() : user)->getResults());
  return derived;
}

template <typename PartOp>
static Value wholeBehind(Value part) {
  Operation *conversion = part.getDefiningOp();
  if (!isa_and_nonnull<arith::ExtFOp, arith::TruncFOp>(conversion))
    return {};
  auto source = conversion->getOperand(0).getDefiningOp<PartOp>();
  return source ? source.getComplex() : Value();
}

Value gpuopt::complexConvertedFrom(Value value) {
  auto pair = value.getDefiningOp<complex::CreateOp>();
  if (!pair)
    return {};
  Value whole = wholeBehind<complex::ReOp>(pair.getReal());
  return whole == wholeBehind<complex::ImOp>(pair.getImaginary()) ? whole : Value();
}

gpuopt::StoreOp gpuopt::storeOf(LoadOp old) {
  for (Value value : derivedFrom(old))
    for (Operation *user : value.getUsers())
      if (auto store = dyn_cast<StoreOp>(user))
        return store;
  return {};
}
