#include "gpuopt/Analysis/UpdateChain.h"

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

gpuopt::StoreOp gpuopt::storeOf(LoadOp old) {
  for (Value value : derivedFrom(old))
    for (Operation *user : value.getUsers())
      if (auto store = dyn_cast<StoreOp>(user))
        return store;
  return {};
}
