#include "RowGrid.h"

#include "gpuopt/Plan/IndexSpace.h"

using namespace mlir;

namespace gpuopt {

static int64_t extentAt(StatementOp statement, unsigned dim) {
  return extentOf(loopsAround(statement)[dim]).value_or(0);
}

int64_t countRows(const WindowSlice &slice) {
  uint32_t rows = 1;
  for (unsigned dim : slice.rowDims)
    rows = llvm::SaturatingMultiply<uint32_t>(
        rows, std::min<int64_t>(extentAt(slice.statement, dim), UINT32_MAX));
  return rows;
}

RowGrid::RowGrid(const WindowSlice &slice, unsigned depth)
    : slice(slice), user(slice.statement), domain(domainOf(user)), depth(depth) {
  SmallVector<isl::pw_aff> indices = leadingDims(domain.space(), domain.tuple_dim());
  for (unsigned dim : slice.sweptDims)
    indices[dim] = poly::constant(domain.space(), 0);
  toRow = poly::tuple(domain.space(), indices).as_map();
  present = domain.apply(toRow).coalesce();
}

isl::aff RowGrid::number() const {
  isl::aff row = poly::constant(domain.space(), 0);
  for (unsigned dim : slice.rowDims)
    row = row.scale(extentAt(user, dim)).add(poly::dimension(domain.space(), dim));
  return row;
}

isl::pw_multi_aff RowGrid::indicesAt(const isl::aff &row) const {
  isl::space space = row.space().domain();
  SmallVector<isl::pw_aff> indices = leadingDims(space, depth);
  indices.resize(domain.tuple_dim());
  for (unsigned dim : slice.sweptDims)
    indices[dim] = poly::constant(space, 0);
  int64_t faster = countRows(slice);
  for (unsigned dim : slice.rowDims) {
    faster /= extentAt(user, dim);
    isl::aff digit = row.scale_down(faster).floor();
    indices[dim] = dim == slice.rowDims.front() ? digit : digit.mod(extentAt(user, dim));
  }
  return poly::tuple(space, indices);
}

isl::set RowGrid::sweptIterations() const {
  isl::set box = domain.space().universe_set();
  for (unsigned dim : slice.sweptDims) {
    if (extentAt(user, dim) == 0)
      return domain;
    box = confine(box, dim, extentAt(user, dim));
  }
  return box;
}

} // namespace gpuopt
