// Kernel IR for window.c, which window.py completes.
module attributes {gpu.container_module} {
  func.func @window(%first: i32 {gpuopt.argument = #gpuopt.argument<value = "first">},
                    %n: i32 {gpuopt.argument = #gpuopt.argument<value = "n">},
                    %step: i32 {gpuopt.argument = #gpuopt.argument<value = "step">},
                    %a: memref<?xi8> {gpuopt.argument = #gpuopt.argument<value = "a", element_bytes = 4>},
                    %b: memref<?xi8> {gpuopt.argument = #gpuopt.argument<value = "b", element_bytes = 4>})
      attributes {gpuopt.interface = #gpuopt.interface<result = "void", source = "SOURCE", parameters = [
        #gpuopt.parameter<name = "first", declaration = "int first">,
        #gpuopt.parameter<name = "n", declaration = "int n">,
        #gpuopt.parameter<name = "step", declaration = "int step">,
        #gpuopt.parameter<name = "a", declaration = "const int *a">,
        #gpuopt.parameter<name = "b", declaration = "int *b">]>} {
    %true = arith.constant true
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %lo = arith.index_cast %first : i32 to index
    %hi = arith.index_cast %n : i32 to index
    %stride = arith.index_cast %step : i32 to index
    %forward = arith.cmpi sgt, %stride, %c0 : index
    gpuopt.require %forward, "step > 0"
    %count = arith.subi %hi, %lo : index
    %any = arith.cmpi sgt, %count, %c0 : index
    scf.if %any {
      %a_begin = arith.muli %lo, %c4 : index
      %a_end = arith.muli %hi, %c4 : index
      gpuopt.range certain read %a[%a_begin to %a_end] dense %true : memref<?xi8>
      %a_last = arith.subi %a_end, %c4 : index
      %b_begin = arith.muli %a_begin, %stride : index
      %b_last = arith.muli %a_last, %stride : index
      %b_end = arith.addi %b_last, %c4 : index
      %dense = arith.cmpi eq, %stride, %c1 : index
      gpuopt.range certain write %b[%b_begin to %b_end] dense %dense : memref<?xi8>
      gpu.launch_func @kernels::@window_0 blocks in (%count, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%first : i32, %a : memref<?xi8>, %step : i32, %b : memref<?xi8>)
    }
    return
  }
  gpu.module @kernels attributes {gpuopt.target = #gpuopt.target<TARGET, max_threads = 1024, max_shared_bytes = 65536>} {
    gpu.func @window_0(%first: i32, %a: memref<?xi8>, %step: i32, %b: memref<?xi8>) kernel
        attributes {known_block_size = array<i32: 1, 1, 1>, gpuopt.kernel = "window_gpu"} {
      %c4 = arith.constant 4 : index
      %one = arith.constant 1 : i32
      %block = gpu.block_id x
      %lo = arith.index_cast %first : i32 to index
      %stride = arith.index_cast %step : i32 to index
      %i = arith.addi %lo, %block : index
      %from = arith.muli %i, %c4 : index
      %to = arith.muli %from, %stride : index
      %value = gpuopt.read %a[%from] align 4 : memref<?xi8>, i32
      %sum = arith.addi %value, %one : i32
      gpuopt.write %sum, %b[%to] align 4 : memref<?xi8>, i32
      gpu.return
    }
  }
}
