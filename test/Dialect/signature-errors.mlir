// RUN: gpuopt-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{'quad' is not in the table of scalar types}}
!type = !c.scalar<"quad">

// -----

// expected-error @below {{the result must be a C type}}
func.func private @f() attributes {c.signature = #c.signature<() -> f32>}

// -----

// expected-error @below {{'?:' is no operator for these operands}}
#extent = #c.operation<"?:", #c.name<"n">, 1>

// -----

// expected-error @below {{expected 'c.signature = #c.signature<...>'}}
func.func private @f() attributes {c.signature = "void f()"}

// -----

// expected-error @below {{the declarations in gpuopt.interface are not valid C}}
func.func private @f() attributes {gpuopt.interface = #gpuopt.interface<result = "what", parameters = []>}
