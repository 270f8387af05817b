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
  // expected-error @below {{results are a tuple like the operands}}
  %0 = "gpuopt.combine"(%x) <{stride = 1, size = 2}> ({
  ^bb0(%l: f32, %r: f32):
    gpuopt.combined %l : f32
  }) : (f32) -> f64
  return
}

// -----

func.func @update(%x: f32) {
  // expected-error @below {{must be memref of any type values}}
  "gpuopt.update"(%x, %x) <{update = #gpuopt.update<kind = add>}> : (f32, f32) -> ()
  return
}

// -----

func.func @uneven_combiner(%x: f32) {
  // expected-error @below {{needs a combiner that makes one tuple of two}}
  %0 = gpuopt.combine %x stride 1 size 32 : f32 {
  ^bb0(%l: f32):
    gpuopt.combined %l : f32
  }
  return
}

// -----

func.func @combiner_with_effects(%x: f32) {
  // expected-error @below {{needs a combiner without effects}}
  %0 = gpuopt.combine %x stride 1 size 32 : f32 {
  ^bb0(%l: f32, %r: f32):
    gpu.barrier
    gpuopt.combined %l : f32
  }
  return
}
