"""Checks random products on the matrix units against their C, with `gpuopt check`."""

import argparse
import random
import re

from chains import random_chain
from trial import Bench, Verdict, crash_site, run

# The types of the two factors and of the sum, and the precisions to ask for.
TYPES: tuple[tuple[str, str, str, list[str | None]], ...] = (
    ("double", "double", "double", [None]),
    ("float", "double", "double", [None]),
    ("double _Complex", "double _Complex", "double _Complex", [None]),
    ("double _Complex", "double", "double _Complex", [None]),
    ("double", "double _Complex", "double _Complex", [None]),
    ("float _Complex", "float _Complex", "float _Complex", ["tf32", "tf32x3"]),
    ("float", "float", "float", ["tf32", "tf32x3", "f16", "bf16"]),
    ("_Float16", "_Float16", "float", [None]),
    ("__bf16", "__bf16", "float", [None]),
    ("signed char", "signed char", "int", [None]),
    ("signed char", "unsigned char", "int", [None]),
)
TARGETS = ("sim", "sim", "sim", "sim64", "sim_sm_80", "sim_sm_75", "sim_gfx90a", "sim_gfx1100")


def random_factor(rng: random.Random, name: str, side: str, extent: str) -> tuple[str, str]:
    """Its declaration, and its element."""
    shift = rng.choice([0, 0, 0, 1, 8])
    dimensions = [(extent, side), (f"depth + {shift}", f"k + {shift}")]
    rng.shuffle(dimensions)
    if rng.random() < 0.3:
        dimensions.insert(rng.randrange(2), ("2", "b"))
    sizes, subscripts = ("".join(f"[{pair[at]}]" for pair in dimensions) for at in (0, 1))
    return name + sizes, name + subscripts


def random_program(rng: random.Random, types: tuple[str, str, str]) -> str:
    left_type, right_type, total = types
    left_array, left = random_factor(rng, "A", "i", "m")
    right_array, right = random_factor(rng, "B", "j", "n")
    if "_Complex" not in total:
        left, right = f"({total}){left}", f"({total}){right}"
    if left_type != "signed char" and rng.random() < 0.25:
        left = rng.choice([f"3 * {left}", f"({left} - 1)", f"(k % 3 ? {left} : 0)"])
    term = rng.choice([f"{left} * ({right})", f"{right} * ({left})"])
    result = rng.choice(["C[b][i][j]", "C[b][i][j]", "D[b][j][i]"])
    columns = rng.choice(["j = 0; j < n"] * 3 + ["j = 0; j <= i && j < n", "j = i; j < n"])
    terms = rng.choice(["k = 0; k < depth"] * 4 + ["k = j; k < depth", "k = 0; k < i && k < depth"])
    before, sum_, after = rng.choice(
        [
            ("", result, ""),
            (f"{result} *= 2;", result, ""),
            (f"{total} s = 0;", "s", f"{result} = s;"),
            (f"{total} s = {result};", "s", f"{result} = i + j < 40 ? s : -s;"),
        ]
    )
    return f"""void f(int m, int n, int depth, const {left_type} {left_array},
       const {right_type} {right_array}, {total} C[2][m][n], {total} D[2][n][m]) {{
  for (int b = 0; b < 2; b++)
    for (int i = 0; i < m; i++)
      for (int {columns}; j++) {{
        {before}
        for (int {terms}; k++)
          {sum_} {rng.choice(["+=", "+=", "+=", "-="])} {term};
        {after}
      }}
}}
"""


def random_recipe(rng: random.Random, precision: str | None) -> str:
    edges = [8, 16, 24, 32, 64, 64, 64, 64]
    tile = [rng.choice(edges), rng.choice(edges), rng.choice([4, 12, 16, 32, 32, 64, 64, 128])]
    options = [f"tile = {{{', '.join(map(str, tile))}}}", 'loops = {"i", "j", "k"}']
    options += ['batch = {"b"}'] + [f'precision = "{precision}"'] * bool(precision)
    for name, values in (("warps", [2, 4, 8]), ("stages", [2, 3, 5])):
        options += [f"{name} = {rng.choice(values)}"] * (rng.random() < 0.25)
    return f'init("kernel.c", "f")\nrequire("product").schedule({{{", ".join(options)}}})\n'


def judge(bench: Bench, program: str, recipe: str, target: str) -> Verdict:
    (bench.folder / "kernel.c").write_text(program)
    (bench.folder / "recipe.lua").write_text(recipe)
    checked = run("gpuopt", "check", "recipe.lua", f"--target={target}", cwd=bench.folder)
    if checked.returncode == 0:
        return Verdict("matched")
    if checked.returncode == 3:
        return Verdict("miscompile", checked.stdout)
    if checked.returncode != 1 or "internal error" in checked.stdout:
        return Verdict("crash", crash_site(checked.stdout))
    is_located = re.search(r"^recipe.lua:2: error:", checked.stdout, re.MULTILINE)
    return Verdict("refused" if is_located else "no line", checked.stdout)


def try_products(bench: Bench, options: argparse.Namespace) -> int:
    faults = matched = 0
    for seed in range(options.first, options.first + options.count):
        rng = random.Random(seed)
        left, right, total, precisions = rng.choice(TYPES)
        program = random_program(rng, (left, right, total))
        recipe, target = random_recipe(rng, rng.choice(precisions)), rng.choice(TARGETS)
        if seed % 3 == 2 and left == right:
            program, recipe = random_chain(rng, left, total, rng.choice(precisions))
        verdict = judge(bench, program, recipe, target)
        matched += verdict.outcome == "matched"
        if verdict.is_fault():
            faults += 1
            path = options.folder / f"{seed}.txt"
            files = f"//--- kernel.c\n{program}//--- recipe.lua\n{recipe}"
            path.write_text(f"{verdict.message}\n{files}")
            print(f"{path}: on {target}, {verdict.signature()}", flush=True)
    print(f"{options.count} products: {matched} matched, {faults} faults")
    return int(faults > 0 or 100 * matched < options.least_share * options.count)
