// RUN: gpuopt-opt %s | gpuopt-opt | FileCheck %s

// CHECK-LABEL: func.func @nest
func.func @nest(%n: index, %bytes: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  // CHECK: gpuopt.array "x" %{{.*}}[%{{.*}}] sizes(%{{.*}}) strides(%{{.*}}) in constant {bounded}
  %x = gpuopt.array "x" %bytes[%c0] sizes(%n) strides(%c4) in constant {bounded} : memref<?xi8> -> memref<?xf32>
  // CHECK: gpuopt.temporary "acc" sizes() : memref<?xf32>
  %acc = gpuopt.temporary "acc" sizes() : memref<?xf32>
  // CHECK: gpuopt.nest ["n"] (%{{.*}}) context "[n] -> { : }"
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // CHECK: #gpuopt.mapping<kernel = "k", dim = tx, origin = {{[^>]*}}>
    // CHECK-SAME: #gpuopt.stage<array = "x", memory = shared, padding = -16, origin = {{[^>]*}}>
    gpuopt.loop "i" attributes {
        mapping = #gpuopt.mapping<kernel = "k", dim = tx, origin = loc("r.lua":3:0)>,
        stages = [#gpuopt.stage<array = "x", memory = shared, padding = -16, origin = loc(unknown)>]} {
      // CHECK: gpuopt.statement [0] domain "[n] -> { [i] : 0 <= i < n }" order
      // CHECK-SAME: combining = tree
      gpuopt.statement [0] domain "[n] -> { [i] : 0 <= i < n }" order "{ [i] -> [0, i, 0] }"
          schedule "{ [i] -> [(i)] }" attributes {permits = [
            #gpuopt.permit<id = 0, loops = "{ [i] -> [(i)] }", combining = tree, origin = loc(unknown)>]} {
      ^bb0(%i: index):
        // CHECK: gpuopt.load %{{.*}} "{ [i] -> [0] }" indirect [0](%{{.*}}) update add {conditional}
        %0 = gpuopt.load %x "{ [i] -> [0] }" indirect [0](%i) update add {conditional} : memref<?xf32>
        // CHECK: gpuopt.store %{{.*}}, %{{.*}} "{ [i] -> [(i)] }" : memref<?xf32>
        gpuopt.store %0, %acc "{ [i] -> [(i)] }" : memref<?xf32>
      }
    }
  }
  return
}
