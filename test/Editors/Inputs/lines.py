"""Prints the source lines that a cubin or an HSACO names, as a profiler would find them.

    lines.py WITH_LINES PLAIN

It fails unless both files have the same instructions, and only the first has a line table.
"""

import re
import subprocess
import sys
from pathlib import Path


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def instructions(binary: str) -> list[str]:
    sections = sorted(set(re.findall(r" (\.text\S*)", output_of("llvm-readelf", "-SW", binary))))
    return [output_of("llvm-readelf", "-x", section, binary) for section in sections]


def lines(binary: str) -> set[tuple[Path, int]]:
    table = output_of("llvm-dwarfdump", "--debug-line", binary)
    folders = dict(re.findall(r'include_directories\[ *(\d+)\] = "(.*)"', table))
    units = output_of("llvm-dwarfdump", "--debug-info", binary)
    folders["0"] = "".join(re.findall(r'DW_AT_comp_dir\s*\("(.*)"\)', units)[:1])
    entries = re.findall(r'file_names\[ *(\d+)\]:\s*name: "(.*)"\s*dir_index: (\d+)', table)
    files = {n: Path(folders[f], name) for n, name, f in entries}
    rows = re.findall(r"^0x\w+ +([1-9]\d*) +\d+ +(\d+) ", table, re.M)
    return {(files[number], int(line)) for line, number in rows}


with_lines, plain = sys.argv[1:]
assert instructions(with_lines) == instructions(plain) != []
assert not lines(plain)
for path, line in sorted(lines(with_lines)):
    assert path.is_absolute(), path
    print(f"{path.name}: {path.read_text().splitlines()[line - 1].strip()}")
