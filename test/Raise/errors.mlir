// RUN: gpuopt-opt %s --gpuopt-raise --split-input-file --verify-diagnostics

func.func private @next() -> f32
func.func @calls(%x: memref<4xf32>) {
  // expected-error @+1 {{'func.call' cannot be part of a loop nest}}
  %0 = func.call @next() : () -> f32
  return
}

// -----

// expected-error @+1 {{has no C type; use a number, or a memref of numbers with the identity layout}}
func.func @strided(%x: memref<4xf32, strided<[2]>>) {
  return
}

// -----

func.func @pair(%x: f32) -> (f32, f32) {
  // expected-error @+1 {{a function can return one number}}
  return %x, %x : f32, f32
}

// -----

memref.global @counter : memref<i32>
func.func @writes_global(%x: i32) {
  %0 = memref.get_global @counter : memref<i32>
  // expected-error @+1 {{only arguments and local arrays can be accessed}}
  memref.store %x, %0[] : memref<i32>
  return
}

// -----

func.func @growing(%x: memref<4xf32>) {
  affine.for %i = 1 to 4 {
    // expected-error @+1 {{the size of this array must depend on the function's scalar arguments}}
    %local = memref.alloca(%i) : memref<?xf32>
    %0 = affine.load %local[0] : memref<?xf32>
    affine.store %0, %x[%i] : memref<4xf32>
  }
  return
}

// -----

// expected-error @+1 {{a function needs a body of structured loops and branches}}
func.func @jumps() {
  cf.br ^end
^end:
  return
}

// -----

func.func @parallel_sum(%x: memref<4xf32>) -> f32 {
  // expected-error @+1 {{a parallel loop cannot have results}}
  %sum = affine.parallel (%i) = (0) to (4) reduce ("addf") -> f32 {
    %term = affine.load %x[%i] : memref<4xf32>
    affine.yield %term : f32
  }
  return %sum : f32
}
