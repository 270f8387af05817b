// The race detector, on kernels that are broken on purpose.
//
// RUN: %lower=sim %s | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator %inputs/launch.c %t.o -o %t.32
// RUN: %lower=sim64 %s | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator %inputs/launch.c %t.o -o %t.64

!bytes = memref<?xi8>
!tile = memref<512xi8, #gpu.address_space<workgroup>>

gpu.module @kernels {
  // Equal values race too.
  // RUN: not --crash %t.32 same_value 1 128 1 2>&1 | FileCheck %s --check-prefix=SAME_VALUE
  // RUN: not --crash %t.64 same_value 1 128 1 2>&1 | FileCheck %s --check-prefix=SAME_VALUE
  // SAME_VALUE: k.c:1:5: error: race within a block: thread (1,0,0) of block (0,0,0) writes 4 bytes at offset 0 of out
  // SAME_VALUE: k.c:1:5: note: thread (0,0,0) of block (0,0,0) writes the same memory, with no barrier
  // SAME_VALUE: gpuopt: the simulator stopped kernel same_value, grid=1,1,1 block=128,1,1
  gpu.func @same_value(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    gpuopt.write %one, %out[%c0] align 4 : !bytes, i32 loc("k.c":1:5)
    gpu.return
  }

  // The reader happens to run first, which must not hide the race.
  // RUN: not --crash %t.32 no_barrier 1 128 1 2>&1 | FileCheck %s --check-prefix=NO_BARRIER
  // RUN: not --crash %t.64 no_barrier 1 128 1 2>&1 | FileCheck %s --check-prefix=NO_BARRIER
  // NO_BARRIER: k.c:1:5: error: race within a block: thread (1,0,0) of block (0,0,0) writes 4 bytes at offset 4 of shared buffer tile
  // NO_BARRIER: k.c:2:5: note: thread (0,0,0) of block (0,0,0) reads
  gpu.func @no_barrier(%in: !bytes, %out: !bytes) workgroup(%s: !tile {gpuopt.name = "tile"})
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c4 = arith.constant 4 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %mine = arith.muli %t, %c4 : index
    %other = arith.xori %mine, %c4 : index
    gpuopt.write %one, %s[%mine] align 4 : !tile, i32 loc("k.c":1:5)
    %x = gpuopt.read %s[%other] align 4 : !tile, i32 loc("k.c":2:5)
    gpu.return
  }

  // The barrier on a loop's back edge is missing.
  // RUN: not --crash %t.32 back_edge 1 128 1 2>&1 | FileCheck %s --check-prefix=BACK_EDGE
  // RUN: not --crash %t.64 back_edge 1 128 1 2>&1 | FileCheck %s --check-prefix=BACK_EDGE
  // BACK_EDGE: k.c:2:5: error: race within a block: thread (1,0,0) of block (0,0,0) reads
  // BACK_EDGE: k.c:1:5: note: thread (0,0,0) of block (0,0,0) writes
  gpu.func @back_edge(%in: !bytes, %out: !bytes) workgroup(%s: !tile {gpuopt.name = "tile"})
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %mine = arith.muli %t, %c4 : index
    %other = arith.xori %mine, %c4 : index
    scf.for %i = %c0 to %c2 step %c1 {
      gpuopt.write %one, %s[%mine] align 4 : !tile, i32 loc("k.c":1:5)
      gpu.barrier
      %x = gpuopt.read %s[%other] align 4 : !tile, i32 loc("k.c":2:5)
    }
    gpu.return
  }

  // A shuffle orders nothing in memory. The writer was a reader too, and the first of them.
  // RUN: not --crash %t.32 shuffle_between 1 32 1 2>&1 | FileCheck %s --check-prefix=SHUFFLE_BETWEEN
  // RUN: not --crash %t.64 shuffle_between 1 32 1 2>&1 | FileCheck %s --check-prefix=SHUFFLE_BETWEEN
  // SHUFFLE_BETWEEN: k.c:2:5: error: race within a block: thread (0,0,0) of block (0,0,0) writes
  // SHUFFLE_BETWEEN: k.c:1:5: note: thread (31,0,0) of block (0,0,0) reads
  gpu.func @shuffle_between(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %c32_i32 = arith.constant 32 : i32
    %x = gpuopt.read %out[%c0] align 4 : !bytes, i32 loc("k.c":1:5)
    %y, %valid = gpu.shuffle xor %x, %one, %c32_i32 : i32
    %chosen = arith.cmpi eq, %t, %c0 : index
    scf.if %chosen {
      gpuopt.write %y, %out[%c0] align 4 : !bytes, i32 loc("k.c":2:5)
    }
    gpu.return
  }

  // Barriers do not order blocks.
  // RUN: not --crash %t.32 two_blocks 2 128 1 unknown 2>&1 | FileCheck %s --check-prefix=TWO_BLOCKS
  // RUN: not --crash %t.64 two_blocks 2 128 1 unknown 2>&1 | FileCheck %s --check-prefix=TWO_BLOCKS
  // RUN: %t.32 two_blocks 1 128 1 > /dev/null
  // TWO_BLOCKS: k.c:1:5: error: race between blocks: thread (0,0,0) of block (1,0,0) writes
  // TWO_BLOCKS: k.c:1:5: note: thread (0,0,0) of block (0,0,0) writes the same memory{{$}}
  gpu.func @two_blocks(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c4 = arith.constant 4 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %mine = arith.muli %t, %c4 : index
    gpu.barrier
    gpuopt.write %one, %out[%mine] align 4 : !bytes, i32 loc("k.c":1:5)
    gpu.barrier
    gpu.return
  }

  // An earlier block's read is remembered through later reads.
  // RUN: not --crash %t.32 early_reader 3 128 1 2>&1 | FileCheck %s --check-prefix=EARLY_READER
  // RUN: not --crash %t.64 early_reader 3 128 1 2>&1 | FileCheck %s --check-prefix=EARLY_READER
  // RUN: %t.32 early_reader 2 128 1 > /dev/null
  // EARLY_READER: k.c:2:5: error: race between blocks: thread (0,0,0) of block (2,0,0) writes
  // EARLY_READER: k.c:1:5: note: thread (0,0,0) of block (0,0,0) reads
  gpu.func @early_reader(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %b = gpu.block_id x
    %mine = arith.muli %t, %c4 : index
    %x = gpuopt.read %out[%mine] align 4 : !bytes, i32 loc("k.c":1:5)
    gpu.barrier
    %chosen = arith.cmpi eq, %b, %c2 : index
    scf.if %chosen {
      gpuopt.write %x, %out[%mine] align 4 : !bytes, i32 loc("k.c":2:5)
    }
    gpu.return
  }

  // Atomics race with plain accesses, and not with one another.
  // RUN: not --crash %t.32 atomic_and_read 3 128 1 2>&1 | FileCheck %s --check-prefix=ATOMIC_AND_READ
  // RUN: not --crash %t.64 atomic_and_read 3 128 1 2>&1 | FileCheck %s --check-prefix=ATOMIC_AND_READ
  // RUN: %t.32 atomic_and_read 2 128 1 > /dev/null
  // ATOMIC_AND_READ: k.c:2:5: error: race between blocks: thread (0,0,0) of block (2,0,0) reads
  // ATOMIC_AND_READ: k.c:1:5: note: thread (0,0,0) of block (0,0,0) atomically updates
  gpu.func @atomic_and_read(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %one = arith.constant 1 : i32
    %b = gpu.block_id x
    %chosen = arith.cmpi eq, %b, %c2 : index
    scf.if %chosen {
      %x = gpuopt.read %out[%c0] align 4 : !bytes, i32 loc("k.c":2:5)
    } else {
      gpuopt.atomic add %one, %out[%c0] : !bytes, i32 loc("k.c":1:5)
    }
    gpu.return
  }

  // One thread sets the sum that all add to, with no barrier.
  // RUN: not --crash %t.32 cleared_sum 1 128 1 2>&1 | FileCheck %s --check-prefix=CLEARED_SUM
  // RUN: not --crash %t.64 cleared_sum 1 128 1 2>&1 | FileCheck %s --check-prefix=CLEARED_SUM
  // CLEARED_SUM: k.c:1:5: error: race within a block: thread (1,0,0) of block (0,0,0) atomically updates
  // CLEARED_SUM: k.c:2:5: note: thread (0,0,0) of block (0,0,0) writes
  gpu.func @cleared_sum(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %chosen = arith.cmpi eq, %t, %c0 : index
    scf.if %chosen {
      gpuopt.write %one, %out[%c0] align 4 : !bytes, i32 loc("k.c":2:5)
    }
    gpuopt.atomic add %one, %out[%c0] : !bytes, i32 loc("k.c":1:5)
    gpu.return
  }

  // Two arguments are the same memory.
  // RUN: not --crash %t.32 overlap 1 128 1 overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
  // RUN: not --crash %t.64 overlap 1 128 1 overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
  // RUN: %t.32 overlap 1 128 1 > /dev/null
  // OVERLAP: k.c:1:5: error: race within a block: thread (1,0,0) of block (0,0,0) reads 4 bytes at offset 4 of in
  // OVERLAP: k.c:2:5: note: thread (0,0,0) of block (0,0,0) writes
  gpu.func @overlap(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %mine = arith.muli %t, %c4 : index
    %x = gpuopt.read %in[%mine] align 4 : !bytes, i32 loc("k.c":1:5)
    gpuopt.write %x, %out[%mine] align 4 : !bytes, i32 loc("k.c":2:5)
    gpu.return
  }

  // Neighbouring bytes do not race, but a wide access covers several.
  // RUN: not --crash %t.32 wide 2 128 1 2>&1 | FileCheck %s --check-prefix=WIDE
  // RUN: not --crash %t.64 wide 2 128 1 2>&1 | FileCheck %s --check-prefix=WIDE
  // RUN: %t.32 wide 1 128 1 > /dev/null
  // WIDE: k.c:1:5: error: race between blocks: thread (0,0,0) of block (1,0,0) reads 16 bytes
  // WIDE: k.c:2:5: note: thread (8,0,0) of block (0,0,0) writes
  gpu.func @wide(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %t = gpu.thread_id x
    %b = gpu.block_id x
    %byte = arith.constant 1 : i8
    %chosen = arith.cmpi eq, %b, %c1 : index
    scf.if %chosen {
      %x = gpuopt.read %out[%c0] align 16 : !bytes, vector<4xi32> loc("k.c":1:5)
    } else {
      %late = arith.cmpi uge, %t, %c8 : index
      scf.if %late {
        gpuopt.write %byte, %out[%t] align 1 : !bytes, i8 loc("k.c":2:5)
      }
    }
    gpu.return
  }
}
