// RUN: gpuopt-opt %s --split-input-file --verify-diagnostics

func.func @array(%n: index, %p: memref<?xi8>) {
  // expected-error @below {{needs a size and a stride for each of its 2 dimensions}}
  %0 = gpuopt.array "a" %p[%n] sizes(%n, %n) strides(%n) : memref<?xi8> -> memref<?x?xf32>
  return
}

// -----

func.func @temporary(%n: index) {
  // expected-error @below {{has more sizes than dimensions}}
  %0 = gpuopt.temporary "t" sizes(%n) : memref<f32>
  return
}

// -----

func.func @scratch(%n: index) {
  // expected-error @below {{must be 1D memref of 8-bit signless integer values}}
  %0 = gpuopt.scratch %n : memref<?xf32>
  return
}

// -----

func.func @source() {
  // expected-error @below {{requires attribute 'text'}}
  "gpuopt.source"() : () -> ()
  return
}

// -----

func.func @require(%k: i32) {
  // expected-error @below {{must be 1-bit signless integer}}
  "gpuopt.require"(%k) <{what = "k"}> : (i32) -> ()
  return
}

// -----

func.func @range(%n: index, %a: memref<?xf32>) {
  %true = arith.constant true
  // expected-error @below {{must be 1D memref of 8-bit signless integer values}}
  gpuopt.range certain read %a[%n to %n] dense %true : memref<?xf32>
  return
}
