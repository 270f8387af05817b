#ifndef GPUOPT_TARGET_PASSES_TD
#define GPUOPT_TARGET_PASSES_TD

include "mlir/Pass/PassBase.td"

def SetTargetPass : Pass<"gpuopt-set-target", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Mark a hand-written kernel module with a target";
  let description = [{
    Sets `gpuopt.target`, by which the other passes here lower the module. The kernel pipeline
    does this for the modules that it makes.

    ```diff
    - gpu.module @kernels {
    + gpu.module @kernels attributes {gpuopt.target = #gpuopt.target<name = "sim", ...>} {
    ```
  }];
  let options = [Option<"target", "target", "std::string", [{"sim"}], "sim, sm_90, gfx942, ...">];
  let dependentDialects = ["::gpuopt::GPUOptDialect"];
}

def LowerMathPass : Pass<"gpuopt-lower-math", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn math ops into calls of the target's library, or its approximations";
  let description = [{
    An op that no instruction computes exactly calls libdevice, OCML or libm, and so does a
    `func.call` of a declared C math function. On a GPU, `f32` ops marked `afn` and divisions
    marked `arcp` use the hardware's approximations, which flush subnormal values to zero.

    ```diff
    + llvm.func @__nv_sinf(f32) -> f32
    - %1 = math.sin %0 : f32
    + %1 = llvm.call @__nv_sinf(%0) : (f32) -> f32
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect", "::mlir::vector::VectorDialect"];
}

def LowerKernelsPass : Pass<"gpuopt-lower-kernels", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn kernels, memory accesses and thread operations into the target's own";
  let description = [{
    Each `gpu.func` becomes an `llvm.func` and each memref a bare pointer. On the simulator, every
    access, barrier and shuffle calls its runtime. Arithmetic and structured control flow stay. It
    fails if a kernel exceeds the target's limits on threads, shared memory or local memory.

    ```diff
    - gpu.func @transpose_k_narrow(%A: memref<?xi8> ...) ... {
    -   %tx = gpu.thread_id x
    -   %0 = gpuopt.read %A[%offset] align 4 : memref<?xi8>, f32
    -   gpu.barrier
    + llvm.func ptx_kernelcc @transpose_k_narrow(%A: !llvm.ptr<1> ...) ... {
    +   %tx = nvvm.read.ptx.sreg.tid.x range <i32, 0, 8> : i32
    +   %address = llvm.getelementptr %A[%offset] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
    +   %0 = llvm.load %address invariant {alignment = 4 : i64} : !llvm.ptr<1> -> f32
    +   nvvm.barrier0
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect"];
}

def FinalizeLLVMPass : Pass<"gpuopt-finalize-llvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Convert what is left of a kernel module to the LLVM dialect";
  let description = [{
    Applies the upstream conversions of `scf`, `cf`, `arith`, `math`, `vector`, `index` and `ub`,
    with 64-bit indices, and fails at any op that remains.

    ```diff
    - %row = arith.muli %y, %c8 : i32
    - %sum = arith.addi %row, %x : i32
    + %row = llvm.mul %y, %c8 : i32
    + %sum = llvm.add %row, %x : i32
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect", "::mlir::ub::UBDialect",
                           "::mlir::vector::VectorDialect"];
}

#endif
