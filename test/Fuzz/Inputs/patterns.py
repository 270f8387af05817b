"""Random loops with running values, searches and bins, under recipes that spread them.

`gpuopt check` is the judge. The numbers are unsigned or only compared, so all results are exact.
"""

import argparse

from expressions import Chooser
from trial import Bench, run

SIGNATURE = """void f(int m, int n, const unsigned x[m][n], const float r[m][n],
       unsigned y[4][m][n], float z[4][m][n], unsigned out[4][m][2 * n + 2],
       unsigned bins[4][50], unsigned end[8][m])"""
TERMS = ["x[i][j]", "(x[i][j] & 7)", "(unsigned)j", "3u"]
TESTS = ["x[i][j] % 3 == 0", "r[i][j] > 0.9f", "x[i][j] > 95", "j % 5 == 1"]
COMPARISONS = ["<", "<=", ">", ">="]

# A declaration, the loop's statement, and the result. `@` is the part's number, `T` a term, `C` a
# test, `~` a comparison, and `J` the counter of the iteration before.
RUNNING = [
    ("unsigned s@ = 5;", "s@ += T; y[@][i][j] = s@;", "s@"),
    ("unsigned long s@ = 1;", "y[@][i][j] = s@ >> 9; s@ = s@ * 31 - T;", "s@"),
    ("unsigned char s@ = 0;", "s@ = C ? T : s@ + T; y[@][i][j] = s@;", "s@"),
    ("unsigned s@ = 0;", "if (C) s@ = T; else s@ ^= T; y[@][i][j] = s@;", "s@"),
    ("unsigned s@ = 7;", "if (C) s@ = j; y[@][i][j] = s@;", "s@"),
    ("", "y[@][i][j] = y[@][i][J] + T;", "0"),
    ("", "if (C) y[@][i][j] = T; else y[@][i][j] += 3 * y[@][i][J];", "0"),
    ("float s@ = 0.5f;", "s@ = s@ ~ r[i][j] ? s@ : r[i][j]; z[@][i][j] = s@;", "0"),
    (
        "float s@ = 0.5f; int p@ = 0;",
        "if (r[i][j] ~ s@) { s@ = r[i][j]; p@ = j; } y[@][i][j] = p@;",
        "p@",
    ),
    ("int s@ = 3;", "s@ += (int)(T & 7) - 4; s@ = s@ ~ 2 ? s@ : 2; y[@][i][j] = s@;", "s@"),
    ("int s@ = 0;", "if (C) out[@][i][s@++] = T;", "s@"),
    ("int s@ = 0;", "out[@][i][s@] = T; s@ += C;", "s@"),
    ("int s@ = 2 * n;", "if (C) { out[@][i][s@--] = T; if (C) out[@][i][s@--] = j; }", "s@"),
    ("int s@ = 0, p@ = n;", "if (C) out[@][i][s@++] = T; else out[@][i][--p@] = T;", "s@"),
]
SEARCHES = [
    ("float s@ = 0.7f; int p@ = -1;", "if (r[i][j] ~ s@) { s@ = r[i][j]; p@ = j; }", "p@"),
    (
        "unsigned s@ = 50, p@ = 0;",
        "if (C && x[i][j] ~ s@) { s@ = x[i][j]; p@ = T + j; }",
        "s@ ^ p@",
    ),
    ("int p@ = 0;", "if (r[i][j] ~ r[i][p@]) p@ = j;", "p@"),
    ("", "bins[@][x[i][j] % 50] += T;", "0"),
]
REPEATED = ["end[7][i] = T;", "if (j < n / 2) end[7][i] = T;", "if (C) end[7][i] = T;"]


def fill(rng: Chooser, text: str, number: int, before: str, earlier: list[str]) -> str:
    choices = {
        "T": TERMS + earlier,
        "C": TESTS,
        "~": COMPARISONS,
        "J": [before],
        "@": [str(number)],
    }
    return "".join(rng.choice(choices.get(letter, [letter])) for letter in text)


def random_function(rng: Chooser, parts: list[tuple[str, str, str]]) -> str:
    header, before = rng.choice(
        [("int j = 1; j < n; j++", "j - 1")] * 3
        + [("int j = n - 2; j >= 0; j--", "j + 1"), ("int j = 2; j < n; j += 2", "j - 2")]
    )
    lines: list[list[str]] = [[], [], []]
    earlier: list[str] = []
    for number, part in enumerate(parts):
        declaration, statement, result = (fill(rng, t, number, before, earlier) for t in part)
        lines[0].append(declaration)
        lines[1].append(statement)
        lines[2].append(f"end[{number}][i] = {result};")
        earlier += [f"(unsigned)s{number}"] if part in RUNNING[:5] else []
    starts, body, ends = ("\n    ".join(texts) for texts in lines)
    return (
        f"{SIGNATURE} {{\n  for (int i = 0; i < m; i++) {{\n    {starts}\n"
        f"    for ({header}) {{\n    {body}\n    }}\n    {ends}\n  }}\n}}\n"
    )


def random_commands(rng: Chooser, is_scan: bool, has_bins: bool) -> list[str]:
    if rng.chance(0.25):
        return ["auto_schedule()"]
    threads, vector = rng.choice([1, 3, 8, 16, 32, 48, 64, 96]), rng.choice([1, 1, 2, 4])
    tiles = [("tile", threads * vector * rng.choice([1, 2, 5, 40])), ("round", threads * vector)]
    tiles = [*rng.choice([tiles, tiles, tiles[1:]]), ("lane", vector)]
    commands = [f'tile_by_index({{"j"}}, {{{n}}}, {{l1_control = "{name}"}})' for name, n in tiles]
    if is_scan:
        commands.insert(0, 'scan("j")')
    if has_bins or not is_scan:
        atomic = ', {combine = "atomic"}' if has_bins else ""
        commands.insert(rng.choice([is_scan, len(commands)]), f'reduce("j"{atomic})')
    if has_bins:
        commands.append('reduce("i", {combine = "atomic"})')
    mapping = 'block = {"i"}, thread = {"lane"}'
    if rng.chance(0.5):
        mapping = f'block = {{"{tiles[0][0]}", "i"}}, thread = {{"lane"}}'
    elif rng.chance(0.4):
        commands.append('tile_by_index({"i"}, {3}, {l1_control = "rows"})')
        mapping = 'block = {"rows"}, thread = {"lane", "i"}'
    commands.append(f'cudaize("k", {{}}, {{{mapping}}})')
    if has_bins and rng.chance(0.8):
        commands.append(f'copy_to_shared("tx", "bins", {{window = {rng.choice([16, 512])}}})')
    return commands


def repeat_a_store(rng: Chooser, parts: list[tuple[str, str, str]], commands: list[str]) -> None:
    """Sometimes adds a store that later iterations overwrite, and the command that drops it."""
    if rng.chance(0.2):
        parts.append(("", rng.choice(REPEATED), "0"))
        if commands != ["auto_schedule()"]:
            commands.insert(0, 'keep_last_store("j", "end")')


def try_patterns(bench: Bench, options: argparse.Namespace) -> int:
    faults = matches = 0
    for seed in range(options.first, options.first + options.count):
        rng = Chooser(f"pattern {seed}")
        is_scan = rng.chance(0.7)
        parts = rng.choices(RUNNING if is_scan else SEARCHES, k=rng.choice([1, 1, 2, 3]))
        parts += SEARCHES[-1:] if is_scan and rng.chance(0.15) else []
        commands = random_commands(rng, is_scan, SEARCHES[-1] in parts)
        if len(parts) < 4:
            repeat_a_store(Chooser(f"store {seed}"), parts, commands)
        source, recipe = (options.folder.resolve() / f"{seed}.{end}" for end in ("c", "lua"))
        source.write_text(random_function(rng, parts))
        recipe.write_text("\n".join([f'init("{source.name}", "f")', *commands, ""]))
        sizes = [f"--arg=m={rng.choice([1, 2, 5])}", f"--arg=n={rng.choice([2, 37, 300, 1500])}"]
        target = "--target=sim64" if rng.chance(0.2) else "--target=sim"
        done = run("gpuopt", "check", recipe, target, *sizes, cwd=bench.folder)
        is_refused = done.returncode == 1 and f"{recipe.name}:" in done.stdout
        matches += done.returncode == 0
        if done.returncode and not is_refused:
            faults += 1
            print(f"gpuopt check {recipe} {target} {' '.join(sizes)}\n{done.stdout}", flush=True)
        else:
            source.unlink()
            recipe.unlink()
    print(f"{options.count} patterns: {matches} matched, {faults} faults")
    return int(faults > 0 or 100 * matches < options.least_share * options.count)
