"""large.py KIND COUNT: prints a C function `f` that is large in one way."""

import sys

kind, count = sys.argv[1], int(sys.argv[2])
bodies = {
    "depth": "".join(f"for (int j{k} = 0; j{k} < 2; j{k}++) " for k in range(count)) + "y[i]++;",
    "loops": "for (int j = 0; j < n; j++) y[j]++; " * count,
    "statements": "y[i] = 1; " * count,
    "conditions": "if (x[i] > 0) " * count + "y[i] = 1;",
    "sum": "y[i] = x[i]" + " + x[i]" * count + ";",
    "negations": "y[i] = " + "!" * count + "i;",
    "macros": "y[i] = " + "TWICE(" * count + "x[i]" + ")" * count + ";",
    "operations": "y[i] = " + "(TWICE(" * count + "x[i]" + "))" * count + ";",
}
print("#define TWICE(a) a + a")
print("void f(int n, const float *x, float *y) {")
print(f"  for (int i = 0; i < n; i++) {{ {bodies[kind]} }}")
print("}")
