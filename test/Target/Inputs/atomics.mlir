// Every atomic operator on every type. Thread t contributes t + 1; the results lie 8 bytes apart.
gpu.module @kernels {
  gpu.func @atomics(%unused: memref<?xi8>, %out: memref<?xi8>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %t = gpu.thread_id x
    %c1 = arith.constant 1 : index
    %next = arith.addi %t, %c1 : index
    %i8 = arith.index_cast %next : index to i8
    %i16 = arith.index_cast %next : index to i16
    %i32 = arith.index_cast %next : index to i32
    %i64 = arith.index_cast %next : index to i64
    %f32 = arith.sitofp %i32 : i32 to f32
    %f64 = arith.sitofp %i32 : i32 to f64
    %at0 = arith.constant 0 : index
    gpuopt.atomic add %i8, %out[%at0] : memref<?xi8>, i8
    %at8 = arith.constant 8 : index
    gpuopt.atomic mul %i8, %out[%at8] : memref<?xi8>, i8
    %at16 = arith.constant 16 : index
    gpuopt.atomic min %i8, %out[%at16] : memref<?xi8>, i8
    %at24 = arith.constant 24 : index
    gpuopt.atomic max %i8, %out[%at24] : memref<?xi8>, i8
    %at32 = arith.constant 32 : index
    gpuopt.atomic umin %i8, %out[%at32] : memref<?xi8>, i8
    %at40 = arith.constant 40 : index
    gpuopt.atomic umax %i8, %out[%at40] : memref<?xi8>, i8
    %at48 = arith.constant 48 : index
    gpuopt.atomic bit_and %i8, %out[%at48] : memref<?xi8>, i8
    %at56 = arith.constant 56 : index
    gpuopt.atomic bit_or %i8, %out[%at56] : memref<?xi8>, i8
    %at64 = arith.constant 64 : index
    gpuopt.atomic bit_xor %i8, %out[%at64] : memref<?xi8>, i8
    %at72 = arith.constant 72 : index
    gpuopt.atomic add %i16, %out[%at72] : memref<?xi8>, i16
    %at80 = arith.constant 80 : index
    gpuopt.atomic mul %i16, %out[%at80] : memref<?xi8>, i16
    %at88 = arith.constant 88 : index
    gpuopt.atomic min %i16, %out[%at88] : memref<?xi8>, i16
    %at96 = arith.constant 96 : index
    gpuopt.atomic max %i16, %out[%at96] : memref<?xi8>, i16
    %at104 = arith.constant 104 : index
    gpuopt.atomic umin %i16, %out[%at104] : memref<?xi8>, i16
    %at112 = arith.constant 112 : index
    gpuopt.atomic umax %i16, %out[%at112] : memref<?xi8>, i16
    %at120 = arith.constant 120 : index
    gpuopt.atomic bit_and %i16, %out[%at120] : memref<?xi8>, i16
    %at128 = arith.constant 128 : index
    gpuopt.atomic bit_or %i16, %out[%at128] : memref<?xi8>, i16
    %at136 = arith.constant 136 : index
    gpuopt.atomic bit_xor %i16, %out[%at136] : memref<?xi8>, i16
    %at144 = arith.constant 144 : index
    gpuopt.atomic add %i32, %out[%at144] : memref<?xi8>, i32
    %at152 = arith.constant 152 : index
    gpuopt.atomic mul %i32, %out[%at152] : memref<?xi8>, i32
    %at160 = arith.constant 160 : index
    gpuopt.atomic min %i32, %out[%at160] : memref<?xi8>, i32
    %at168 = arith.constant 168 : index
    gpuopt.atomic max %i32, %out[%at168] : memref<?xi8>, i32
    %at176 = arith.constant 176 : index
    gpuopt.atomic umin %i32, %out[%at176] : memref<?xi8>, i32
    %at184 = arith.constant 184 : index
    gpuopt.atomic umax %i32, %out[%at184] : memref<?xi8>, i32
    %at192 = arith.constant 192 : index
    gpuopt.atomic bit_and %i32, %out[%at192] : memref<?xi8>, i32
    %at200 = arith.constant 200 : index
    gpuopt.atomic bit_or %i32, %out[%at200] : memref<?xi8>, i32
    %at208 = arith.constant 208 : index
    gpuopt.atomic bit_xor %i32, %out[%at208] : memref<?xi8>, i32
    %at216 = arith.constant 216 : index
    gpuopt.atomic add %i64, %out[%at216] : memref<?xi8>, i64
    %at224 = arith.constant 224 : index
    gpuopt.atomic mul %i64, %out[%at224] : memref<?xi8>, i64
    %at232 = arith.constant 232 : index
    gpuopt.atomic min %i64, %out[%at232] : memref<?xi8>, i64
    %at240 = arith.constant 240 : index
    gpuopt.atomic max %i64, %out[%at240] : memref<?xi8>, i64
    %at248 = arith.constant 248 : index
    gpuopt.atomic umin %i64, %out[%at248] : memref<?xi8>, i64
    %at256 = arith.constant 256 : index
    gpuopt.atomic umax %i64, %out[%at256] : memref<?xi8>, i64
    %at264 = arith.constant 264 : index
    gpuopt.atomic bit_and %i64, %out[%at264] : memref<?xi8>, i64
    %at272 = arith.constant 272 : index
    gpuopt.atomic bit_or %i64, %out[%at272] : memref<?xi8>, i64
    %at280 = arith.constant 280 : index
    gpuopt.atomic bit_xor %i64, %out[%at280] : memref<?xi8>, i64
    %at288 = arith.constant 288 : index
    gpuopt.atomic add %f32, %out[%at288] : memref<?xi8>, f32
    %at296 = arith.constant 296 : index
    gpuopt.atomic mul %f32, %out[%at296] : memref<?xi8>, f32
    %at304 = arith.constant 304 : index
    gpuopt.atomic min %f32, %out[%at304] : memref<?xi8>, f32
    %at312 = arith.constant 312 : index
    gpuopt.atomic max %f32, %out[%at312] : memref<?xi8>, f32
    %at320 = arith.constant 320 : index
    gpuopt.atomic add %f64, %out[%at320] : memref<?xi8>, f64
    %at328 = arith.constant 328 : index
    gpuopt.atomic mul %f64, %out[%at328] : memref<?xi8>, f64
    %at336 = arith.constant 336 : index
    gpuopt.atomic min %f64, %out[%at336] : memref<?xi8>, f64
    %at344 = arith.constant 344 : index
    gpuopt.atomic max %f64, %out[%at344] : memref<?xi8>, f64
    gpu.return
  }
}
