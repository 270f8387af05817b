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

    ```diff
    - %2 = affine.apply affine_map<(d0, d1) -> (d0 * 9 + d1 * 8)>(%tx, %ty)
    + %0 = arith.muli %tx, %c9 : index
    + %1 = arith.muli %ty, %c8 : index
    + %2 = arith.addi %0, %1 : index
    ```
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

    ```diff
      scf.for %j = %c0 to %n step %c1 {
    -   %0 = complex.mul %a, %b : complex<f32>
    +   %0 = complex.mul %a, %b {gpuopt.deferred} : complex<f32>
    + %lost = arith.cmpf uno, %real, %real : f32
    + scf.if %lost {
    +   scf.for %j2 = %c0 to %n step %c1 {
    +     %1 = complex.mul %a2, %b2 : complex<f32>
    ```
  }];
}

def SplitVersions : KernelPass<"gpuopt-split-versions"> {
  let summary = "Give each launch a fast and a general version";
  let description = [{
    Versions follow one another, are marked `gpuopt.version`, and end with the `general` one. Each
    states what it needs of the host's values by `gpuopt.require` ops in its body, to which later
    passes add. Only the first whose needs are met is meant to run: see `gpuopt-select-version`.

    ```diff
      gpu.launch ... {
    +   gpuopt.require %fits, "the grid fits the hardware"
    + } {gpuopt.kernel = "k", gpuopt.version = "narrow"}
    + gpu.launch ... {
    + } {gpuopt.kernel = "k", gpuopt.version = "general"}
    - } {gpuopt.kernel = "k"}
    ```
  }];
}

def PlaceConstants : KernelPass<"gpuopt-place-constants"> {
  let summary = "Give the arrays that ask for it a place in constant memory";
  let description = [{
    An array of constant size gets that size, and those sized at run time share the rest of the
    64 KiB equally. The fast version of a launch requires that they fit, and the general version
    reads global memory. Fails if the arrays of constant size do not fit.

    ```diff
      %w = gpuopt.array "w" %arg3[%c0] ... in constant ...
    + %fits = gpuopt.fits_constant %arg3 from 0 bytes 16 : memref<?xi8>
      gpu.launch ... {
    +   gpuopt.require %fits, "the array fits constant memory"
    - } {gpuopt.kernel = "k", gpuopt.version = "narrow"}
    + } {gpuopt.constants = [array<i64: 3, 0, 0, 16>], gpuopt.kernel = "k", ...}
    ```
  }];
}

def UnrollLoops : KernelPass<"gpuopt-unroll"> {
  let summary = "Unroll the marked loops, and those that index registers";
  let description = [{
    A loop marked `gpuopt.unroll = N` gets N copies of its body and a remainder loop, and with 0
    or `gpuopt.vectorize` disappears if its trip count is constant. A loop that would grow past
    `max-ops` is unrolled partly, with a remark. To keep compile time down, the general version of
    a launch unrolls only small loops and those that index registers.

    ```diff
    - scf.for %i = %c0 to %c2 step %c1 {
    -   memref.store %value, %y[%i] : memref<?xindex>
    - } {gpuopt.unroll = 0 : i64}
    + memref.store %value, %y[%c0] : memref<?xindex>
    + memref.store %value, %y[%c1] : memref<?xindex>
    ```
  }];
  let options = [Option<"maxOps", "max-ops", "int64_t", "32768", "Most ops in an unrolled loop">];
}

def SimplifyIndices : KernelPass<"gpuopt-simplify-indices"> {
  let summary = "Simplify divisions, remainders and comparisons of indices";
  let description = [{
    `(t + 64) / 32` becomes `t / 32 + 2` and `(4 * t + 1) % 32` becomes `4 * (t % 8) + 1`, so that
    unrolled accesses differ by constants. So do they where the C adds a counter to loaded data in
    32 bits, if the tile is a power of two. Comparisons that ranges decide are folded.

    ```diff
    - %0 = arith.addi %tx, %c64 : index
    - %1 = arith.divui %0, %c32 : index
    + %0 = arith.divui %tx, %c32 : index
    + %1 = arith.addi %0, %c2 : index
    ```
  }];
}

def PromoteRegisters : KernelPass<"gpuopt-promote-registers"> {
  let summary = "Turn register buffers with constant subscripts into SSA values";
  let description = [{
    The other buffers move to the start of their launch.

    ```diff
    - %y = memref.alloca() : memref<f32>
    - memref.store %first, %y[] : memref<f32>
    - scf.for %p = %c0 to %n step %c1 {
    -   %old = memref.load %y[] : memref<f32>
    + %last = scf.for %p = %c0 to %n step %c1 iter_args(%old = %first) -> (f32) {
        %new = arith.addf %old, %term : f32
    -   memref.store %new, %y[] : memref<f32>
    ```
  }];
}

def PlaceTextures : KernelPass<"gpuopt-place-textures"> {
  let summary = "Add versions that fetch the arrays that ask for a texture";
  let description = [{
    `texture_2d` fetches by row and column, and lets the filter do the interpolations of an array
    marked `gpuopt.linear_filter`. `texture` fetches from linear memory. Each requires that the
    host can make its textures. Fails if a filter has no interpolation to do.

    ```diff
      %t = gpuopt.array "t" %pointer[%c0] ... in texture ...
    + %handle, %origin = gpuopt.texture f32 %pointer[%c0] : memref<?xi8>
    + gpu.launch ... {
    +   gpuopt.require %made, "the array fits a texture"
    +   %0 = gpuopt.fetch %handle[%coordinate] : i32 -> f32
    + } {... gpuopt.version = "texture"}
      gpu.launch ... {
        %1 = memref.load %t[%subscript] ...
    ```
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

    ```diff
    - %x = gpuopt.array "x" %pointer[%c0] sizes(%c64) strides(%c4) ...
    - %0 = memref.load %x[%tx] : memref<?xf32>
    + %offset = arith.muli %tx, %c4 : index
    + %0 = gpuopt.read %pointer[%offset] align 4 {gpuopt.element = ...} : memref<?xi8>, f32
    ```
  }];
}

def LowerComplex : KernelPass<"gpuopt-lower-complex", "::mlir::ModuleOp"> {
  let summary = "Turn complex arithmetic in launches into real arithmetic";
  let description = [{
    Each operator and function is a short formula, with a rarely taken branch for infinities and
    the ends of the range. In a function marked `gpuopt.fast_math`, products and quotients have no
    such branch. A value that crosses a loop or a branch is a vector of two reals.

    ```diff
    - %z = complex.create %a, %b : complex<f32>
    - %w = complex.create %c, %d : complex<f32>
    - %product = complex.mul %z, %w {gpuopt.deferred} : complex<f32>
    + %ac = arith.mulf %a, %c : f32
    + %bd = arith.mulf %b, %d : f32
    + %ad = arith.mulf %a, %d : f32
    + %bc = arith.mulf %b, %c : f32
    + %re = arith.subf %ac, %bd : f32
    + %im = arith.addf %ad, %bc : f32
    ```
  }];
}

def ReuseReads : KernelPass<"gpuopt-reuse-reads"> {
  let summary = "Read each value once";
  let description = [{
    A read of what was read or written before is dropped. A read that every iteration of a loop
    repeats moves in front of the loop, under the condition that the loop runs.

    ```diff
      %0 = gpuopt.read %x[%tx] align 1 : memref<?xi8>, i8
      gpuopt.write %0, %y[%c0] align 1 : memref<?xi8>, i8
    - %1 = gpuopt.read %x[%tx] align 1 : memref<?xi8>, i8
    - %2 = arith.muli %0, %1 : i8
    + %2 = arith.muli %0, %0 : i8
    ```
  }];
}

def AdvanceReads : KernelPass<"gpuopt-advance-reads"> {
  let summary = "Issue global reads ahead of independent writes";
  let description = [{
    A read also passes a barrier when no thread can have written its array before that barrier.

    ```diff
    + %1 = gpuopt.read %x[%bx] align 1 : memref<?xi8>, i8
      gpuopt.write %0, %y[%tx] align 1 : memref<?xi8>, i8
    - %1 = gpuopt.read %x[%bx] align 1 : memref<?xi8>, i8
    ```
  }];
  let options = [Option<"maxBytes", "max-bytes", "int64_t", "128",
                        "Most bytes that a thread reads ahead at one point">];
}

def OverlapReads : KernelPass<"gpuopt-overlap-reads"> {
  let summary = "Issue the reads under neighbouring data-dependent guards together";
  let description = [{
    The copies of an unrolled loop with a data-dependent trip count each have a guard, and would
    wait for memory one after another. Their reads move to the front, each under a copy of its
    guard, with those that give addresses before those that use them. Loops that only search for an
    index come first of all.

    ```diff
      %0 = gpuopt.read %x[%first] ...
    + %1 = scf.if %runs -> (f32) {
    +   %read = gpuopt.read %x[%second] ...
      %sum = arith.addf %old, %0 ...
      %new = scf.if %runs -> (f32) {
    -   %1 = gpuopt.read %x[%second] ...
        %more = arith.addf %sum, %1 ...
    ```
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

    ```diff
    - %0 = arith.mulf %a, %x : f32
    - %1 = arith.addf %y, %0 : f32
    + %0 = arith.mulf %a, %x fastmath<contract> : f32
    + %1 = arith.addf %y, %0 fastmath<contract> : f32
    ```
  }];
}

def MergeAccesses : KernelPass<"gpuopt-merge-accesses"> {
  let summary = "Merge neighbouring accesses into vectors of up to 16 bytes";
  let description = [{
    Merges whose alignment only the host can check go into a further version of the launch. They
    may rely on an aligned pointer, and those that `gpuopt.vectorize` asked for also on strides
    and offsets being multiples of the width.

    ```diff
    + gpu.launch ... {
    +   gpuopt.require %aligned, "wide accesses are aligned"
    +   %both = gpuopt.read %x[%wide] align 8 : memref<?xi8>, vector<2xf32>
    + } {... gpuopt.version = "wide"}
      gpu.launch ... {
        %0 = gpuopt.read %x[%offset] align 4 ... f32
        %next = arith.addi %offset, %c4 : index
        %1 = gpuopt.read %x[%next] align 4 ... f32
    ```
  }];
}

def HoistInvariants : KernelPass<"gpuopt-hoist-invariants"> {
  let summary = "Compute launch-invariant scalars on the host";
  let description = [{
    Only `arith` ops that cannot trap move.

    ```diff
    + %area = arith.muli %n, %n : index
      gpu.launch ... {
    -   %area = arith.muli %n, %n : index
        memref.store %area, %y[%tx] : memref<?xindex>
    ```
  }];
}

def NarrowIndices : KernelPass<"gpuopt-narrow-indices"> {
  let summary = "Compute the indices of fast versions in 32 bits";
  let description = [{
    The host bounds each index by an interval, and the version requires that it fits. An index
    that depends on data stays 64 bits wide unless its type alone proves that it fits.

    ```diff
    - %row = arith.muli %ty, %c8 : index
    - %element = arith.addi %row, %tx : index
    + gpuopt.require %fit, "indices fit 32 bits"
    + %row = arith.muli %y, %c8_i32 : i32
    + %sum = arith.addi %row, %x : i32
    + %element = arith.index_cast %sum : i32 to index
    ```
  }];
}

def ReduceDivisions : KernelPass<"gpuopt-reduce-divisions"> {
  let summary = "Divide by launch-invariant values with a multiplication and a shift";
  let description = [{
    It acts on 32-bit quotients and remainders. The host finds the factors.

    ```diff
    + %zeros = math.ctlz %less : i32
    + %shift = arith.subi %c32_i32, %zeros : i32
      gpu.launch ... {
    -   %quotient = arith.divsi %i, %d : i32
    +   %low, %high = arith.mului_extended %magnitude, %factor : i32
    +   %sum = arith.addi %magnitude, %high : i32
    +   %quotient = arith.shrui %sum, %shift : i32
    ```
  }];
}

def SelectVersion : KernelPass<"gpuopt-select-version"> {
  let summary = "Choose between the versions of a launch on the host";
  let description = [{
    A general version whose grid may exceed the hardware's limits is launched in pieces.

    ```diff
    + scf.if %fast {
        gpu.launch ... {
    -     gpuopt.require %fit, "indices fit 32 bits"
        } {... gpuopt.version = "narrow"}
    + } else {
        gpu.launch ... {
        } {gpuopt.kernel = "k", gpuopt.version = "general"}
    ```
  }];
}

def OutlineKernels : KernelPass<"gpuopt-outline", "::mlir::ModuleOp"> {
  let summary = "Move the bodies of launches into one gpu.module for each target";
  let description = [{
    The pass fills the module's `gpu.module`s, which all get the same kernels. It removes the
    transform script. It fails on a launch that uses memory other than arrays, tables and its own
    buffers.

    ```diff
    - gpu.launch blocks(...) in (...) threads(%tx, %ty, %tz) in (...) {
    + gpu.launch_func @kernels::@total_k_narrow blocks in (...) threads in (...) args(...) ...
    + gpu.module @kernels attributes {gpuopt.target = #gpuopt.target<name = "sm_90", ...>} {
    +   gpu.func @total_k_narrow(%x: memref<?xi8> {... llvm.noalias, llvm.readonly}, ...) kernel ...
    +     %tx = gpu.thread_id x
          %0 = gpuopt.read %x[%offset] align 4 ...
    ```
  }];
}

def LowerCombine : KernelPass<"gpuopt-lower-combine", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn gpuopt.combine into shuffles and a tree in shared memory";
  let description = [{
    Neighbouring ops over the same groups share their barriers.

    ```diff
    - %all = gpuopt.combine %mine stride 1 size 64 : f32 {
    + %bits = arith.bitcast %mine : f32 to i32
    + %other, %valid = gpu.shuffle xor %bits, %c16_i32, %c32_i32 : i32
    + ...
    + gpuopt.write %ofWarp, %shared[%slot] align 4 ...
    + gpu.barrier
    + %ofNextWarp = gpuopt.read %shared[%next] align 4 ...
    ```
  }];
}

def StartCopies : Pass<"gpuopt-start-copies", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Make the copies into awaited buffers asynchronous";
  let description = [{
    A write, to a buffer that a `gpuopt.await` names, of a value read from global memory becomes a
    `gpuopt.copy`. On a chip without asynchronous copies the awaits are dropped, with a remark.

    ```diff
    - %0 = gpuopt.read %x[%from] align 4 : memref<?xi8>, f32
    - gpuopt.write %0, %shared[%to] align 4 ...
    - gpuopt.await 0(%buffer : ...)
    + gpuopt.copy 4 from %x[%from] to %shared[%to] ...
    + gpuopt.await 0
    ```
  }];
}

def CheckLimits : KernelPass<"gpuopt-check-limits", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Refuse kernels with more threads or shared memory than their target has";
  let description = [{
    The error is at the location of the launch.

    ```diff
      gpu.func @k() kernel attributes {known_block_size = array<i32: 2048, 1, 1>} {
      // error: kernel 'k' needs 2048 threads in a block, but sim allows 1024
    ```
  }];
}

#endif
