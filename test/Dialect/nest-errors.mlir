// RUN: gpuopt-opt %s --split-input-file --verify-diagnostics

func.func @names(%n: index) {
  // expected-error @below {{needs one distinct name for each parameter}}
  gpuopt.nest ["n", "n"] (%n, %n) context "{ : }" {
    ^bb0:
  }
  return
}

// -----

func.func @context_syntax() {
  // expected-error @below {{cannot read its context as isl notation}}
  gpuopt.nest [] () context "n > 0" {
    ^bb0:
  }
  return
}

// -----

func.func @context_dimensions() {
  // expected-error @below {{needs a context without dimensions}}
  gpuopt.nest [] () context "{ [i] }" {
    ^bb0:
  }
  return
}

// -----

func.func @nest_child(%n: index) {
  // expected-error @below {{cannot hold 'gpuopt.barrier'}}
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    gpuopt.barrier
  }
  return
}

// -----

func.func @loop_parent() {
  // expected-error @below {{expects parent op to be one of}}
  gpuopt.loop "i" {
  ^bb0:
  }
  return
}

// -----

func.func @loop_child(%n: index, %x: f32) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{cannot hold 'arith.addf'}}
    gpuopt.loop "i" {
      %0 = arith.addf %x, %x : f32
    }
  }
  return
}

// -----

func.func @loop_unroll(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{cannot be unrolled a negative number of times}}
    gpuopt.loop "i" attributes {unroll = -1 : i64} {
    ^bb0:
    }
  }
  return
}

// -----

func.func @domain_parameter(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{uses the unknown parameter 'm' in its domain}}
    gpuopt.statement [0] domain "[m] -> { [i] : 0 <= i < m }" schedule "{ [i] -> [] }" {
    ^bb0(%i: index):
    }
  }
  return
}

// -----

func.func @domain_dimensions(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{needs a domain with a list of dimensions}}
    gpuopt.statement [0] domain "{ : }" schedule "{ [i] -> [] }" {
    ^bb0(%i: index):
    }
  }
  return
}

// -----

func.func @iterators(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{needs one index argument for each dimension of its domain}}
    gpuopt.statement [0] domain "{ [i] : 0 <= i < 4 }" schedule "{ [i] -> [] }" {
    ^bb0(%i: i32):
    }
  }
  return
}

// -----

func.func @order(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{needs one input in its order for each iterator}}
    gpuopt.statement [0] domain "{ [i] : 0 <= i < 4 }" order "{ [i, j] -> [i] }" schedule "{ [i] -> [] }" {
    ^bb0(%i: index):
    }
  }
  return
}

// -----

func.func @schedule(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{needs 0 results in its schedule}}
    gpuopt.statement [0] domain "{ [i] : 0 <= i < 4 }" schedule "{ [i] -> [(i)] }" {
    ^bb0(%i: index):
    }
  }
  return
}

// -----

func.func @bound_parent(%n: index) {
  // expected-error @below {{expects parent op 'gpuopt.nest'}}
  gpuopt.bound "m" domain "{ [] }" {
    gpuopt.yield %n
  }
  return
}

// -----

func.func @bound_iterators(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{needs one index argument for each dimension of its domain}}
    gpuopt.bound "m" domain "{ [i] }" {
      gpuopt.yield %n
    }
  }
  return
}

// -----

func.func @bound_terminator(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{must end with 'gpuopt.yield'}}
    gpuopt.bound "m" domain "{ [] }" {
      llvm.unreachable
    }
  }
  return
}

// -----

func.func @yield(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    gpuopt.statement [0] domain "{ [i] : 0 <= i < 4 }" schedule "{ [i] -> [] }" {
    ^bb0(%i: index):
      // expected-error @below {{expects parent op to be one of 'gpuopt.bound, gpuopt.seek'}}
      gpuopt.yield %i
    }
  }
  return
}

// -----

func.func @load_parent(%a: memref<?xf32>) {
  // expected-error @below {{must be inside a statement}}
  %0 = gpuopt.load %a "{ [] -> [0] }" : memref<?xf32>
  return
}

// -----

func.func @load_rank(%n: index, %a: memref<?xf32>) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    gpuopt.statement [0] domain "{ [i] : 0 <= i < 4 }" schedule "{ [i] -> [] }" {
    ^bb0(%i: index):
      // expected-error @below {{needs 1 results in its subscripts}}
      %0 = gpuopt.load %a "{ [i] -> [i, i] }" : memref<?xf32>
    }
  }
  return
}

// -----

func.func @load_indirect(%n: index, %a: memref<?xf32>) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    gpuopt.statement [0] domain "{ [i] : 0 <= i < 4 }" schedule "{ [i] -> [] }" {
    ^bb0(%i: index):
      // expected-error @below {{needs one dimension of the array for each indirect subscript}}
      %0 = gpuopt.load %a "{ [i] -> [0] }" indirect [1](%i) : memref<?xf32>
    }
  }
  return
}

// -----

func.func @store_in_bound(%n: index, %x: f32, %a: memref<?xf32>) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    gpuopt.bound "m" domain "{ [] }" {
      // expected-error @below {{must be inside a statement}}
      gpuopt.store %x, %a "{ [] -> [0] }" : memref<?xf32>
      gpuopt.yield %n
    }
  }
  return
}

// -----

func.func @store_atomic(%n: index, %x: f32, %a: memref<?xf32>) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    gpuopt.statement [0] domain "{ [i] : 0 <= i < 4 }" schedule "{ [i] -> [] }" {
    ^bb0(%i: index):
      // expected-error @below {{can be atomic only if it is an update}}
      gpuopt.store %x, %a "{ [i] -> [0] }" {atomic} : memref<?xf32>
    }
  }
  return
}

// -----

func.func @kernel_child(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    // expected-error @below {{cannot hold 'gpuopt.barrier'}}
    gpuopt.kernel "k" {
      gpuopt.barrier
    }
  }
  return
}

// -----

func.func @buffer_parent() {
  // expected-error @below {{expects parent op 'gpuopt.kernel'}}
  %0 = gpuopt.buffer "x" in shared : memref<4xf32>
  return
}

// -----

func.func @buffer_shape(%n: index) {
  gpuopt.nest ["n"] (%n) context "[n] -> { : }" {
    gpuopt.kernel "k" {
      // expected-error @below {{must be statically shaped memref}}
      %0 = gpuopt.buffer "x" in shared : memref<?xf32>
    }
  }
  return
}

// -----

func.func @barrier() {
  // expected-error @below {{expects parent op to be one of}}
  gpuopt.barrier
  return
}

// -----

func.func @no_value() {
  gpuopt.nest [] () context "{ : }" {
    gpuopt.bound "m" domain "{ [] }" {
      // expected-error @below {{needs a value}}
      gpuopt.yield
    }
  }
  return
}

// -----

func.func @later_bound(%n: index) {
  gpuopt.nest [] () context "{ : }" {
    gpuopt.bound "m" domain "{ [] }" {
      // expected-error @below {{needs an earlier bound 'k' with as many values}}
      %k = gpuopt.bound_values "k" () : index
      gpuopt.yield %k
    }
    gpuopt.bound "k" domain "{ [] }" {
      gpuopt.yield %n
    }
  }
  return
}

// -----

func.func @seek_without_row(%n: index) {
  gpuopt.nest [] () context "{ : }" {
    gpuopt.bound "m" domain "{ [] }" {
      // expected-error @below {{needs one index argument}}
      %row, %offset = gpuopt.seek %n from %n () {
        gpuopt.yield %n
      }
      gpuopt.yield %row
    }
  }
  return
}
