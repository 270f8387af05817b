#ifndef GPUOPT_EMIT_PASSES_TD
#define GPUOPT_EMIT_PASSES_TD

include "gpuopt/Plan/NestPass.td"

def Specialize : NestPass<"specialize"> {
  let summary = "Copy a planned nest for the argument values that the recipe names";
  let description = [{
    Each of the function's `gpuopt.specializations` becomes a host `scf.if` around a copy in which
    those arguments, and the sizes and strides that follow from them, are constants. Versions that
    fix more arguments are tried first. Fails if the values contradict the nest's context.

    ```diff
    + %matches = arith.cmpi eq, %n, %c2_i32 : i32
    + scf.if %matches {
    +   gpuopt.nest ["n"] (%c2) context "[n] -> { : n = 2 }" {
    +     gpuopt.kernel "k" attributes {gpuopt.specialized = "n2"} {
    + } else {
        gpuopt.nest ["n"] (%size) context ... {
          gpuopt.kernel "k" {
    ```
  }];
}

def GenerateLoops : NestPass<"generate-loops"> {
  let summary = "Replace a planned nest by host loops and launches";
  let description = [{
    Loops that index registers keep constant bounds, and loops that hold barriers get bounds that
    are the same for all threads; guards make up the difference. Full tiles get a version without
    guards, by a condition or by splitting off a loop's last iterations.

    ```diff
    - gpuopt.kernel "k" {
    -   gpuopt.loop "i" attributes {extent = 64 : i64, mapping = ... dim = tx, ...} {
    -     %0 = gpuopt.load %x "{ [i0] -> [(i0)] }" : memref<?xf32>
    + gpu.launch blocks(...) in (...) threads(%tx, %ty, %tz) in (...) {
    +   %0 = memref.load %x[%tx] : memref<?xf32>
    + } {gpuopt.kernel = "k"}
    ```
  }];
}

def HoistShortcuts : NestPass<"hoist-shortcuts"> {
  let summary = "Test the conditions of shortcuts once, outside the loops that use them";
  let description = [{
    The outermost loop that does not change the condition of an `scf.if` marked `gpuopt.shortcut`
    gets one version that takes all such shortcuts, and one that takes none. The second stays
    rolled, and works on copies of the register buffers that are marked `gpuopt.spill`.

    ```diff
    - scf.for %p = %c0 to %c2 step %c1 {
    -   %fits = memref.load %flag[] : memref<i1>
    -   %value = scf.if %fits -> (f32) {
    -   } {gpuopt.shortcut}
    + %fits = memref.load %flag[] : memref<i1>
    + scf.if %fits {
    +   scf.for %p = %c0 to %c2 step %c1 {
    +     %value = scf.if %true -> (f32) {
    + } else {
    +   scf.for %p = %c0 to %c2 step %c1 {
    +     %other = scf.if %false -> (f32) {
    ```
  }];
}

#endif
