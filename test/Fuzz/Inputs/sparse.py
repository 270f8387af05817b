"""Random sums over rows between loaded limits, in and out of order, under `share_long_rows`.

`gpuopt check` is the judge. The numbers are unsigned, so all results are exact.
"""

import argparse

from expressions import Chooser
from trial import Bench, run

PARAMETERS = "int n, int size, {0}int start[n + 1], {0}int end[n], {0}unsigned x[size], "
PARAMETERS += "unsigned w[n], unsigned y[2][n]"
TERMS = ["x[e]", "x[e] * w[i]", "(unsigned)(e - i)", "w[x[e] % n]", "x[e] * 40503u + t"]
UPDATES = ["s += T;", "y[0][i] ^= T;", "if (x[e] & 1) s += T;", "y[0][i] += T; s -= x[e];"]
UPDATES += ["s = T > s ? T : s;", "s *= T | 1;"]
ROWS = ["int i = 0; i < n; i++", "int i = 2; i < n - 1; i++", "int i = t; i < n; i++"]
ENDS = ["start[i + 1]", "end[i]"]
STARTS = [
    "i ? start[i - 1] + gpuopt_random(i % 5 ? 3 : (size - start[i - 1]) / 2 + 1) : 1",
    "i % 4 == 1 ? gpuopt_random(size) : i * (size / (n + 1))",
    "(n - i) * (size / (n + 1))",
    "i > n / 2 ? size : 0",
]


def random_function(rng: Chooser) -> str:
    update = rng.choice(UPDATES).replace("T", f"({rng.choice(TERMS)})")
    return f"""void f({PARAMETERS.format("const ")}) {{
  for (int t = 0; t < 2; t++) {{
    for ({rng.choice(ROWS)}) {{
      unsigned s = 3;
      for (int e = start[i]; e < {rng.choice(ENDS)}; e++) {{ {update} }}
      y[1][i] += s;
    }}
    for (int r = 0; r < n; r++)
      w[r] += y[1][r];
  }}
}}
"""


def random_inputs(rng: Chooser) -> str:
    return f"""void gpuopt_inputs({PARAMETERS.format("")}) {{
  for (int i = 0; i <= n; i++) {{
    start[i] = {rng.choice(STARTS)};
    start[i] = start[i] < size ? start[i] : size;
  }}
  for (int i = 0; i < n; i++)
    end[i] = gpuopt_random(6) ? start[i + 1] : gpuopt_random(size + 1);
}}
"""


def random_commands(rng: Chooser) -> list[str]:
    tail = rng.choice(["1", 'split(1, "e", "e < 3")', 'split(1, "e", "e < 700")'])
    condition = rng.choice(["", "", ', "size >= 2000"', ', "n <= 9"'])
    return [
        'reduce(1, "e")',
        f'local _, sum = share_long_rows({tail}, "e", {rng.choice([1, 2, 5, 64])}{condition})',
        f'tile_by_index(sum, {{"term"}}, {{{rng.choice([8, 32, 96])}}}, {{l1_control = "round"}},',
        '              {"t", "slot", "term", "round"})',
        'cudaize(sum, "pieces", {}, {block = {"slot"}, thread = {"term"}})',
        'cudaize(1, "rows", {}, {block = {"i"}})',
        "auto_schedule()",
    ]


def try_sparse(bench: Bench, options: argparse.Namespace) -> int:
    faults = matches = 0
    for seed in range(options.first, options.first + options.count):
        rng = Chooser(f"sparse {seed}")
        files = [options.folder.resolve() / f"{seed}.{end}" for end in ("c", "inputs.c", "lua")]
        source, inputs, recipe = files
        source.write_text(random_function(rng))
        inputs.write_text(random_inputs(rng))
        recipe.write_text("\n".join([f'init("{source.name}", "f")', *random_commands(rng), ""]))
        words = [f"--inputs={inputs}", f"--arg=n={rng.choice([1, 4, 9, 23])}", "--arg=size=7000"]
        done = run("gpuopt", "check", recipe, *words, cwd=bench.folder)
        matches += done.returncode == 0
        if done.returncode and not (done.returncode == 1 and f"{recipe.name}:" in done.stdout):
            faults += 1
            print(f"gpuopt check {recipe} {' '.join(words)}\n{done.stdout}", flush=True)
        else:
            for file in files:
                file.unlink()
    print(f"{options.count} sparse sums: {matches} matched, {faults} faults")
    return int(faults > 0 or 100 * matches < options.least_share * options.count)
