// RUN: gpuopt-opt %s | gpuopt-opt | FileCheck %s
// RUN: gpuopt-opt %s --mlir-print-op-generic | gpuopt-opt | FileCheck %s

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

// CHECK-LABEL: func.func @bound
func.func @bound(%n: index, %lengths: memref<?xindex>, %counts: memref<?xindex>) {
  // CHECK: gpuopt.nest ["n"] (%{{.*}}) context "[n] -> { : n > 0 }" attributes {illegal_since = {{.*}}} {
  gpuopt.nest ["n"] (%n) context "[n] -> { : n > 0 }" attributes {illegal_since = loc("r.lua":2:0)} {
    // CHECK-NEXT: gpuopt.bound "length" domain "[n] -> { [i] : 0 <= i < n }" {
    gpuopt.bound "length" domain "[n] -> { [i] : 0 <= i < n }" {
    ^bb0(%i: index):
      // CHECK: %[[LENGTH:.*]] = gpuopt.load %{{.*}} "{ [i] -> [(i)] }" : memref<?xindex>
      %length = gpuopt.load %lengths "{ [i] -> [(i)] }" : memref<?xindex>
      // CHECK-NEXT: gpuopt.yield %[[LENGTH]]
      gpuopt.yield %length
    }
    // CHECK: gpuopt.loop "i" attributes {pipeline = 2 : i64, unroll = 4 : i64} {
    gpuopt.loop "i" attributes {pipeline = 2 : i64, unroll = 4 : i64} {
      // CHECK-NEXT: gpuopt.loop "j" attributes {extent = 8 : i64, vectorize} {
      gpuopt.loop "j" attributes {extent = 8 : i64, vectorize} {
        // CHECK-NEXT: gpuopt.statement [0, 1] domain "[n, length] -> {{.*}} attributes {text = ["counts[0] += j;"]} {
        gpuopt.statement [0, 1] domain "[n, length] -> { [i, j] : 0 <= i < n and 0 <= j < length }"
            schedule "{ [i, j] -> [(i), (j)] }" attributes {text = ["counts[0] += j;"]} {
        ^bb0(%i: index, %j: index):
          // CHECK: gpuopt.store %{{.*}}, %{{.*}} "{ [i, j] -> [0] }" update add {atomic} : memref<?xindex>
          gpuopt.store %j, %counts "{ [i, j] -> [0] }" update add {atomic} : memref<?xindex>
        }
      }
    }
  }
  return
}

// CHECK-LABEL: func.func @planned
func.func @planned() {
  gpuopt.nest [] () context "{ : }" {
    // CHECK: gpuopt.kernel "k" {
    gpuopt.kernel "k" {
      // CHECK-NEXT: gpuopt.buffer "x" in shared : memref<8x9xf32>
      %x = gpuopt.buffer "x" in shared : memref<8x9xf32>
      // CHECK-NEXT: gpuopt.buffer "y" in registers : memref<f64>
      %y = gpuopt.buffer "y" in registers : memref<f64>
      gpuopt.loop "i" {
        // CHECK: gpuopt.barrier
        gpuopt.barrier
      }
    }
  }
  return
}

// CHECK-LABEL: func @seek
func.func @seek(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    gpuopt.bound "place" domain "[n] -> { [e] : 0 <= e < n }" {
    ^bb0(%e: index):
      // CHECK: %[[ROW:.*]], %[[OFFSET:.*]] = gpuopt.seek %{{.*}} from %{{.*}} (%{{.*}}) {
      %row, %offset = gpuopt.seek %e from %n (%n) {
      ^bb0(%r: index):
        gpuopt.yield %r
      }
      // CHECK: gpuopt.yield %[[ROW]], %[[OFFSET]]
      gpuopt.yield %row, %offset
    }
    gpuopt.bound "end" domain "[n] -> { [e] : 0 <= e < n }" {
    ^bb0(%e: index):
      // CHECK: %{{.*}}:2 = gpuopt.bound_values "place" (%{{.*}}) : index, index
      %place:2 = gpuopt.bound_values "place" (%e) : index, index
      gpuopt.yield %place#1
    }
  }
  return
}
