// Correct kernels that use ids, barriers, shuffles, local arrays and tables. Each takes two arrays
// of 32-bit integers. WARP stands for the warp size.
!bytes = memref<?xi8>
!tile = memref<512xi8, #gpu.address_space<workgroup>>
!shared = memref<?xi8, #gpu.address_space<workgroup>>

module attributes {gpu.container_module} {
  func.func @host(%in: !bytes, %out: !bytes, %blocks: index) {
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    gpu.launch_func @kernels::@reverse blocks in (%blocks, %c1, %c1) threads in (%c128, %c1, %c1)
        args(%in : !bytes, %out : !bytes)
    return
  }

  gpu.module @kernels {
    memref.global "private" constant @primes : memref<2x3xi32> = dense<[[2, 3, 5], [7, 11, 13]]>

    // Reverses each block's part three times, between two buffers that trade places.
    gpu.func @reverse(%in: !bytes {llvm.noalias, llvm.readonly}, %out: !bytes {llvm.noalias})
        workgroup(%first: !tile, %second: !tile) kernel
        attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %c508 = arith.constant 508 : index
      %c512 = arith.constant 512 : index
      %t = gpu.thread_id x
      %b = gpu.block_id x
      %mine = arith.muli %t, %c4 : index
      %mirror = arith.subi %c508, %mine : index
      %start = arith.muli %b, %c512 : index
      %at = arith.addi %start, %mine : index
      %a = memref.cast %first : !tile to !shared
      %z = memref.cast %second : !tile to !shared
      %x = gpuopt.read %in[%at] align 4 : !bytes, i32
      gpuopt.write %x, %a[%mine] align 4 : !shared, i32
      %last:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%from = %a, %to = %z)
          -> (!shared, !shared) {
        gpu.barrier
        %y = gpuopt.read %from[%mirror] align 4 : !shared, i32
        gpuopt.write %y, %to[%mine] align 4 : !shared, i32
        scf.yield %to, %from : !shared, !shared
      }
      %result = gpuopt.read %last#0[%mine] align 4 : !shared, i32
      gpuopt.write %result, %out[%at] align 4 : !bytes, i32
      gpu.return
    }

    // Each lane gets the sum from itself to the end of its warp. The last warp has 16 lanes.
    gpu.func @suffix_sums(%in: !bytes, %out: !bytes) kernel
        attributes {known_block_size = array<i32: 8, 10, 1>} {
      %c4 = arith.constant 4 : index
      %c8 = arith.constant 8 : index
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %six = arith.constant 6 : i32
      %width = arith.constant WARP : i32
      %tx = gpu.thread_id x
      %ty = gpu.thread_id y
      %row = arith.muli %ty, %c8 : index
      %t = arith.addi %row, %tx : index
      %at = arith.muli %t, %c4 : index
      %x = gpuopt.read %in[%at] align 4 : !bytes, i32
      %real = arith.sitofp %x : i32 to f64
      %sum = scf.for %i = %zero to %six step %one iter_args(%partial = %real) -> f64 : i32 {
        %distance = arith.shli %one, %i : i32
        %other, %valid = gpu.shuffle down %partial, %distance, %width : f64
        %added = arith.addf %partial, %other : f64
        %next = arith.select %valid, %added, %partial : f64
        scf.yield %next : f64
      }
      %result = arith.fptosi %sum : f64 to i32
      gpuopt.write %result, %out[%at] align 4 : !bytes, i32
      gpu.return
    }

    // Writes what lanes t ^ 1, t - 1 and 2 hold as the bytes of one word, or 0 without such a lane.
    gpu.func @modes(%in: !bytes, %out: !bytes) kernel
        attributes {known_block_size = array<i32: 4, 1, 1>} {
      %c4 = arith.constant 4 : index
      %none = arith.constant 0 : i8
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      %width = arith.constant 4 : i32
      %t = gpu.thread_id x
      %at = arith.muli %t, %c4 : index
      %x = gpuopt.read %in[%at] align 1 : !bytes, i8
      %xor, %xor_valid = gpu.shuffle xor %x, %one, %width : i8
      %up, %up_valid = gpu.shuffle up %x, %one, %width : i8
      %idx, %idx_valid = gpu.shuffle idx %x, %two, %width : i8
      %below = arith.select %up_valid, %up, %none : i8
      %word = vector.from_elements %xor, %below, %idx, %none : vector<4xi8>
      gpuopt.write %word, %out[%at] align 4 : !bytes, vector<4xi8>
      gpu.return
    }

    // Copies row 1 of the table to a local array, and writes local[t] times the number of blocks.
    gpu.func @lookup(%in: !bytes, %out: !bytes) kernel
        attributes {known_block_size = array<i32: 3, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %table = memref.get_global @primes : memref<2x3xi32>
      %local = memref.alloca() : memref<3xi32>
      scf.for %i = %c0 to %c3 step %c1 {
        %prime = memref.load %table[%c1, %i] : memref<2x3xi32>
        memref.store %prime, %local[%i] : memref<3xi32>
      }
      %t = gpu.thread_id x
      %b = gpu.block_id x
      %threads = gpu.block_dim x
      %blocks = gpu.grid_dim x
      %x = memref.load %local[%t] : memref<3xi32>
      %factor = arith.index_cast %blocks : index to i32
      %result = arith.muli %x, %factor : i32
      %start = arith.muli %b, %threads : index
      %element = arith.addi %start, %t : index
      %at = arith.muli %element, %c4 : index
      gpuopt.write %result, %out[%at] align 4 : !bytes, i32
      gpu.return
    }
  }
}
