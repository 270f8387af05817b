// The part of the CUDA back end that makes textures.
#ifndef GPUOPT_RUNTIME_CUDA_TEXTURES_H
#define GPUOPT_RUNTIME_CUDA_TEXTURES_H

#include "backend.h"

/// The driver's own functions, which are null if it lacks them.
extern struct gpuopt_cuda_textures {
  int (*create)(uint64_t *handle, const void *resource, const void *texture, const void *view);
  int (*get_length)(size_t *texels, int format, unsigned channels, int device);
} gpuopt_cuda_textures;

/// Fails if the driver has no textures.
int gpuopt_cuda_texture_limits(gpuopt_texture_limits *limits, int device,
                               int (*get_attribute)(int *value, int attribute, int device));
int gpuopt_cuda_create_texture(uint64_t *handle, const gpuopt_texture_layout *layout);

#endif
