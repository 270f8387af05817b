"""Prints a function that applies every scalar op to two integers and two reals.

With `stub`, each result is the beginning of a gpuopt.range, which is dense where the result is
defined. With `reference`, it goes to the C function `expect`, and undefined uses are avoided.
"""

import itertools
import sys

REFERENCE = sys.argv[1] == "reference"
numbers = itertools.count()
lines: list[str] = []


def op(text: str) -> str:
    name = f"%v{next(numbers)}"
    lines.append(f"{name} = {text}")
    return name


def report(value: str, kind: str, defined: str = "%true") -> None:
    if kind.startswith("f"):
        is_number = op(f"arith.cmpf ord, {value}, {value} : {kind}")
        value = op(f"arith.select {is_number}, {value}, %tag_{kind} : {kind}")
        value, kind = op(f"arith.bitcast {value} : {kind} to i{kind[1:]}"), f"i{kind[1:]}"
    value = op(f"arith.index_cast {value} : {kind} to index")
    if REFERENCE:
        lines.append(f"func.call @expect({value}) : (index) -> ()")
    else:
        bounds = f"%p[{value} to {value}] dense {defined}"
        lines.append(f"gpuopt.range certain read {bounds} : memref<?xi8>")


def binary(name: str, a: str, b: str, kind: str, defined: str = "%true") -> None:
    if REFERENCE:
        b = op(f"arith.select {defined}, {b}, {op(f'arith.constant 1 : {kind}')} : {kind}")
    report(op(f"arith.{name} {a}, {b} : {kind}"), kind, defined)


def integer_ops(width: int) -> None:
    kind = f"i{width}"
    a, b = (v if width == 64 else op(f"arith.trunci {v} : i64 to {kind}") for v in ("%a", "%b"))

    def compare(predicate: str, value: str, constant: int) -> str:
        other = op(f"arith.constant {constant} : {kind}")
        return op(f"arith.cmpi {predicate}, {value}, {other} : {kind}")

    for name in ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"]:
        binary(name, a, b, kind)
    for name in ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]:
        report(op(f"arith.cmpi {name}, {a}, {b} : {kind}"), "i1")
    for name in ("index_cast", "index_castui"):
        wide = op(f"arith.{name} {a} : {kind} to index")
        report(op(f"arith.index_cast {wide} : index to i64"), "i64")
    for name in ("sitofp", "uitofp"):
        report(op(f"arith.{name} {a} : {kind} to f32"), "f32")
    if width == 1:
        return
    nonzero = compare("ne", b, 0)
    fits = op(f"arith.ori {compare('ne', a, -(2 ** (width - 1)))}, {compare('ne', b, -1)} : i1")
    for name in ["divsi", "remsi", "floordivsi", "ceildivsi"]:
        binary(name, a, b, kind, op(f"arith.andi {nonzero}, {fits} : i1"))
        binary(name, a, op(f"arith.constant 7 : {kind}"), kind)
    for name in ["divui", "remui", "ceildivui"]:
        binary(name, a, b, kind, nonzero)
    for name in ["shli", "shrsi", "shrui"]:
        binary(name, a, b, kind, compare("ult", b, width))
    for name in ["absi", "ctlz", "cttz", "ctpop"]:
        report(op(f"math.{name} {a} : {kind}"), kind)
    for name, second in (("mulsi", kind), ("mului", kind), ("addui", "i1")):
        pair = f"%v{next(numbers)}"
        types = kind if second == kind else f"{kind}, i1"
        lines.append(f"{pair}:2 = arith.{name}_extended {a}, {b} : {types}")
        report(f"{pair}#0", kind)
        report(f"{pair}#1", second)
    half = 2 ** (width - 1)
    for name, low, high in (("fptosi", -half, half), ("fptoui", 0, 2 * half)):
        above = op(f"arith.cmpf oge, %x, {op(f'arith.constant {low}.0 : f64')} : f64")
        below = op(f"arith.cmpf olt, %x, {op(f'arith.constant {high}.0 : f64')} : f64")
        in_range = op(f"arith.andi {above}, {below} : i1")
        report(op(f"arith.{name} %x : f64 to {kind}"), kind, in_range)


def real_ops(kind: str) -> None:
    x, y = (v if kind == "f64" else op(f"arith.truncf {v} : f64 to f32") for v in ("%x", "%y"))
    for name in ["addf", "subf", "mulf", "divf", "remf", "minimumf", "maximumf"]:
        report(op(f"arith.{name} {x}, {y} : {kind}"), kind)
    for name in [
        "false",
        "oeq",
        "ogt",
        "oge",
        "olt",
        "ole",
        "one",
        "ord",
        "ueq",
        "ugt",
        "uge",
        "ult",
        "ule",
        "une",
        "uno",
        "true",
    ]:
        report(op(f"arith.cmpf {name}, {x}, {y} : {kind}"), "i1")
    for name in [
        "absf",
        "sqrt",
        "rsqrt",
        "floor",
        "ceil",
        "round",
        "roundeven",
        "trunc",
        "sin",
        "cos",
        "exp",
        "log",
    ]:
        report(op(f"math.{name} {x} : {kind}"), kind)
    for name in ("powf", "copysign"):
        report(op(f"math.{name} {x}, {y} : {kind}"), kind)
    report(op(f"math.fma {x}, {y}, {op(f'arith.constant -0.1 : {kind}')} : {kind}"), kind)
    number = op(f"complex.create {x}, {y} : complex<{kind}>")
    conjugate = op(f"complex.conj {number} : complex<{kind}>")
    number = op(f"complex.sub {number}, {conjugate} : complex<{kind}>")
    for part in ("re", "im"):
        report(op(f"complex.{part} {number} : complex<{kind}>"), kind)


def loop() -> None:
    """Swaps two carried values, in a loop whose last step would overflow its counter."""
    first, end, step = (op(f"arith.constant {n} : i32") for n in (2**31 - 8, 2**31 - 1, 3))
    if REFERENCE:
        first, end = (op(f"arith.constant {n} : i32") for n in (0, 7))
    lines.append(
        f"%swapped:2 = scf.for %i = {first} to {end} step {step} iter_args(%s = %a, %t = %b)"
        " -> (i64, i64) : i32 { scf.yield %t, %s : i64, i64 }"
    )
    report("%swapped#0", "i64")
    report("%swapped#1", "i64")


for bits in (1, 8, 16, 32, 64):
    integer_ops(bits)
real_ops("f32")
real_ops("f64")
loop()
if REFERENCE:
    print("func.func private @expect(index)")
pointer = "" if REFERENCE else ", %p: memref<?xi8>"
print(f"func.func @{sys.argv[1]}(%a: i64, %b: i64, %x: f64, %y: f64{pointer}) {{")
print("%true = arith.constant true")
print("%tag_f32 = arith.constant 123.0 : f32\n%tag_f64 = arith.constant 123.0 : f64")
print("\n".join(lines), "return }", sep="\n")
