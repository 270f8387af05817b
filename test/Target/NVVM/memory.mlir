// RUN: %lower=sm_90 %s -o %t.mlir
// RUN: gpuopt-translate --to-ptx %t.mlir | FileCheck %s --implicit-check-not=.local --implicit-check-not=.loc
// RUN: FileCheck %s --check-prefix=IR < %t.mlir
// RUN: %if cuda %{ gpuopt-translate --to-cubin %t.mlir | llvm-readelf -h - | FileCheck %s --check-prefix=CUBIN %}
// CUBIN: Machine: NVIDIA CUDA

!bytes = memref<?xi8>
!small = memref<49152xi8, #gpu.address_space<workgroup>>
!odd = memref<20xi8, #gpu.address_space<workgroup>>

gpu.module @kernels {
  // CHECK-DAG: .const .align 16 .b8 weights[16]
  // CHECK-DAG: .global .align 16 .b8 table[16]
  // CHECK-DAG: .extern .shared .align 16 .b8 large__shared[];
  memref.global "private" constant @weights : memref<4xf32, 4> = dense<[1.0, 2.0, 4.0, 8.0]>
  memref.global "private" constant @table : memref<4xf32> = dense<[1.0, 3.0, 9.0, 27.0]>

  // Only memory that nothing writes may go through the read-only cache.
  // CHECK-LABEL: .entry widths(
  // CHECK-NEXT:  .param .u64 .ptr .global
  // CHECK-NEXT:  .param .u64 .ptr .global
  // CHECK-NEXT:  .param .u64 .ptr .global
  // CHECK-NEXT:  .param .u64 widths_param_3
  // CHECK:       .reqntid 32, 4, 2
  // CHECK-DAG:   ld.global.nc.v4.b32
  // CHECK-DAG:   ld.global.v2.b32
  // CHECK-DAG:   st.global.v4.b32
  // CHECK-DAG:   st.global.v2.b32
  gpu.func @widths(%constant: !bytes {llvm.noalias, llvm.readonly}, %aliased: !bytes {llvm.readonly},
                   %out: !bytes, %at: index) kernel
      attributes {known_block_size = array<i32: 32, 4, 2>} {
    %c0 = arith.constant 0 : index
    %four = gpuopt.read %constant[%at] align 16 : !bytes, vector<4xf32>
    %two = gpuopt.read %aliased[%at] align 8 : !bytes, vector<2xi32>
    %squares = arith.mulf %four, %four : vector<4xf32>
    %products = arith.muli %two, %two : vector<2xi32>
    gpuopt.write %squares, %out[%at] align 16 : !bytes, vector<4xf32>
    gpuopt.write %products, %out[%c0] align 8 : !bytes, vector<2xi32>
    gpu.return
  }

  // The local array ends in registers, though it is declared in a loop.
  // CHECK-LABEL: .entry tables(
  // CHECK-DAG:   ld.const.b32
  // CHECK-DAG:   ld.global{{(.nc)?}}.b32
  gpu.func @tables(%out: !bytes, %n: index) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %t = gpu.thread_id x
    %weights = memref.get_global @weights : memref<4xf32, 4>
    %table = memref.get_global @table : memref<4xf32>
    scf.for %i = %c0 to %n step %c1 {
      %pair = memref.alloca() : memref<2xf32>
      %x = memref.load %weights[%i] : memref<4xf32, 4>
      %y = memref.load %table[%t] : memref<4xf32>
      memref.store %x, %pair[%c0] : memref<2xf32>
      memref.store %y, %pair[%c1] : memref<2xf32>
      %both = vector.load %pair[%c0] : memref<2xf32>, vector<2xf32>
      gpuopt.write %both, %out[%i] align 8 : !bytes, vector<2xf32>
    }
    gpu.return
  }

  // CHECK-LABEL: .entry fits(
  // CHECK:       .shared .align 16 .b8 fits__shared0[49152];
  // CHECK:       st.shared.v4.b32 [%r{{[0-9]+}}]
  // CHECK:       bar.sync 0;
  // IR:          llvm.func ptx_kernelcc @fits(
  // IR-NOT:      gpuopt.dynamic_shared_bytes
  gpu.func @fits(%out: !bytes, %at: index) workgroup(%s: !small) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    %x = gpuopt.read %out[%at] align 16 : !bytes, vector<4xi32>
    %y = arith.muli %x, %x : vector<4xi32>
    gpuopt.write %y, %s[%at] align 16 : !small, vector<4xi32>
    gpu.barrier
    %t = gpu.thread_id x
    %z = gpuopt.read %s[%t] align 1 : !small, i8
    gpuopt.write %z, %out[%t] align 1 : !bytes, i8
    gpu.return
  }

  // Past 48 KB, the launch supplies the buffers, each at a multiple of 16.
  // CHECK-LABEL: .entry large(
  // CHECK:       st.shared.b32 [large__shared], 7;
  // CHECK:       st.shared.b32 [large__shared+32], 7;
  // IR:          llvm.func ptx_kernelcc @large(
  // IR-SAME:     gpuopt.dynamic_shared_bytes = 49184
  gpu.func @large() workgroup(%first: !odd, %second: !small) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %seven = arith.constant 7 : i32
    gpuopt.write %seven, %first[%c0] align 4 : !odd, i32
    gpuopt.write %seven, %second[%c0] align 4 : !small, i32
    gpu.return
  }
}
