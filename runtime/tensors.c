// Makes the maps by which kernels copy tiles of an array.
#include "internal.h"

#include <string.h>

enum { TENSOR_ALIGNMENT = 16, STRIDE_BITS = 40, SIZE_BITS = 30 };

int gpuopt_map_tensor(gpuopt_call *call, gpuopt_tensor_map *map, char *base, long offset,
                      int element_bytes, int rounds, int rank, const long *shape) {
  memset(map, 0, sizeof *map);
  const gpuopt_backend *backend = call->session->backend;
  char *start = gpuopt_offset(base, offset);
  if (!backend->encode_tensor || (uintptr_t)start % TENSOR_ALIGNMENT != 0 ||
      shape[rank] != element_bytes || !gpuopt_need_input(call, base))
    return 0;
  gpuopt_tensor_layout layout = {
      .offset = offset, .rank = rank, .element_bytes = element_bytes, .rounds = rounds};
  for (int dim = 0; dim < rank; dim++) {
    long size = shape[dim], stride = dim > 0 && size == 1 ? TENSOR_ALIGNMENT : shape[rank + dim];
    // Coordinates have 32 bits, also those of a tile beyond the end.
    if (size < 1 || size >> SIZE_BITS || stride < 1 || stride >> STRIDE_BITS ||
        (dim > 0 && stride % TENSOR_ALIGNMENT != 0))
      return 0;
    layout.sizes[dim] = size;
    layout.strides[dim] = stride;
    layout.tile[dim] = shape[(2 * rank) + dim];
  }
  return backend->encode_tensor(map, start, &layout) == 0;
}
