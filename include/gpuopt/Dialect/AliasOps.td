#ifndef GPUOPT_DIALECT_ALIASOPS_TD
#define GPUOPT_DIALECT_ALIASOPS_TD

include "gpuopt/Dialect/Attributes.td"

def GPUOpt_SameArrayOp : GPUOpt_Op<"same_array", [GPUOpt_OnHost]> {
  let summary = "lets the caller pass one array for two pointers";
  let description = [{
    The function never writes through `read`. If `allowed` holds and the pointers are equal, it
    reads no element through `read` after writing it through `written`. The stub then gives the
    kernels a copy of the array for `read`, or with `in_place` the array itself.

    ```mlir
    gpuopt.same_array %arg3, %arg1 if %same_strides in_place %false : memref<?xi8>, memref<?xi8>
    ```
  }];
  let arguments = (ins GPUOpt_Bytes:$written, GPUOpt_Bytes:$read, I1:$allowed, I1:$in_place);
  let assemblyFormat = [{
    $written `,` $read `if` $allowed `in_place` $in_place attr-dict `:` type($written) `,` type($read)
  }];
}

#endif
