"""Breaks the compiler from outside, by leaving out a pass or editing the IR that it prints."""

import re

from calls import spell
from commands import Recipe
from syntax import Listing
from trial import Bench, Verdict, judge_refusal, run

MUTATIONS = ("barrier", "guard", "legality", "example")
# The pipeline gpuopt-codegen, less gpuopt-check-legality.
UNCHECKED = """normalize-loops form-kernels lower-reductions stage-windows materialize-stages
    pipeline-copies contract-temporaries pad-tiles place-barriers specialize generate-loops"""


def launch_ir(bench: Bench, passes: list[str]) -> str:
    """The IR of the bench's recipe after `passes`, or nothing if they fail."""
    bench.must("gpuopt-translate", "--import-recipe", "recipe.lua", "-o", "script.mlir")
    flags = ["--transform-interpreter", *(f"--gpuopt-{name}" for name in ["erase-script", *passes])]
    result = run("gpuopt-opt", "script.mlir", *flags, "-o", "launch.mlir", cwd=bench.folder)
    return "" if result.returncode else (bench.folder / "launch.mlir").read_text()


def without_barrier(ir: str) -> str:
    return re.sub(r"\n *gpu\.barrier.*", "", ir, count=1)


def without_guard(ir: str) -> str:
    """The last test of the last kernel, which is one of a partial tile, always holds."""
    always = r"\1%always = arith.constant true\nscf.if %always {"
    return re.sub(r"(.*gpu\.launch .*\n) *scf\.if %\w+ \{", always, ir, flags=re.DOTALL)


def judge_mutant(bench: Bench, listing: Listing, recipe: Recipe, mutation: str) -> Verdict | None:
    """None if the mutation does not apply to this pair."""
    names = {command.name for command in recipe.commands}
    if {"barrier": "copy_to_shared", "guard": "tile_by_index"}.get(mutation) not in {None, *names}:
        return None
    verdict = bench.judge(listing, recipe)
    if verdict.outcome != ("matched" if mutation in ("barrier", "guard") else "refused"):
        return None
    if not verdict.checks:
        return None
    if mutation == "example":
        # The second iteration is moved one step along its first loop.
        moved = re.sub(
            r"(then iteration \(\w+=)(\d+)", lambda m: f"{m[1]}{int(m[2]) + 1}", verdict.message
        )
        return judge_refusal(listing, moved) if moved != verdict.message else None

    if mutation == "legality":
        original, mutant = "", launch_ir(bench, UNCHECKED.split())
    else:
        original = launch_ir(bench, ["codegen"])
        mutant = without_barrier(original) if mutation == "barrier" else without_guard(original)
    if mutant == original:
        return None
    (bench.folder / "mutant.mlir").write_text(mutant)
    status, _ = bench.compile("mutant.mlir", recipe.target)
    return None if status else bench.execute(spell(listing, recipe))
