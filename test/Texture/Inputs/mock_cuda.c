/* The mock driver with textures. A launch only notes its kernel's name. */
#include <cuda.h>

#define cuDeviceGetAttribute plain_attribute
#define cuModuleGetFunction plain_function
#define cuLaunchKernel plain_launch
#include "../../Host/Inputs/mock_cuda.c"
#undef cuDeviceGetAttribute
#undef cuModuleGetFunction
#undef cuLaunchKernel

const char *last_kernel;
CUDA_RESOURCE_DESC last_resource;
int created, destroyed;

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
    return *value = 512, CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
    return *value = 32, CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH:
    return *value = 64, CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT:
    return *value = 16, CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH:
    return *value = 256, CUDA_SUCCESS;
  default:
    return plain_attribute(value, attribute, device);
  }
}
CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t *texels, CUarray_format format,
                                            unsigned channels, CUdevice device) {
  return *texels = 1000, CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return *function = (CUfunction)name, CUDA_SUCCESS;
}
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
  return last_kernel = (const char *)function, CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *texture, const CUDA_RESOURCE_VIEW_DESC *view) {
  const CUDA_TEXTURE_DESC expected = {
      .addressMode = {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP},
      .filterMode = CU_TR_FILTER_MODE_POINT};
  EXPECT(memcmp(texture, &expected, sizeof expected) == 0 && !view && resource->flags == 0);
  EXPECT(resource->res.linear.devPtr % 512 == 0 && resource->res.linear.numChannels == 1 &&
         resource->res.linear.format == CU_AD_FORMAT_FLOAT);
  if (resource->resType == CU_RESOURCE_TYPE_PITCH2D || resource->res.linear.sizeInBytes % 32 != 0)
    last_resource = *resource;
  return *handle = ++created, CUDA_SUCCESS;
}
CUresult cuTexObjectDestroy(CUtexObject handle) {
  EXPECT(handle > 0 && handle <= (CUtexObject)created);
  return destroyed++, CUDA_SUCCESS;
}
