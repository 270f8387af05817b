// for i: y[i] = 0; for j: y[i] += x[j]
func.func @rows(%n: index, %in: memref<?xi8> {gpuopt.argument = #gpuopt.argument<value = "x", element_bytes = 4>}, %out: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %x = gpuopt.array "x" %in[%c0] sizes(%n) strides(%c4) : memref<?xi8> -> memref<?xf32>
  %y = gpuopt.array "y" %out[%c0] sizes(%n) strides(%c4) : memref<?xi8> -> memref<?xf32>
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    gpuopt.loop "i" {
      gpuopt.statement [0] domain "[n] -> { [i] : 3 <= i < n }" order "{ [i] -> [0, i, 0] }" schedule "{ [i] -> [(i)] }" {
      ^bb0(%i: index):
        gpuopt.store %zero, %y "{ [i] -> [(i)] }" : memref<?xf32>
      }
      gpuopt.loop "j" {
        gpuopt.statement [1] domain "[n] -> { [i, j] : 3 <= i < n and 0 <= j < 12 }" order "{ [i, j] -> [0, i, 1, j] }" schedule "{ [i, j] -> [(i), (j)] }" {
        ^bb0(%i: index, %j: index):
          %old = gpuopt.load %y "{ [i, j] -> [(i)] }" update add : memref<?xf32>
          %term = gpuopt.load %x "{ [i, j] -> [(j)] }" : memref<?xf32>
          %new = arith.addf %old, %term : f32
          gpuopt.store %new, %y "{ [i, j] -> [(i)] }" update add : memref<?xf32>
        }
      }
    }
  }
  return
}

// for i: for j: a[i][j] = a[i - 1][j + 1]
func.func @drift(%bytes: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c9 = arith.constant 9 : index
  %c36 = arith.constant 36 : index
  %a = gpuopt.array "a" %bytes[%c0] sizes(%c9, %c9) strides(%c36, %c4) : memref<?xi8> -> memref<?x?xf32>
  gpuopt.nest [] () context "{ : }" {
    gpuopt.loop "i" {
      gpuopt.loop "j" {
        gpuopt.statement [0] domain "{ [i, j] : 0 < i < 9 and 0 <= j < 8 }" order "{ [i, j] -> [0, i, 0, j] }" schedule "{ [i, j] -> [(i), (j)] }" {
        ^bb0(%i: index, %j: index):
          %value = gpuopt.load %a "{ [i, j] -> [(i - 1), (j + 1)] }" : memref<?x?xf32>
          gpuopt.store %value, %a "{ [i, j] -> [(i), (j)] }" : memref<?x?xf32>
        }
      }
    }
  }
  return
}

// for t: { for i: a[i] = 0; for i: b[i] = a[i] }
func.func @siblings(%first: memref<?xi8>, %second: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %a = gpuopt.array "a" %first[%c0] sizes(%c4) strides(%c4) : memref<?xi8> -> memref<?xf32>
  %b = gpuopt.array "b" %second[%c0] sizes(%c4) strides(%c4) : memref<?xi8> -> memref<?xf32>
  gpuopt.nest [] () context "{ : }" {
    gpuopt.loop "t" {
      gpuopt.loop "i" {
        gpuopt.statement [0] domain "{ [t, i] : 0 <= t < 4 and 0 <= i < 32 }" order "{ [t, i] -> [0, t, 0, i] }" schedule "{ [t, i] -> [(t), (i)] }" {
        ^bb0(%t: index, %i: index):
          gpuopt.store %zero, %a "{ [t, i] -> [(32t + i)] }" : memref<?xf32>
        }
      }
      gpuopt.loop "i" {
        gpuopt.statement [1] domain "{ [t, i] : 0 <= t < 4 and 0 <= i < 32 }" order "{ [t, i] -> [0, t, 1, i] }" schedule "{ [t, i] -> [(t), (i)] }" {
        ^bb0(%t: index, %i: index):
          %value = gpuopt.load %a "{ [t, i] -> [(32t + i)] }" : memref<?xf32>
          gpuopt.store %value, %b "{ [t, i] -> [(32t + i)] }" : memref<?xf32>
        }
      }
    }
  }
  return
}
