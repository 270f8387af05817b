#ifndef GPUOPT_STATUS_H
#define GPUOPT_STATUS_H
/* What the _host and _device functions return. */
enum gpuopt_status {
  GPUOPT_SUCCESS = 0,
  GPUOPT_ERROR_NO_DEVICE = 1,  /* no driver, no GPU, or no code for this GPU */
  GPUOPT_ERROR_ASSUMPTION = 2, /* arrays overlap, or a condition on the arguments is false */
  GPUOPT_ERROR_OUT_OF_MEMORY = 3,
  GPUOPT_ERROR_DEVICE = 4 /* a copy or a kernel failed */
};
#endif
