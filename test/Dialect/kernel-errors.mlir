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

// -----

func.func @alignment(%n: index, %x: f32, %p: memref<?xi8>) {
  // expected-error @below {{whose value is a power of two}}
  %0 = gpuopt.read %p[%n] align 12 : memref<?xi8>, f32
  return
}

// -----

func.func @written_type(%n: index, %x: f32, %p: memref<?xi8>) {
  // expected-error @below {{must be number or vector of scalars}}
  gpuopt.write %p, %p[%n] align 8 : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @subscripts(%n: index, %x: f32, %a: memref<?xf32>) {
  // expected-error @below {{needs a subscript for each of 1 dimensions}}
  gpuopt.update add %x, %a[%n, %n] : f32, memref<?xf32>
  return
}

// -----

func.func @wide_term_without_old(%n: index, %x: f64, %a: memref<?xf32>) {
  // expected-error @below {{needs a term of the element's type, or a wider real and the old value}}
  gpuopt.update add %x, %a[%n] : f64, memref<?xf32>
  return
}

// -----

func.func @old_type(%n: index, %x: f32, %a: memref<?xf32>) {
  // expected-error @below {{must give the old value in the element's type}}
  %0 = gpuopt.update add %x, %a[%n] : f32, memref<?xf32> -> f64
  return
}

// -----

func.func @bits_of_a_real(%n: index, %x: f32, %p: memref<?xi8>) {
  // expected-error @below {{cannot apply its operator to 'f32'}}
  gpuopt.atomic bit_or %x, %p[%n] : memref<?xi8>, f32
  return
}

// -----

func.func @predicate_of_an_integer(%n: index, %x: i32, %p: memref<?xi8>) {
  // expected-error @below {{cannot apply its operator to 'i32'}}
  gpuopt.atomic max if ogt %x, %p[%n] : memref<?xi8>, i32
  return
}

// -----

func.func @copy_size(%n: index, %p: memref<?xi8>, %s: memref<?xi8, #gpu.address_space<workgroup>>) {
  // expected-error @below {{can copy only 4, 8 or 16 bytes}}
  gpuopt.copy 12 from %p[%n] to %s[%n] : memref<?xi8>, memref<?xi8, #gpu.address_space<workgroup>>
  return
}

// -----

func.func @copy_direction(%n: index, %x: f32, %p: memref<?xi8>) {
  // expected-error @below {{must copy from global to shared memory}}
  gpuopt.copy 4 from %p[%n] to %p[%n] : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @await() {
  // expected-error @below {{whose value is non-negative}}
  gpuopt.await -1
  return
}

// -----

func.func @empty_group(%x: f32) {
  // expected-error @below {{whose value is positive}}
  %0 = gpuopt.combine %x stride 1 size 0 : f32 {
  ^bb0(%l: f32, %r: f32):
    gpuopt.combined %l : f32
  }
  return
}

// -----

gpu.module @kernels {
  gpu.func @scratch(%n: index) kernel {
    // expected-error @below {{failed to verify that it is outside all kernels}}
    %0 = gpuopt.scratch %n : memref<?xi8>
    gpu.return
  }
}
