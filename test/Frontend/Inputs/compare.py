"""Runs the imported IR of every `test_*` function of a source file against Clang's code for it.

Usage: compare.py SOURCE WORK_FOLDER

The functions take their parameters by name from those that `DRIVER` declares. Only upstream tools
come after the importer, so a difference is the importer's fault.
"""

import re
import subprocess
import sys
from pathlib import Path

LOWERING = [
    "--convert-complex-to-standard",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-scf-to-cf",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
C_TYPES = {"i8": "char", "i16": "short", "i32": "int", "i64": "long"}
C_TYPES |= {"f32": "float", "f64": "double"}
DESCRIPTOR = "const void *, const void *, long, long, long"
BYTES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "f32": 4, "f64": 8}
BYTES |= {"complex<f32>": 8, "complex<f64>": 16}

ARRAY = re.compile(
    r'(%\w+) = gpuopt.array "[^"]*" (%\w+)\[(%\w+)\] sizes\((.*?)\) strides\((.*?)\).*'
    r"-> memref<((?:\?x)+)(.*)>"
)
ARGUMENT = re.compile(r'%arg\d+: (\S+) \{gpuopt.argument = #gpuopt.argument<value = "([^"]*)"')
PARAMETER = re.compile(r'<"(\w+)", !(?:c[.<])?(\w+)')

DRIVER = """
#include <math.h>
#include <stdio.h>
#include <string.h>
#include "{source}"
#ifdef __cplusplus
struct Any {{ void *p; template <class T> operator T *() const {{ return (T *)p; }} }};
#define ANY(p) Any{{p}}
extern "C" {{
#else
#define ANY(p) p
#endif
{prototypes}
#ifdef __cplusplus
}}
#endif
enum {{ kCells = 512 }};
static struct {{ int a[kCells]; double x[kCells], result[4]; }} sides[2];
static void reset(int seed) {{
  memset(sides, 0, sizeof sides);
  for (int side = 0; side < 2; side++)
    for (int i = 0; i < kCells; i++) {{
      sides[side].a[i] = (i * 7 + seed * 3) % 11 - 3;
      sides[side].x[i] = (i * 5 + seed) % 13 * 0.25 - 1.125;
    }}
}}
static int differs(const char *name, int n, int m) {{
  int bad = memcmp(sides[0].a, sides[1].a, sizeof sides[0].a) ||
            memcmp(sides[0].result, sides[1].result, sizeof sides[0].result);
  for (int i = 0; i < kCells; i++)
    bad |= !(fabs(sides[0].x[i] - sides[1].x[i]) <= 1e-13 * (1 + fabs(sides[0].x[i])));
  if (bad)
    printf("%s differs for n = %d, m = %d\\n", name, n, m);
  return bad;
}}
int main(void) {{
  int failed = 0;
  for (int n = 0; n < 8; n++)
    for (int m = -2; m < 6; m++) {{
{calls}
    }}
  return failed;
}}
"""


def run(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.PIPE).stdout


def to_upstream(module: str) -> str:
    """Replaces the gpuopt ops by strided memrefs."""
    lines: list[str] = []
    types: dict[str, str] = {}
    for line in module.partition("module {")[2].strip().splitlines()[:-1]:
        if array := ARRAY.search(line):
            name, base, offset, sizes, strides, shape, element = array.groups()
            new = "%array" + name[1:]
            steps = [f"{new}_{dim}" for dim in range(shape.count("?"))]
            layout = f"strided<[{', '.join('?' * len(steps))}]>"
            types[name] = f"memref<{shape}{element}, {layout}>"
            lines.append(f"{new}_bytes = arith.constant {BYTES[element]} : index")
            for step, stride in zip(steps, strides.split(", "), strict=True):
                lines.append(f"{step} = arith.divsi {stride}, {new}_bytes : index")
            flat = f"memref<1x{element}>"
            lines.append(f"{new} = memref.view {base}[{offset}][] : memref<?xi8> to {flat}")
            lines.append(
                f"{name} = memref.reinterpret_cast {new} to offset: [0], sizes: [{sizes}], "
                f"strides: [{', '.join(steps)}] : {flat} to {types[name]}"
            )
        elif (access := re.search(r"(%\w+)\[.*\] : ", line)) and access[1] in types:
            lines.append(line[: access.end()] + types[access[1]])
        elif "func.func" in line:
            line = re.sub(r" \{gpuopt.argument = .*?>\}| attributes \{.*\}", "", line)
            lines.append(line.replace("@test_", "@imported_test_"))
        elif not re.search(r"gpuopt\.(source|require)", line):
            lines.append(line)
    return "\n".join(lines)


def comparison(name: str, module: str) -> tuple[str, str]:
    """The prototype of the imported function, and the C that calls both versions."""
    types, values = [], []
    for kind, value in ARGUMENT.findall(module):
        is_pointer = kind.startswith("memref")
        types.append(DESCRIPTOR if is_pointer else C_TYPES[kind])
        values.append(f"{value}, {value}, 0, 0, 1" if is_pointer else value)
    signature = module.partition("#c.signature<")[2].splitlines()[0].partition(" uses[")[0]
    arguments = [
        f"ANY({parameter})" if kind in ("pointer", "restrict") else parameter
        for parameter, kind in PARAMETER.findall(signature)
    ]
    original = f"{name}({', '.join(arguments)})"
    if "is_result" in module:
        original = f"*(__typeof__({original}) *)result = {original}"
    calls = [original, f"imported_{name}({', '.join(values)})"]
    text = "reset(n + m + 2);\n"
    for side, call in enumerate(calls):
        pointers = ", ".join(f"*{array} = sides[{side}].{array}" for array in ["a", "x", "result"])
        text += f"{{ void {pointers}; {call}; }}\n"
    text += f'failed |= differs("{name}", n, m);'
    return f"void imported_{name}({', '.join(types)});", text


def main() -> None:
    source, work = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    work.mkdir(exist_ok=True)
    names = re.findall(r"^\w.* (test_\w+)\(", source.read_text(), re.MULTILINE)
    if not names:
        sys.exit("no test_ function")
    modules = [run("gpuopt-translate", "--import-c", source, "--function", name) for name in names]
    lowered = run("mlir-opt", *LOWERING, text="\n".join(map(to_upstream, modules)))
    run("mlir-translate", "--mlir-to-llvmir", "-o", work / "imported.ll", text=lowered)
    prototypes, calls = zip(*map(comparison, names, modules), strict=True)
    driver = work / ("driver" + source.suffix)
    driver.write_text(
        DRIVER.format(source=source, prototypes="\n".join(prototypes), calls="\n".join(calls))
    )
    flags = ["-Wno-everything", "-fno-exceptions", "-ffp-contract=off"]
    run("clang", *flags, driver, work / "imported.ll", "-lm", "-o", work / "run")
    sys.exit(subprocess.run([work / "run"], check=False).returncode)


if __name__ == "__main__":
    main()
