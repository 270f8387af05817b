"""Builds random host code with `gpuopt compile` and with Clang, and compares the runs."""

import argparse
import os
import subprocess

from hostcode import random_host_code, smaller, source
from trial import HERE, Bench, Verdict, crash_site, run

CALLER = HERE / "runner/caller.c"


def output_of(bench: Bench, code: str) -> tuple[str, str]:
    """What the program prints and how it ends, and its trace."""
    bench.must("clang", "-w", code, "caller.o", "-lm", "-o", "program")
    try:
        result = subprocess.run(
            "./program",
            cwd=bench.folder,
            env=os.environ | {"GPUOPT_TRACE": "1"},
            capture_output=True,
            text=True,
            timeout=120,
        )
    except subprocess.TimeoutExpired:
        return "no end", ""
    return f"{result.stdout}status {result.returncode}", result.stderr


def judge(bench: Bench, text: str, target: str) -> Verdict:
    """Its `checks` count the launches."""
    (bench.folder / "kernel.c").write_text(text)
    arguments = ["kernel.c", "--function=f", f"--with={CALLER}", f"--target={target}"]
    compiled = run("gpuopt", "compile", *arguments, cwd=bench.folder)
    if compiled.returncode == 1:
        return Verdict("refused C", compiled.stdout[compiled.stdout.find("error:") :])
    if compiled.returncode:
        return Verdict("crash", crash_site(compiled.stdout))
    (expected, _), (printed, trace) = output_of(bench, "kernel.c"), output_of(bench, "kernel.o")
    if printed != expected:
        return Verdict("miscompile", f"\n{printed}\nin place of\n{expected}")
    return Verdict("matched", checks=trace.count("gpuopt: launch"))


def try_host_code(bench: Bench, options: argparse.Namespace) -> int:
    bench.must("clang", "-c", CALLER)
    faults = launching = 0
    for seed in range(options.first, options.first + options.count):
        block, target = random_host_code(seed), "sim64" if seed % 2 else "sim"
        verdict = judge(bench, source(block), target)
        launching += verdict.checks > 0
        if not verdict.is_fault():
            continue
        faults += 1
        candidates = smaller(block)
        for _ in range(options.shrink):
            if (candidate := next(candidates, None)) is None:
                break
            if judge(bench, source(candidate), target).signature() == verdict.signature():
                block, candidates = candidate, smaller(candidate)
        path = options.folder / f"{seed}.c"
        path.write_text(source(block))
        print(f"{path}: on {target}, {verdict.signature()}", flush=True)
    print(f"{options.count} programs: {launching} matched with launches, {faults} faults")
    return int(faults > 0 or 100 * launching < options.least_share * options.count)
