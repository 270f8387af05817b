#ifndef GPUOPT_RAISE_PASSES_TD
#define GPUOPT_RAISE_PASSES_TD

include "mlir/Pass/PassBase.td"

def FormNests : Pass<"gpuopt-form-nests", "::mlir::ModuleOp"> {
  let summary = "Turn each function into a prologue and one nest";
  let description = [{
    Counted loops become `gpuopt.loop`s, and the code between them statements. Local variables
    become values or temporaries, flat subscripts become views with several dimensions, and
    updates are marked. The prologue gets the requirements that this rests on, and the ranges of
    memory that each pointer is used for. A function that has its nest is left alone.

    The input is imported C, or `affine` and `scf` code on memrefs with the identity layout. The
    latter gets a C interface: a memref is a pointer, and its dynamic sizes are further `long`
    arguments after the others. `gpuopt.name` names an argument or a loop; loops without it are
    `i`, `j`, `k` and so on by depth.

    ```diff
    - affine.for %i = 0 to 8 {
    -   affine.store %zero, %x[%i] : memref<8xf32>
    + gpuopt.range certain write %pointer[%c0 to %c32] dense %true : memref<?xi8>
    + gpuopt.nest [] () context "{ : }" {
    +   gpuopt.loop "i" {
    +     gpuopt.statement [0] domain "{ [i] : 0 <= i <= 7 }" ... {
    +       gpuopt.store %zero, %x "{ [i] -> [(i)] }" : memref<?xf32>
    ```
  }];
  let dependentDialects = ["::gpuopt::GPUOptDialect", "::mlir::affine::AffineDialect",
                           "::mlir::scf::SCFDialect"];
}

#endif
