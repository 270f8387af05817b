#include "Matrix/Tensors.h"

#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Dialect/MatrixOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Polyhedral/Effort.h"

using namespace mlir;

namespace gpuopt::matrix {

constexpr int64_t maxTileLines = 256;

/// Moves the one subscript that changes with `loop` to `position`, if it changes by 1.
static bool bringForward(Tensor &tensor, LoopOp loop, size_t position) {
  auto factorIn = [name = indexName(depthOf(loop))](const Tensor::Dimension &dimension) {
    return factorOf(dimension.subscript.as_aff(), name);
  };
  auto moves = [&](const Tensor::Dimension &dimension) { return !factorIn(dimension).is_zero(); };
  auto *found = std::find_if(&tensor.dimensions[position], tensor.dimensions.end(), moves);
  if (llvm::count_if(tensor.dimensions, moves) != 1 || found == tensor.dimensions.end() ||
      !factorIn(*found).is_one())
    return false;
  std::rotate(&tensor.dimensions[position], found, found + 1);
  return true;
}

/// Sets the ends of the tensor, and says whether the launch reads all that lies between them.
static bool findEnds(const Site &site, Tensor &tensor) {
  isl::space space = poly::setSpace(tensor.dimensions.size());
  isl::set elements =
      space.universe_set().intersect_params(bindIndices(domainOf(site.product.statement)));
  for (auto [dim, dimension] : llvm::enumerate(tensor.dimensions))
    elements = elements.intersect(
        dimension.subscript.insert_domain(space).eq_set(isl::pw_aff(poly::dimension(space, dim))));
  for (unsigned level : llvm::seq(site.shape.hostDepth, depthOf(site.product.statement)))
    elements = elements.project_out_param(indexName(level));
  elements = elements.coalesce();
  tensor.isRead = elements.params().coalesce();
  isl::multi_pw_aff least = elements.min_multi_pw_aff(), most = elements.max_multi_pw_aff();
  for (auto [dim, dimension] : llvm::enumerate(tensor.dimensions)) {
    dimension.least = least.at(static_cast<int>(dim)).gist(tensor.isRead).coalesce();
    dimension.most = most.at(static_cast<int>(dim)).gist(tensor.isRead).coalesce();
  }
  return space.universe_set().lower_bound(least).upper_bound(most).is_subset(elements);
}

/// Whether the terms that the sum lacks lie outside the tensor, and each tile starts on a piece.
static bool fitsTiles(const Site &site, const Tensor &tensor, LoopOp alongLines) {
  const Slab &slab = *tensor.slab;
  isl::set valid = site.validFor(slab);
  isl::set lacking = valid;
  for (LoopOp loop : site.product.loops[static_cast<size_t>(Axis::sum)])
    lacking = lacking.project_out_param(indexName(depthOf(loop)));
  lacking = lacking.intersect(site.slabFacts())
                .intersect(site.boxOf(Axis::sum, slab.depth))
                .subtract(valid);
  for (const Tensor::Dimension &dimension : tensor.dimensions)
    lacking = lacking.intersect(dimension.subscript.ge_set(dimension.least))
                  .intersect(dimension.subscript.le_set(dimension.most));
  isl::pw_aff along =
      poly::parameter(isl::space::unit(poly::context()), indexName(depthOf(alongLines)));
  isl::pw_aff start = tensor.dimensions[0].subscript.sub(tensor.dimensions[0].least).sub(along);
  isl::pw_aff stray = start.mod(pieceBytes / byteSize(slab.element));
  return lacking.is_empty() &&
         isl::manage(isl_pw_aff_non_zero_set(stray.release())).is_disjoint(site.slabFacts());
}

std::optional<Tensor> findTensor(const Site &site, const Slab &slab) {
  ArrayRef<LoopOp> side = site.product.loops[static_cast<size_t>(slab.side)];
  LoadOp read = findOnlyRead(site.product.statement, slab.factor.value);
  auto array = read ? read.getArray().getDefiningOp<ArrayOp>() : nullptr;
  if (!array || array.getPlacement() || array->hasAttr(attr::align) || side.size() != 1 ||
      array.getStrides().size() < 2 || array.getStrides().size() > maxTensorRank ||
      slab.lineCount() > maxTileLines || !site.scope.bounds.empty())
    return std::nullopt;
  // The engine does not see what the kernel's threads write.
  if (mayWrite(site.shape.kernel, array))
    return std::nullopt;

  Tensor tensor{&slab, read, array, {}, {}};
  SmallVector<isl::pw_aff> subscripts = poly::results(Access(read).subscripts());
  for (unsigned dim : llvm::reverse(llvm::seq<unsigned>(subscripts.size()))) {
    isl::pw_aff subscript = bindIndices(subscripts[dim]);
    if (!subscript.isa_aff() || subscript.involves_locals())
      return std::nullopt;
    tensor.dimensions.push_back({dim, subscript, subscript, subscript});
  }
  LoopOp along = site.product.loops[static_cast<size_t>(Axis::sum)].back(), across = side.front();
  if (!slab.linesFollowSum)
    std::swap(along, across);
  if (!bringForward(tensor, along, 0) || !bringForward(tensor, across, 1))
    return std::nullopt;
  auto fits =
      poly::ifQuick([&] { return findEnds(site, tensor) && fitsTiles(site, tensor, along); });
  return fits.value_or(false) ? std::optional(tensor) : std::nullopt;
}

} // namespace gpuopt::matrix
