// The detectors of bad accesses, on kernels that are broken on purpose.
//
// RUN: %lower=sim %s | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator %inputs/launch.c %t.o -o %t.32
// RUN: %lower=sim64 %s | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator %inputs/launch.c %t.o -o %t.64

!bytes = memref<?xi8>
!tile = memref<512xi8, #gpu.address_space<workgroup>>

gpu.module @kernels {
  memref.global "private" constant @pair : memref<2xi32> = dense<[1, 2]>

  // Bounds that the caller does not know are not checked.
  // RUN: not --crash %t.32 past_end 1 257 1 2>&1 | FileCheck %s --check-prefix=PAST_END
  // RUN: not --crash %t.64 past_end 1 257 1 2>&1 | FileCheck %s --check-prefix=PAST_END
  // RUN: %t.32 past_end 1 257 1 unknown > /dev/null
  // PAST_END: k.c:1:5: error: out-of-bounds access: thread (256,0,0) of block (0,0,0) reads 4 bytes at offset 1024 of in, whose valid offsets are [0, 1024)
  gpu.func @past_end(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 257, 1, 1>} {
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %mine = arith.muli %t, %c4 : index
    %x = gpuopt.read %in[%mine] align 4 : !bytes, i32 loc("k.c":1:5)
    gpu.return
  }

  // Before the start.
  // RUN: not --crash %t.32 before_start 1 128 1 2>&1 | FileCheck %s --check-prefix=BEFORE_START
  // RUN: not --crash %t.64 before_start 1 128 1 2>&1 | FileCheck %s --check-prefix=BEFORE_START
  // BEFORE_START: k.c:1:5: error: out-of-bounds access: thread (0,0,0) of block (0,0,0) writes 4 bytes at offset -4 of out
  gpu.func @before_start(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c4 = arith.constant 4 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %mine = arith.muli %t, %c4 : index
    %at = arith.subi %mine, %c4 : index
    gpuopt.write %one, %out[%at] align 4 : !bytes, i32 loc("k.c":1:5)
    gpu.return
  }

  // A vector that starts inside a shared buffer and ends outside.
  // RUN: not --crash %t.32 straddle 1 128 1 2>&1 | FileCheck %s --check-prefix=STRADDLE
  // RUN: not --crash %t.64 straddle 1 128 1 2>&1 | FileCheck %s --check-prefix=STRADDLE
  // STRADDLE: k.c:1:5: error: out-of-bounds access: thread (0,0,0) of block (0,0,0) reads 8 bytes at offset 508 of shared buffer tile
  gpu.func @straddle(%in: !bytes, %out: !bytes) workgroup(%s: !tile {gpuopt.name = "tile"})
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %at = arith.constant 508 : index
    %x = gpuopt.read %s[%at] align 4 : !tile, vector<2xi32> loc("k.c":1:5)
    gpu.return
  }

  // A subscript outside its row, though inside the array.
  // RUN: not --crash %t.32 local 1 128 1 2>&1 | FileCheck %s --check-prefix=LOCAL
  // RUN: not --crash %t.64 local 1 128 1 2>&1 | FileCheck %s --check-prefix=LOCAL
  // LOCAL: k.c:1:5: error: out-of-bounds access: thread (4,0,0) of block (0,0,0) uses subscript 4 of a local array or table of size 4
  gpu.func @local(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %array = memref.alloca() : memref<64x4xi32>
    memref.store %one, %array[%c0, %t] : memref<64x4xi32> loc("k.c":1:5)
    gpu.return
  }

  // A table.
  // RUN: not --crash %t.32 table 1 128 1 2>&1 | FileCheck %s --check-prefix=TABLE
  // RUN: not --crash %t.64 table 1 128 1 2>&1 | FileCheck %s --check-prefix=TABLE
  // TABLE: k.c:1:5: error: out-of-bounds access: thread (2,0,0) of block (0,0,0) uses subscript -1 of a local array or table of size 2
  gpu.func @table(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c1 = arith.constant 1 : index
    %t = gpu.thread_id x
    %table = memref.get_global @pair : memref<2xi32>
    %i = arith.subi %c1, %t : index
    %x = memref.load %table[%i] : memref<2xi32> loc("k.c":1:5)
    gpu.return
  }

  // The pointer's alignment counts, not only the offset's.
  // RUN: not --crash %t.32 unaligned 1 128 1 unaligned 2>&1 | FileCheck %s --check-prefix=UNALIGNED
  // RUN: not --crash %t.64 unaligned 1 128 1 unaligned 2>&1 | FileCheck %s --check-prefix=UNALIGNED
  // RUN: %t.32 unaligned 1 128 1 > /dev/null
  // UNALIGNED: k.c:1:5: error: misaligned access: thread (0,0,0) of block (0,0,0) reads 16 bytes at offset 16 of in, which is not aligned to 16 bytes
  gpu.func @unaligned(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c16 = arith.constant 16 : index
    %x = gpuopt.read %in[%c16] align 16 : !bytes, vector<4xi32> loc("k.c":1:5)
    gpu.return
  }

  // What an earlier block left in shared memory does not count as written.
  // RUN: not --crash %t.32 unwritten 2 128 1 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
  // RUN: not --crash %t.64 unwritten 2 128 1 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
  // RUN: %t.32 unwritten 1 128 1 > /dev/null
  // UNWRITTEN: k.c:2:5: error: uninitialized shared memory: thread (0,0,0) of block (1,0,0) reads 4 bytes at offset 0 of shared buffer tile, which no thread
  gpu.func @unwritten(%in: !bytes, %out: !bytes) workgroup(%s: !tile {gpuopt.name = "tile"})
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %b = gpu.block_id x
    %mine = arith.muli %t, %c4 : index
    %chosen = arith.cmpi eq, %b, %c0 : index
    scf.if %chosen {
      gpuopt.write %one, %s[%mine] align 4 : !tile, i32 loc("k.c":1:5)
    }
    gpu.barrier
    %x = gpuopt.read %s[%mine] align 4 : !tile, i32 loc("k.c":2:5)
    gpu.return
  }

  // A local array starts as poison.
  // RUN: %t.32 poison 1 1 1 | FileCheck %s --match-full-lines --check-prefix=POISON
  // POISON: 0: -1
  gpu.func @poison(%in: !bytes, %out: !bytes)
      kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %array = memref.alloca() : memref<4xi32>
    %x = memref.load %array[%c2] : memref<4xi32>
    gpuopt.write %x, %out[%c0] align 4 : !bytes, i32
    gpu.return
  }
}
