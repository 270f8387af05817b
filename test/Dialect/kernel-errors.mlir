// RUN: gpuopt-opt %s --split-input-file --verify-diagnostics

func.func @read_memory(%n: index, %a: memref<?xf32>) {
  // expected-error @below {{must be 1D memref of 8-bit signless integer values}}
  %0 = gpuopt.read %a[%n] align 4 : memref<?xf32>, f32
  return
}

// -----

func.func @write_memory(%n: index, %x: f32, %a: memref<?xf32>) {
  // expected-error @below {{must be 1D memref of 8-bit signless integer values}}
  gpuopt.write %x, %a[%n] align 4 : memref<?xf32>, f32
  return
}

// -----

func.func @atomic_memory(%n: index, %x: f32, %a: memref<?xf32>) {
  // expected-error @below {{must be 1D memref of 8-bit signless integer values}}
  gpuopt.atomic add %x, %a[%n] : memref<?xf32>, f32
  return
}

// -----

func.func @fits_constant(%a: memref<?xf32>) {
  // expected-error @below {{must be 1D memref of 8-bit signless integer values}}
  %0 = gpuopt.fits_constant %a from 0 bytes 4 : memref<?xf32>
  return
}

// -----

func.func @combine(%x: f32) {
  // expected-error @below {{all of {value, result} have same type}}
  %0 = "gpuopt.combine"(%x) <{kind = 0 : i32, stride = 1, size = 2}> : (f32) -> f64
  return
}

// -----

func.func @update(%x: f32) {
  // expected-error @below {{must be memref of any type values}}
  "gpuopt.update"(%x, %x) <{kind = 0 : i32}> : (f32, f32) -> ()
  return
}
