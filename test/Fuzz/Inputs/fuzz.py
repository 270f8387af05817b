#!/usr/bin/env python3
"""Checks random programs under random recipes. Each must be refused cleanly, or match the C."""

import argparse
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from programs import random_program
from schedules import random_recipe

REFUSAL = re.compile(r"^(recipe\.lua|kernel\.c):\d+(:\d+)?: error: ", re.MULTILINE)
# An error in the compiler's own terms is a fault too.
INTERNAL = re.compile(r"could not be analysed|error: '[\w.]+' op |does not dominate")


def judge(folder: Path, recipe: list[str], size: int) -> tuple[str, str]:
    (folder / "recipe.lua").write_text("\n".join(recipe) + "\n")
    command = ["gpuopt", "check", "recipe.lua", "--arg", f"n={size}"]
    try:
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    except subprocess.TimeoutExpired:
        return "failed", "no answer in 300 s"
    if run.returncode == 0:
        return "matched", ""
    if run.returncode == 1 and REFUSAL.search(run.stderr) and not INTERNAL.search(run.stderr):
        return "refused", run.stderr
    return "failed", run.stderr


def shrink(folder: Path, recipe: list[str], size: int) -> str:
    """Drops the optional commands that the failure does not need, and returns its message."""
    for line in [line for line in recipe if line.startswith("pcall")]:
        shorter = [other for other in recipe if other is not line]
        if judge(folder, shorter, size)[0] == "failed":
            recipe = shorter
    return judge(folder, recipe, size)[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where failing trials are kept")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--least-matched", type=int, default=1, help="refusing all cannot pass")
    options = parser.parse_args()

    outcomes: Counter[str] = Counter()
    for seed in range(options.first, options.first + options.count):
        rng = random.Random(seed)
        program = random_program(rng)
        recipe = random_recipe(rng, program)
        size = rng.choice([7, 13, 16, 21])
        folder = options.folder / str(seed)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "kernel.c").write_text(program.source)
        outcome, _ = judge(folder, recipe, size)
        outcomes[outcome] += 1
        if outcome == "failed":
            message = shrink(folder, recipe, size)
            print(f"{folder} fails with --arg n={size}:\n{message[:600]}", flush=True)
        else:
            shutil.rmtree(folder)
    print(", ".join(f"{outcomes[name]} {name}" for name in ("matched", "refused", "failed")))
    return int(outcomes["failed"] > 0 or outcomes["matched"] < options.least_matched)


if __name__ == "__main__":
    sys.exit(main())
