// RUN: %lower=sm_86 %s --split-input-file --verify-diagnostics

gpu.module @kernels {
  // expected-error @below {{kernel 'wide' needs 2048 threads in a block, but sm_86 allows 1024}}
  gpu.func @wide() kernel attributes {known_block_size = array<i32: 64, 32, 1>} {
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{kernel 'deep' needs 128 threads along z, but sm_86 allows 64}}
  gpu.func @deep() kernel attributes {known_block_size = array<i32: 1, 1, 128>} {
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{kernel 'tiles' needs 101392 bytes of shared memory, but sm_86 allows 101376}}
  gpu.func @tiles() workgroup(%s: memref<101377xi8, #gpu.address_space<workgroup>>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{kernel 'stack' needs 800000 bytes of local arrays, but sm_86 allows 524288}}
  gpu.func @stack() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %array = memref.alloca() : memref<100000xf64>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{kernel 'unsized' must be marked `kernel`, with a positive known_block_size}}
  gpu.func @unsized() kernel {
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{kernel 'typed' cannot take an argument of type 'memref<?xf32>'}}
  gpu.func @typed(%a: memref<?xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @load(%a: memref<?xi8>, %i: index) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %x = gpuopt.read %a[%i] align 1 : memref<?xi8>, i8
    // expected-error @below {{this use of memory by 'memref.store' is not part of kernel IR}}
    memref.store %x, %a[%i] : memref<?xi8>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @half(%x: f16) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    // expected-error @below {{'math.sin' is supported on float and double only}}
    %y = math.sin %x : f16
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{kernel 'two words' needs a name of letters, digits and underscores}}
  gpu.func @"two words"() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}
