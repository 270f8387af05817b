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

def DeferRecovery : KernelPass<"gpuopt-defer-recovery"> {
  let summary = "Test sums of complex products for lost infinities once, after their loop";
  let description = [{
    It acts on a loop that writes only registers. Its products that go only into sums are marked
    `gpuopt.deferred`, and get the plain formula. If a sum is NaN after the loop, a rolled copy
    without those marks starts again from the saved registers.

    An unrolled loop that passes 16 or more products of registers on to memory that it does not read
    is tested before it runs: a copy without the stores chooses between it and a rolled copy.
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

def PlaceConstants : KernelPass<"gpuopt-place-constants"> {
  let summary = "Give the arrays that ask for it a place in constant memory";
  let description = [{
    An array of constant size gets that size, and those sized at run time share the rest of the
    64 KiB equally. The fast version of a launch requires that they fit, and the general version
    reads global memory. Fails if the arrays of constant size do not fit.
  }];
}

def UnrollLoops : KernelPass<"gpuopt-unroll"> {
  let summary = "Unroll the marked loops, and those that index registers";
  let description = [{
    A loop marked `gpuopt.unroll = N` gets N copies of its body and a remainder loop, and with 0
    or `gpuopt.vectorize` disappears if its trip count is constant. A loop that would grow past
    `max-ops` is unrolled partly, with a remark. To keep compile time down, the general version of
    a launch unrolls only small loops and those that index registers.
  }];
  let options = [Option<"maxOps", "max-ops", "int64_t", "32768", "Most ops in an unrolled loop">];
}

def SimplifyIndices : KernelPass<"gpuopt-simplify-indices"> {
  let summary = "Simplify divisions, remainders and comparisons of indices";
  let description = [{
    `(t + 64) / 32` becomes `t / 32 + 2` and `(4 * t + 1) % 32` becomes `4 * (t % 8) + 1`, so that
    unrolled accesses differ by constants. So do they where the C adds a counter to loaded data in
    32 bits, if the tile is a power of two. Comparisons that ranges decide are folded.
  }];
}

def PromoteRegisters : KernelPass<"gpuopt-promote-registers"> {
  let summary = "Turn register buffers with constant subscripts into SSA values";
  let description = [{ The other buffers move to the start of their launch. }];
}

def PlaceTextures : KernelPass<"gpuopt-place-textures"> {
  let summary = "Add versions that fetch the arrays that ask for a texture";
  let description = [{
    `texture_2d` fetches by row and column, and lets the filter do the interpolations of an array
    marked `gpuopt.linear_filter`. `texture` fetches from linear memory. Each requires that the
    host can make its textures. Fails if a filter has no interpolation to do.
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
    Each operator and function is a short formula, with a rarely taken branch for infinities and
    the ends of the range. In a function marked `gpuopt.fast_math`, products and quotients have no
    such branch. A value that crosses a loop or a branch is a vector of two reals.
  }];
}

def ReuseReads : KernelPass<"gpuopt-reuse-reads"> {
  let summary = "Read each value once";
  let description = [{
    A read of what was read or written before is dropped. A read that every iteration of a loop
    repeats moves in front of the loop, under the condition that the loop runs.
  }];
}

def AdvanceReads : KernelPass<"gpuopt-advance-reads"> {
  let summary = "Issue global reads ahead of independent writes";
  let description = [{
    A read also passes a barrier when no thread can have written its array before that barrier.
  }];
  let options = [Option<"maxBytes", "max-bytes", "int64_t", "128",
                        "Most bytes that a thread reads ahead at one point">];
}

def OverlapReads : KernelPass<"gpuopt-overlap-reads"> {
  let summary = "Issue the reads under neighbouring data-dependent guards together";
  let description = [{
    The copies of an unrolled loop whose length is loaded each have a guard, and would wait for
    memory one after another. Their reads move to the front, each under a copy of its guard, with
    those that give addresses before those that use them. Loops that only search for an index come
    first of all.
  }];
  let options = [Option<"maxBytes", "max-bytes", "int64_t", "448",
                        "Most bytes that a thread reads ahead at one point">];
}

def OptimizeFloats : KernelPass<"gpuopt-optimize-floats"> {
  let summary = "Set fast-math flags, fuse sines with cosines, and reassociate where allowed";
  let description = [{
    Sums and products may contract, unless they are marked `gpuopt.exact`. Conversions get no flag.
    In a function marked `gpuopt.fast_math`, division by a root becomes a product, and sums and
    products are regrouped so that their invariant and common parts are computed once. Infinities
    and NaNs are never assumed away.
  }];
}

def MergeAccesses : KernelPass<"gpuopt-merge-accesses"> {
  let summary = "Merge neighbouring accesses into vectors of up to 16 bytes";
  let description = [{
    Merges whose alignment only the host can check go into a further version of the launch. They
    may rely on an aligned pointer, and those that `gpuopt.vectorize` asked for also on strides
    and offsets being multiples of the width.
  }];
}

def HoistInvariants : KernelPass<"gpuopt-hoist-invariants"> {
  let summary = "Compute launch-invariant scalars on the host";
  let description = [{ Only `arith` ops that cannot trap move. }];
}

def NarrowIndices : KernelPass<"gpuopt-narrow-indices"> {
  let summary = "Compute the indices of fast versions in 32 bits";
  let description = [{
    The host bounds each index by an interval, and the version requires that it fits. An index
    that depends on data stays 64 bits wide unless its type alone proves that it fits.
  }];
}

def ReduceDivisions : KernelPass<"gpuopt-reduce-divisions"> {
  let summary = "Divide by launch-invariant values with a multiplication and a shift";
  let description = [{ It acts on 32-bit quotients and remainders. The host finds the factors. }];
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
    The pass fills the module's `gpu.module`s, which all get the same kernels. It removes the
    transform script. It fails on a launch that uses memory other than arrays, tables and its own
    buffers.
  }];
}

def LowerCombine : KernelPass<"gpuopt-lower-combine", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn gpuopt.combine into shuffles and a tree in shared memory";
  let description = [{ Neighbouring ops over the same groups share their barriers. }];
}

def StartCopies : Pass<"gpuopt-start-copies", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Make the copies into awaited buffers asynchronous";
  let description = [{
    A write, to a buffer that a `gpuopt.await` names, of a value read from global memory becomes a
    `gpuopt.copy`. On a chip without asynchronous copies the awaits are dropped, with a remark.
  }];
}

def CheckLimits : KernelPass<"gpuopt-check-limits", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Refuse kernels with more threads or shared memory than their target has";
  let description = [{ The error is at the location of the launch. }];
}

#endif
