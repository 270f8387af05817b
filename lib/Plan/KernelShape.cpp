#include "gpuopt/Plan/KernelShape.h"

#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/ScanOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Support/Walks.h"

using namespace mlir;

namespace gpuopt {

KernelShape::KernelShape(KernelOp kernel)
    : kernel(kernel), hostDepth(depthOf(kernel)), body(kernel) {
  while (true) {
    SmallVector<Operation *> children = childrenOf(body);
    auto loop = children.size() == 1 ? dyn_cast<LoopOp>(children.front()) : nullptr;
    if (!loop || !loop.getMapping())
      return;
    (loop.getMappingAttr().isThread() ? threads : blocks).push_back(loop);
    body = loop;
  }
}

SmallVector<unsigned> KernelShape::threadDims() const {
  return llvm::to_vector(llvm::seq(firstThread(), depth()));
}

int64_t KernelShape::threadExtent(unsigned dim) const {
  assert(dim >= firstThread() && dim < depth() && "not the index of a thread loop");
  return extentOf(threads[dim - firstThread()]).value_or(1);
}

int64_t KernelShape::threadStride(unsigned dim) const {
  int64_t stride = 1;
  for (unsigned faster : llvm::seq(dim + 1, depth()))
    stride *= threadExtent(faster);
  return stride;
}

int64_t KernelShape::threadCount() const {
  return threads.empty() ? 1 : threadExtent(firstThread()) * threadStride(firstThread());
}

isl::aff KernelShape::threadNumber(const isl::space &space) const {
  isl::aff number = poly::constant(space, 0);
  for (unsigned dim : threadDims())
    number = number.add(poly::dimension(space, dim).scale(threadStride(dim)));
  return number;
}

isl::set KernelShape::forAllThreads(const isl::set &set) const {
  isl::set all = eliminate(set, threadDims());
  for (unsigned dim : threadDims())
    all = confine(all, dim, threadExtent(dim));
  return all;
}

isl::map KernelShape::acrossThreads(const isl::map &pairs, unsigned level) const {
  isl::map near = equalUpTo(pairs, firstThread());
  for (unsigned dim : llvm::seq(depth(), std::max(level, depth())))
    near = equalAt(near, dim);
  isl::map across = isl::map::empty(pairs.space());
  for (unsigned dim : threadDims()) {
    across = across.unite(differingAt(near, dim));
    near = equalAt(near, dim);
  }
  return across;
}

Value KernelShape::addBuffer(Location loc, StringRef name, Memory memory, ArrayRef<int64_t> shape,
                             Type element) const {
  OpBuilder builder(childrenOf(kernel).front());
  return BufferOp::create(builder, loc, MemRefType::get(shape, element), name, memory);
}

SmallVector<KernelOp> kernelsIn(NestOp nest) {
  SmallVector<KernelOp> kernels;
  nest.walk([&](KernelOp kernel) { kernels.push_back(kernel); });
  return kernels;
}

bool isBufferIn(Value array, Memory memory) {
  auto buffer = array.getDefiningOp<BufferOp>();
  return buffer && buffer.getMemory() == memory;
}

bool isCollective(Operation *node) {
  return anyOpOf(node, [](Operation *op) {
    return isa<BarrierOp, CombineOp, ScanOp>(op) || op->hasAttr(attr::product);
  });
}

} // namespace gpuopt
