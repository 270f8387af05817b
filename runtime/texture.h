// A texture as the runtime describes it to a back end. The simulator's handle points to one.
#ifndef GPUOPT_RUNTIME_TEXTURE_H
#define GPUOPT_RUNTIME_TEXTURE_H

#include <stdint.h>

/// It has no padding, so that two can be compared as bytes.
typedef struct {
  char *start;
  const char *name;
  /// The bytes past `start` that belong to the array.
  int64_t begin, end;
  /// `height` and `pitch` are 0 in one dimension.
  int64_t width, height, pitch;
  int32_t texel_bytes;
  int32_t flags; ///< Of `gpuopt_texture_flag`.
} gpuopt_texture_layout;

/// Alignments and the pitch are in bytes, and the rest in texels.
typedef struct {
  int64_t alignment, pitch_alignment;
  int64_t length, width, height, pitch;
} gpuopt_texture_limits;

#endif
