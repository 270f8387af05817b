"""Builds each function of a C file for the simulator, and compares some calls with the C.

Usage: calls.py SOURCE WORK_FOLDER [OPTION]...

The comments above a function list its scalar arguments for each call. After `// ON DEVICE:` the
call must match the C with no fallback, and after `// FALLS BACK:` it must report an assumption.
The last two parameters are an array `x` that is read, and an array `y` that is written. `x` begins
with extreme values. The options go to gpuopt.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

FUNCTION = re.compile(r"((?:^//.*\n)+)void (\w+)\(([^)]*)\)", re.MULTILINE)
CALLS = re.compile(r"// (ON DEVICE|FALLS BACK):(.*)")

DRIVER = r"""
#include <stdio.h>
#include <string.h>
#include "{source}"
enum {{ kCells = 4096 }};
static long x[kCells] = {{3, LONG_MAX, LONG_MIN, -1, 0, LONG_MAX - 3, LONG_MIN + 3, 254}};
static long y[2][kCells];
static int failed;
#define CALL(f, wanted, ...) {{                                                       \
  memset(y, 0, sizeof y);                                                             \
  int status = f##_host(__VA_ARGS__, x, y[1]);                                        \
  if (status == 0)                                                                    \
    f(__VA_ARGS__, x, y[0]);                                                          \
  int differs = memcmp(y[0], y[1], sizeof y[0]) != 0;                                 \
  if (differs || status != wanted)                                                    \
    failed = 1, printf(#f "(" #__VA_ARGS__ "): status %d, differs %d: %s\n", status,  \
                       differs, status ? f##_last_error() : "");                      \
}}
{prototypes}
int main(void) {{
  setbuf(stdout, NULL);
  for (int i = 8; i < kCells; i++)
    x[i] = i * 7 % 23;
{calls}
  return failed;
}}
"""


def main() -> None:
    source, work, options = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:]
    work.mkdir(exist_ok=True)
    prototypes, calls, libraries = [], [], []
    for comments, name, parameters in FUNCTION.findall(source.read_text()):
        build = ["gpuopt", "build", str(source), "--function", name, "--target", "sim", "--quiet"]
        subprocess.run([*build, *options, "-o", work], check=True)
        libraries.append(work / f"lib{name}.so")
        prototypes.append(f"int {name}_host({parameters}); const char *{name}_last_error(void);")
        for kind, text in CALLS.findall(comments):
            status = 0 if kind == "ON DEVICE" else 2
            calls += [f"CALL({name}, {status}, {each})" for each in re.findall(r"\((.*?)\)", text)]
    if not calls:
        sys.exit("no calls")
    driver = work / "driver.c"
    driver.write_text(
        DRIVER.format(source=source, prototypes="\n".join(prototypes), calls="\n".join(calls))
    )
    link = [*map(str, libraries), f"-Wl,-rpath,{work}", "-o", str(work / "run")]
    subprocess.run(["clang", "-w", "-fwrapv", driver, *link], check=True)
    strict = os.environ | {"GPUOPT_STRICT": "1"}
    sys.exit(subprocess.run([work / "run"], env=strict, check=False, timeout=60).returncode)


if __name__ == "__main__":
    main()
