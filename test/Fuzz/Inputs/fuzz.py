#!/usr/bin/env python3
"""Tries random programs under random recipes. Each is refused cleanly, or matches the C."""

import argparse
import functools
import json
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from calls import spell
from commands import COMMANDS, Recipe
from harness import harness
from mutants import MUTATIONS, judge_mutant
from patterns import try_patterns
from products import try_products
from programs import random_program
from shrink import shrink
from skeletons import try_skeletons
from sparse import try_sparse
from syntax import Listing
from trial import Bench, Verdict, list_entry, run
from versions import random_recipe
from whole import try_host_code

RECIPES_PER_PROGRAM = 5
SHRUNK_OF_A_KIND = 3


@functools.lru_cache(maxsize=1)
def listing_of(number: int) -> Listing:
    return Listing(random_program(number))


def pairs(options: argparse.Namespace) -> Iterator[tuple[int, Listing, Recipe]]:
    for seed in range(options.first, options.first + options.count):
        listing = listing_of(seed // RECIPES_PER_PROGRAM)
        yield seed, listing, random_recipe(seed, listing)


def keep(path: Path, listing: Listing, recipe: Recipe, verdict: Verdict) -> None:
    """Writes a lit test that passes once the fault is mended."""
    calls = " ".join(spell(listing, recipe))
    parts = {
        "kernel.c": listing.source(),
        "recipe.lua": recipe.text(),
        "reference.c": harness(listing),
    }
    path.write_text(
        f"{verdict.outcome}: {verdict.message[:1500].strip()}\n\n"
        f"RUN: %fuzz replay %t %s {recipe.target} -- {calls} | FileCheck %s\nCHECK: matched\n\n"
        + "".join(f"//--- {name}\n{text}" for name, text in parts.items())
    )


def shrink_and_keep(
    bench: Bench, path: Path, pair: tuple[Listing, Recipe], verdict: Verdict, budget: int
) -> None:
    def fails(listing: Listing, recipe: Recipe) -> bool:
        return bench.judge(listing, recipe).signature() == verdict.signature()

    listing, recipe = pair
    if budget and verdict.outcome != "hang":
        if failed := re.search(r"in the call (\S+)", verdict.message):
            alone = (replace(recipe, calls=(call,)) for call in recipe.calls)
            recipe = next((r for r in alone if spell(listing, r) == [failed[1]]), recipe)
        program, recipe = shrink(listing.program, recipe, fails, budget)
        listing = Listing(program)
        verdict = bench.judge(listing, recipe)
    keep(path, listing, recipe, verdict)


def campaign(bench: Bench, options: argparse.Namespace) -> int:
    faults: Counter[str] = Counter()
    with (options.folder / f"{options.first}.jsonl").open("w", buffering=1) as record:
        for seed, listing, recipe in pairs(options):
            verdict = bench.judge(listing, recipe)
            row = {"seed": seed, "outcome": verdict.outcome, "checks": verdict.checks}
            row |= {"commands": sorted(verdict.commands), "gist": verdict.signature()}
            row |= {"fallbacks": verdict.fallbacks}
            print(json.dumps(row), file=record)
            if verdict.is_fault():
                faults[verdict.signature()] += 1
                path = options.folder / f"{seed}.test"
                is_new = faults[verdict.signature()] <= SHRUNK_OF_A_KIND
                shrink_and_keep(bench, path, (listing, recipe), verdict, options.shrink * is_new)
                print(f"{path}: {verdict.signature()}", flush=True)
    return report(bench, options)


def report(_: Bench, options: argparse.Namespace) -> int:
    lines = [
        line for path in options.folder.glob("*.jsonl") for line in path.read_text().splitlines()
    ]
    rows = list(map(json.loads, lines))
    matched = [row for row in rows if row["outcome"] == "matched" and row["checks"]]
    refused = [row for row in rows if row["outcome"] == "refused"]
    faults = sum(row["outcome"] not in ("matched", "refused") for row in rows)
    counts = Counter(name for row in matched for name in row["commands"])
    share = 100 * len(matched) // max(len(rows), 1)
    print(f"{len(rows)} pairs: {len(matched)} matched ({share}%),", end=" ")
    print(f"{len(refused)} refused, {faults} faults")
    print(f"{sum(row['checks'] for row in matched)} calls were compared,", end=" ")
    print(f"and {sum(row['fallbacks'] for row in rows)} had earned their fallback")
    print(f"{sum(row['checks'] for row in refused)} refusals named a true conflict")
    print("in matching pairs:", ", ".join(f"{name} {counts[name]}" for name in sorted(COMMANDS)))
    rare = [name for name in COMMANDS if counts[name] < options.least_each]
    if rare:
        print(f"in fewer than {options.least_each} matching pairs: {', '.join(rare)}")
    if share < options.least_share:
        print(f"fewer than {options.least_share}% of the pairs matched")
    return int(bool(faults or rare or share < options.least_share))


def replay(bench: Bench, options: argparse.Namespace) -> int:
    pieces = re.split(r"^//--- (.*)\n", options.test.read_text(), flags=re.MULTILINE)
    parts = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    bench.load(parts["kernel.c"], parts["reference.c"])
    verdict = bench.judge_text(parts["recipe.lua"], options.target, options.calls)
    is_vacuous = verdict.outcome == "matched" and not (verdict.checks or verdict.fallbacks)
    print("nothing compared" if is_vacuous else verdict.outcome, verdict.message, sep="\n")
    return int(verdict.is_fault())


def pack(bench: Bench, options: argparse.Namespace) -> int:
    entries: list[str] = []
    failures = 0
    for seed, listing, recipe in pairs(options):
        if len(entries) == options.accepted:
            break
        verdict = bench.judge(listing, recipe)
        failures += verdict.is_fault()
        if verdict.outcome != "matched" or not verdict.checks:
            continue
        built = run("gpuopt", "build", "recipe.lua", "--target", options.target, cwd=bench.folder)
        if built.returncode:
            print(f"seed {seed} does not build for {options.target}:\n{built.stdout}")
            failures += built.returncode != 1
            continue
        reference, library = f"program{seed // RECIPES_PER_PROGRAM}.so", f"seed{seed}.so"
        shutil.copy(bench.folder / "reference.so", options.folder / reference)
        bench.must("llvm-strip", "out/libf.so", "-o", options.folder.resolve() / library)
        # The runner has no device memory but the simulator's.
        if not options.target.startswith("sim"):
            recipe = replace(
                recipe, calls=tuple(replace(c, is_on_device=False) for c in recipe.calls)
            )
        word = ",regions" if "\n  region " in built.stdout else ""
        calls = [call + word for call in spell(listing, recipe)]
        entries.append(list_entry(reference, library, calls))
    (options.folder / "pairs.txt").write_text("".join(entries))
    shutil.copy(str(shutil.which("gpuopt-fuzz-run")), options.folder / "run")
    size = sum(file.stat().st_size for file in options.folder.iterdir() if file.is_file())
    print(f"{len(entries)} pairs packed in {size / 2**20:.1f} MiB")
    return int(failures > 0 or len(entries) < options.accepted)


def teeth(bench: Bench, options: argparse.Namespace) -> int:
    tried = caught = 0
    for seed, listing, recipe in pairs(options):
        if verdict := judge_mutant(bench, listing, recipe, options.mutation):
            tried, caught = tried + 1, caught + verdict.is_fault()
            print(f"seed {seed}: {verdict.signature() if verdict.is_fault() else 'survives'}")
        if caught == options.enough:
            break
    print(f"{options.mutation}: {caught} of {tried} mutants caught")
    return int(caught < options.enough)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    sub = {}
    for action, name, summary in (
        (campaign, "run", "try pairs, and keep the faults as lit tests"),
        (try_host_code, "host", "try files of host code around nests with `gpuopt compile`"),
        (try_skeletons, "skeletons", "try stencils, convolutions and recurrences"),
        (try_sparse, "sparse", "try sums over uneven rows with `gpuopt check`"),
        (try_patterns, "patterns", "try scans, searches and histograms with `gpuopt check`"),
        (try_products, "products", "try products on the matrix units with `gpuopt check`"),
        (report, "report", "sum up all the runs in a folder"),
        (replay, "replay", "try a kept test again"),
        (pack, "pack", "build matching pairs into a folder for a GPU machine"),
        (teeth, "teeth", "break the compiler's output on purpose, and count what is caught"),
    ):
        sub[name] = commands.add_parser(name, help=summary)
        sub[name].set_defaults(action=action, first=0)
        sub[name].add_argument("folder", type=Path)
    for name in ("run", "host", "skeletons", "patterns", "sparse", "products", "pack", "teeth"):
        sub[name].add_argument("--first", type=int, default=0, help="the first seed")
        sub[name].add_argument("--count", type=int, default=2000, help="the most seeds to try")
    for name in ("run", "host", "skeletons", "patterns", "sparse", "products", "report"):
        sub[name].add_argument(
            "--least-share", type=int, default=50, help="percent that must match"
        )
    for name in ("run", "report"):
        sub[name].add_argument(
            "--least-each", type=int, default=0, help="matching pairs for each command"
        )
    for name in ("run", "host"):
        sub[name].add_argument(
            "--shrink", type=int, default=80, help="the most tries to shrink a fault; 0 for none"
        )
    sub["replay"].add_argument("test", type=Path)
    sub["replay"].add_argument("target")
    sub["replay"].add_argument("calls", nargs="+", metavar="N,M[,WORD]...")
    sub["pack"].add_argument("--target", default="sm_90")
    sub["pack"].add_argument("--accepted", type=int, default=500, help="how many pairs to pack")
    sub["teeth"].add_argument("mutation", choices=MUTATIONS)
    sub["teeth"].add_argument("--enough", type=int, default=10, help="stop at this many caught")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    with closing(Bench(options.folder / f"{options.action.__name__}{options.first}")) as bench:
        return int(options.action(bench, options))


if __name__ == "__main__":
    sys.exit(main())
