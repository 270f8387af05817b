"""Checks the transposition library on the simulator: every permutation up to rank 4, or a sample
of ranks 5 to 8. Element types, ways of subscripting and kinds of extent take turns."""

import argparse
import itertools
import math
import random
import subprocess
import sys
from pathlib import Path

TYPES = ["float", "double", "float _Complex", "double _Complex", "double"]
# Enough for several blocks, and for whole tiles beside partial ones.
ELEMENTS = 12_000


def permutations(rank: int, rng: random.Random) -> list[tuple[int, ...]]:
    if rank <= 4:
        return list(itertools.permutations(range(rank)))
    kept = (*rng.sample(range(rank - 1), rank - 1), rank - 1)
    return [tuple(reversed(range(rank))), tuple(rng.sample(range(rank), rank)), kept]


def choose_extents(rank: int, number: int, rng: random.Random) -> list[int]:
    """Odd extents, with a unit one in every second case; even ones allow wide accesses."""
    units = [rng.randrange(rank)] if number % 2 else []
    free = [dim for dim in range(rank) if dim not in units]
    extents = [1] * rank
    step, first = (4, 4) if number % 4 == 2 and rank <= 6 else (2, 3)
    for dim in free:
        extents[dim] = first
    while math.prod(extents) < ELEMENTS:
        extents[rng.choice(free)] += step
    return extents


def write_c(path: Path, order: tuple[int, ...], element: str, sizes: list[str], flat: bool) -> None:
    dims = tuple(range(len(order)))

    def parameter(name: str, by: tuple[int, ...]) -> str:
        return f"*{name}" if flat else name + "".join(f"[{sizes[dim]}]" for dim in by)

    def access(name: str, by: tuple[int, ...]) -> str:
        if not flat:
            return name + "".join(f"[i{dim}]" for dim in by)
        index = f"(long)i{by[0]}"
        for dim in by[1:]:
            index = f"({index} * {sizes[dim]} + i{dim})"
        return f"{name}[{index}]"

    extents = "".join(f"int {size}, " for size in sizes if not size.isdigit())
    loops = "".join(f"  for (int i{d} = 0; i{d} < {sizes[d]}; i{d}++)\n" for d in dims)
    source, target = access("A", dims), access("B", order)
    path.write_text(
        f"void permute({extents}{element} alpha, const {element} {parameter('A', dims)},\n"
        f"             {element} beta, {element} {parameter('B', order)}) {{\n"
        f"{loops}    {target} = alpha * {source} + beta * {target};\n}}\n"
    )


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def check(folder: Path, order: tuple[int, ...], number: int, rng: random.Random) -> bool:
    name = "permute_" + "".join(map(str, order))
    extents = choose_extents(len(order), number, rng)
    element = TYPES[number % len(TYPES)]
    is_constant = number % 7 == 3
    sizes = [str(extent) if is_constant else f"n{dim}" for dim, extent in enumerate(extents)]
    write_c(folder / f"{name}.c", order, element, sizes, flat=number % 3 == 1)

    hints = ", ".join(f"i{dim} = {extent}" for dim, extent in enumerate(extents) if number % 3)
    recipe = folder / f"{name}.lua"
    recipe.write_text(
        f'init("{name}.c", "permute")\n'
        f'print(require("transpose").schedule({{ extents = {{ {hints} }} }}))\n'
    )
    arguments = [
        f"--arg={n}={value}" for n, value in zip(sizes, extents, strict=True) if not is_constant
    ]
    printed = run("gpuopt-translate", "--import-recipe", recipe, "-o", folder / "script.mlir")
    strategy = (printed.stdout + printed.stderr).strip()
    result = run("gpuopt", "check", recipe, *arguments)
    verdict = "ok" if result.returncode == 0 else f"FAILED\n{result.stderr}"
    print(f"{name} {element} {extents}: {strategy} {verdict}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("ranks", type=int, nargs="+")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(1)
    orders = [order for rank in options.ranks for order in permutations(rank, rng)]
    results = [check(options.folder, order, number, rng) for number, order in enumerate(orders)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
