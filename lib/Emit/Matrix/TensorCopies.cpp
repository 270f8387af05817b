#include "Matrix/TensorCopies.h"

#include "gpuopt/Dialect/Builders.h"

using namespace mlir;

namespace gpuopt::matrix {

constexpr int64_t signalBytes = 8;

static int64_t panelsOf(const Slab &slab) {
  return slab.lineLength() * byteSize(slab.element) / lineBytes;
}

TensorCopies::TensorCopies(Site &site, ArrayRef<Tensor> tensors)
    : site(site), tensors(tensors), stages(tensors.front().slab->stages) {
  for (const Tensor &tensor : tensors)
    maps.push_back(emitTensorMap(site, tensor));
  signals = site.addShared("signals", stages, site.builder.getI64Type());
}

Value TensorCopies::exist() {
  Value all = arith::ConstantIntOp::create(site.builder, 1, 1);
  for (TensorMapOp map : maps)
    all = site.builder.createOrFold<arith::AndIOp>(map.getExists(), all);
  return all;
}

void TensorCopies::begin() {
  int64_t copies = 0;
  for (const Tensor &tensor : tensors)
    copies += panelsOf(*tensor.slab);
  for (int64_t place : llvm::seq(stages))
    InitSignalOp::create(site.builder, signals, site.constant(place * signalBytes).value, copies);
  PublishOp::create(site.builder);
}

void TensorCopies::start(Index number, Scope scope) {
  ImplicitLocOpBuilder &builder = site.builder;
  Index place = number % stages, zero = site.constant(0);
  for (Axis axis : {Axis::row, Axis::column, Axis::sum})
    site.bind(scope, axis, zero, zero);
  for (auto [tensor, map] : llvm::zip_equal(tensors, maps)) {
    const Slab &slab = *tensor.slab;
    Values coordinates;
    for (const Tensor::Dimension &dimension : tensor.dimensions)
      coordinates.push_back(
          scope.emitter(builder, builder.getLoc()).emit(dimension.subscript.sub(dimension.least)));
    int64_t bytes = slab.lineCount() * lineBytes;
    for (int64_t panel : llvm::seq(panelsOf(slab))) {
      Value offset = ((place * slab.bytes()) + (panel * bytes)).value;
      CopyTensorOp::create(builder, map.getMap(), map.getBase(), coordinates, site.bufferOf(slab),
                           offset, signals, (place * signalBytes).value, bytes);
      coordinates[0] = (site.index(coordinates[0]) + (lineBytes / byteSize(slab.element))).value;
    }
  }
}

void TensorCopies::await(Index number) {
  Value offset = (number % stages * signalBytes).value;
  AwaitSignalOp::create(site.builder, signals, offset, (number / stages % 2).value);
}

void TensorCopies::end() {
  for (int64_t place : llvm::seq(stages))
    DropSignalOp::create(site.builder, signals, site.constant(place * signalBytes).value);
}

} // namespace gpuopt::matrix
