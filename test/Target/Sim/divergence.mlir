// The detector of divergent barriers and shuffles, on kernels that are broken on purpose.
//
// RUN: sed 's/WARP/32/' %s | %lower=sim | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator %inputs/launch.c %t.o -o %t.32
// RUN: sed 's/WARP/64/' %s | %lower=sim64 | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator %inputs/launch.c %t.o -o %t.64

!bytes = memref<?xi8>
!tile = memref<512xi8, #gpu.address_space<workgroup>>

gpu.module @kernels {
  // Whole warps skip the barrier.
  // RUN: not --crash %t.32 skipped 1 128 1 2>&1 | FileCheck %s --check-prefix=SKIPPED
  // RUN: not --crash %t.64 skipped 1 128 1 2>&1 | FileCheck %s --check-prefix=SKIPPED
  // SKIPPED: k.c:1:5: error: divergent barrier: thread (64,0,0) of block (0,0,0) waits here
  // SKIPPED: k.c:1:5: note: thread (0,0,0) of block (0,0,0) has ended without coming here
  gpu.func @skipped(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c64 = arith.constant 64 : index
    %t = gpu.thread_id x
    %chosen = arith.cmpi uge, %t, %c64 : index
    scf.if %chosen {
      gpu.barrier loc("k.c":1:5)
    }
    gpu.return
  }

  // All threads wait, but at two barriers.
  // RUN: not --crash %t.32 two_barriers 1 128 1 2>&1 | FileCheck %s --check-prefix=TWO_BARRIERS
  // RUN: not --crash %t.64 two_barriers 1 128 1 2>&1 | FileCheck %s --check-prefix=TWO_BARRIERS
  // TWO_BARRIERS: k.c:1:5: error: divergent barrier: thread (0,0,0) of block (0,0,0) waits here
  // TWO_BARRIERS: k.c:2:5: note: thread (16,0,0) of block (0,0,0) waits at this barrier instead
  gpu.func @two_barriers(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c16 = arith.constant 16 : index
    %t = gpu.thread_id x
    %chosen = arith.cmpi ult, %t, %c16 : index
    scf.if %chosen {
      gpu.barrier loc("k.c":1:5)
    } else {
      gpu.barrier loc("k.c":2:5)
    }
    gpu.return
  }

  // The trip count depends on the thread.
  // RUN: not --crash %t.32 trip_count 1 128 1 2>&1 | FileCheck %s --check-prefix=TRIP_COUNT
  // RUN: not --crash %t.64 trip_count 1 128 1 2>&1 | FileCheck %s --check-prefix=TRIP_COUNT
  // TRIP_COUNT: k.c:1:5: error: divergent barrier: thread (0,0,0) of block (0,0,0) waits here
  // TRIP_COUNT: k.c:1:5: note: thread (8,0,0) of block (0,0,0) has ended
  gpu.func @trip_count(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %t = gpu.thread_id x
    %end = arith.constant 136 : index
    %step = arith.constant 128 : index
    scf.for %i = %t to %end step %step {
      gpu.barrier loc("k.c":1:5)
    }
    gpu.return
  }

  // Part of a warp skips a shuffle.
  // RUN: not --crash %t.32 part_of_warp 1 128 1 2>&1 | FileCheck %s --check-prefix=PART_OF_WARP
  // RUN: not --crash %t.64 part_of_warp 1 128 1 2>&1 | FileCheck %s --check-prefix=PART_OF_WARP
  // PART_OF_WARP: k.c:1:5: error: divergent shuffle: thread (0,0,0) of block (0,0,0) waits here
  // PART_OF_WARP: k.c:2:5: note: thread (16,0,0) of block (0,0,0) waits at this barrier instead
  gpu.func @part_of_warp(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c16 = arith.constant 16 : index
    %one = arith.constant 1 : i32
    %width = arith.constant WARP : i32
    %t = gpu.thread_id x
    %chosen = arith.cmpi ult, %t, %c16 : index
    scf.if %chosen {
      %y, %valid = gpu.shuffle xor %one, %one, %width : i32 loc("k.c":1:5)
    }
    gpu.barrier loc("k.c":2:5)
    gpu.return
  }

  // The first 32 threads are a whole warp on some chips only.
  // RUN: %t.32 first_32 1 128 1 > /dev/null
  // RUN: not --crash %t.64 first_32 1 128 1 2>&1 | FileCheck %s --check-prefix=FIRST_32
  // FIRST_32: k.c:1:5: error: divergent shuffle
  // FIRST_32: note: thread (32,0,0) of block (0,0,0) has ended
  gpu.func @first_32(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c32 = arith.constant 32 : index
    %one = arith.constant 1 : i32
    %width = arith.constant WARP : i32
    %t = gpu.thread_id x
    %chosen = arith.cmpi ult, %t, %c32 : index
    scf.if %chosen {
      %y, %valid = gpu.shuffle xor %one, %one, %width : i32 loc("k.c":1:5)
    }
    gpu.return
  }

  // A width that takes the warp size for granted.
  // RUN: %t.32 narrow 1 128 1 > /dev/null
  // RUN: not --crash %t.64 narrow 1 128 1 2>&1 | FileCheck %s --check-prefix=NARROW
  // NARROW: k.c:1:5: error: invalid shuffle: thread (32,0,0) of block (0,0,0) is lane 32 of 64, in a shuffle of width 32
  gpu.func @narrow(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %one = arith.constant 1 : i32
    %lanes = arith.constant 32 : i32
    %y, %valid = gpu.shuffle xor %one, %one, %lanes : i32 loc("k.c":1:5)
    gpu.return
  }
}
