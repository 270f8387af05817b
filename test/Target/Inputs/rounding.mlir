// One kernel for each kind of arithmetic whose instructions depend on the fast-math flags, FLAGS.
!bytes = memref<?xi8>

gpu.module @kernels {
  gpu.func @divide(%out: !bytes, %at: index, %x: f32, %y: f32) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %r = arith.divf %x, %y fastmath<FLAGS> : f32
    gpuopt.write %r, %out[%at] align 8 : !bytes, f32
    gpu.return
  }

  gpu.func @root(%out: !bytes, %at: index, %x: f32, %y: f32) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %r = math.sqrt %x fastmath<FLAGS> : f32
    gpuopt.write %r, %out[%at] align 8 : !bytes, f32
    gpu.return
  }

  gpu.func @over_root(%out: !bytes, %at: index, %x: f32, %y: f32) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %root = math.sqrt %y fastmath<FLAGS> : f32
    %r = arith.divf %x, %root fastmath<FLAGS> : f32
    gpuopt.write %r, %out[%at] align 8 : !bytes, f32
    gpu.return
  }

  gpu.func @multiply_add(%out: !bytes, %at: index, %x: f32, %y: f32) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %product = arith.mulf %x, %y fastmath<FLAGS> : f32
    %r = arith.addf %product, %y fastmath<FLAGS> : f32
    gpuopt.write %r, %out[%at] align 8 : !bytes, f32
    gpu.return
  }

  gpu.func @sine_cosine(%out: !bytes, %at: index, %x: f32, %y: f32) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %sine, %cosine = math.sincos %x fastmath<FLAGS> : f32
    %r = arith.subf %sine, %cosine : f32
    gpuopt.write %r, %out[%at] align 8 : !bytes, f32
    gpu.return
  }

  gpu.func @exponential(%out: !bytes, %at: index, %x: f32, %y: f32) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %r = math.exp %x fastmath<FLAGS> : f32
    gpuopt.write %r, %out[%at] align 8 : !bytes, f32
    gpu.return
  }

  gpu.func @cube(%out: !bytes, %at: index, %x: f32, %y: f32) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %three = arith.constant 3.0 : f32
    %r = math.powf %x, %three fastmath<FLAGS> : f32
    gpuopt.write %r, %out[%at] align 8 : !bytes, f32
    gpu.return
  }

  gpu.func @double_root(%out: !bytes, %at: index, %x: f32, %y: f32) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %wide = arith.extf %x : f32 to f64
    %r = math.sqrt %wide fastmath<FLAGS> : f64
    gpuopt.write %r, %out[%at] align 8 : !bytes, f64
    gpu.return
  }
}
