// RUN: gpuopt-opt %s | gpuopt-opt | FileCheck %s
// RUN: gpuopt-opt %s --mlir-print-op-generic | gpuopt-opt | FileCheck %s

// CHECK-LABEL: func.func @prologue(
// CHECK-SAME: %[[P:[^:]*]]: memref<?xi8> {gpuopt.argument = #gpuopt.argument<value = "p", element_bytes = 8, is_result = true>
// CHECK-SAME: #gpuopt.size<elements = "row[n]", origin = {{[^>]*}}>}
// CHECK-SAME: %[[N:[^:]*]]: index, %[[OK:[^:]*]]: i1)
// CHECK-SAME: #c.signature<(<"n", !c.scalar<"long">>) source "f.c" flags["-DN=1"] cxx_linkage = true>
func.func @prologue(
    %p: memref<?xi8> {gpuopt.argument = #gpuopt.argument<value = "p", element_bytes = 8, is_result = true>,
                      gpuopt.size = #gpuopt.size<elements = "row[n]", origin = loc(unknown)>},
    %n: index, %ok: i1) attributes {gpuopt.interface = #gpuopt.interface<
      result = "void", parameters = [#gpuopt.parameter<name = "n", declaration = "long n">],
      prelude = "struct s;", source = "f.c", flags = ["-DN=1"], cxx_linkage = true>} {
  // CHECK-NEXT: gpuopt.array "p.x" %[[P]][%[[N]]] sizes(%[[N]], %[[N]]) strides(%[[N]], %[[N]]) in texture {field = 1 : i64} : memref<?xi8> -> memref<?x?xf32>
  %x = gpuopt.array "p.x" %p[%n] sizes(%n, %n) strides(%n, %n) in texture {field = 1 : i64} : memref<?xi8> -> memref<?x?xf32>
  // CHECK-NEXT: gpuopt.array "total" %[[P]][%[[N]]] sizes() strides() : memref<?xi8> -> memref<f64>
  %total = gpuopt.array "total" %p[%n] sizes() strides() : memref<?xi8> -> memref<f64>
  // CHECK-NEXT: gpuopt.temporary "row" sizes(%[[N]]) : memref<?x?xi32>
  %row = gpuopt.temporary "row" sizes(%n) : memref<?x?xi32>
  // CHECK-NEXT: gpuopt.scratch %[[N]] : memref<?xi8>
  %scratch = gpuopt.scratch %n : memref<?xi8>
  // CHECK-NEXT: gpuopt.source "y[i] = \22a\22[0];"
  gpuopt.source "y[i] = \"a\"[0];"
  // CHECK-NEXT: gpuopt.require %[[OK]], "n <= lda"
  gpuopt.require %ok, "n <= lda"
  // CHECK-NEXT: gpuopt.range certain write %[[P]][%[[N]] to %[[N]]] dense %[[OK]] : memref<?xi8>
  gpuopt.range certain write %p[%n to %n] dense %ok : memref<?xi8>
  // CHECK-NEXT: gpuopt.range unknown read
  gpuopt.range unknown read %p[%n to %n] dense %ok : memref<?xi8>
  return
}
