#ifndef GPUOPT_KERNEL_PASSES_TD
#define GPUOPT_KERNEL_PASSES_TD

include "mlir/Pass/PassBase.td"

class KernelPass<string name, string anchor = "::mlir::func::FuncOp"> : Pass<name, anchor> {
  let dependentDialects = ["::gpuopt::GPUOptDialect", "::mlir::complex::ComplexDialect",
                           "::mlir::gpu::GPUDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
}

def ExpandAffine : KernelPass<"gpuopt-expand-affine"> {
  let summary = "Turn affine subscripts into arith ops";
  let description = [{
    Divisions stay single ops, which `gpuopt-simplify-indices` can reason about. In a launch, the
    sizes of the block and the grid become the host's values.
  }];
}

def SplitVersions : KernelPass<"gpuopt-split-versions"> {
  let summary = "Give each launch a fast and a general version";
  let description = [{
    Versions follow one another, are marked `gpuopt.version`, and end with the `general` one. Each
    states what it needs of the host's values by `gpuopt.require` ops in its body, to which later
    passes add. Only the first whose needs are met is meant to run: see `gpuopt-select-version`.
  }];
}

def FlattenAccesses : KernelPass<"gpuopt-flatten"> {
  let summary = "Reach global and shared memory at byte offsets";
  let description = [{
    An offset is a sum that starts with what changes least often and ends with a constant, so
    that unrolled accesses share a base. Its launch-invariant parts are computed on the host. A
    complex element is two accesses. `gpuopt.element` records the subscripts, which tell later
    passes that two accesses differ whatever the strides are.

    Fails on an atomic product of complex numbers.
  }];
}

def LowerComplex : KernelPass<"gpuopt-lower-complex", "::mlir::ModuleOp"> {
  let summary = "Turn complex arithmetic in launches into real arithmetic";
  let description = [{
    The formulas give C's results for finite values. A value that crosses a loop or a branch is a
    vector of two reals.
  }];
}

def SelectVersion : KernelPass<"gpuopt-select-version"> {
  let summary = "Choose between the versions of a launch on the host";
  let description = [{
    A general version whose grid may exceed the hardware's limits is launched in pieces.
  }];
}

def OutlineKernels : KernelPass<"gpuopt-outline", "::mlir::ModuleOp"> {
  let summary = "Move the bodies of launches into one gpu.module for each target";
  let description = [{
    On its own, the pass fills the `gpu.module`s that are marked `gpuopt.target`. It removes the
    transform script. It fails on a launch that uses memory other than arrays, tables and its own
    buffers.
  }];
}

def LowerCombine : KernelPass<"gpuopt-lower-combine", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn gpuopt.combine into shuffles and a tree in shared memory";
  let description = [{ Neighbouring ops over the same groups share their barriers. }];
}

def CheckLimits : KernelPass<"gpuopt-check-limits", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Refuse kernels with more threads or shared memory than their target has";
  let description = [{ The error is at the location of the launch. }];
}

#endif
