"""Compiles and runs one pair of a program and a recipe, and says what came of it."""

import functools
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from calls import spell
from commands import UNSUPPORTED, Recipe
from conflicts import judge_example
from harness import harness
from syntax import Listing

HERE = Path(__file__).parent
LOCATED = re.compile(r"^(recipe\.lua|kernel\.c):\d+(:\d+)?: error: ", re.MULTILINE)
TRIED = re.compile(r"^tried\t(\w+)\t(true|false)\t?(.*)", re.MULTILINE)
# A message in the compiler's own terms is a fault too.
INTERNAL = re.compile(
    r"could not be analysed|'\w+\.[\w.]+' op |does not dominate|failed to|attempt to|bad argument"
    r"|\b(commands|core|auto)[/.]\w+(\.lua)?:\d+|internal|nil value|unexpected"
)
# The reference traps where C is undefined, and the runner then skips that call.
UNDEFINED = "signed-integer-overflow,integer-divide-by-zero,float-cast-overflow"


@dataclass(frozen=True)
class Verdict:
    # `matched`, `refused`, or a kind of fault.
    outcome: str
    message: str = ""
    # The commands that succeeded.
    commands: frozenset[str] = frozenset()
    # Whether the example of a refusal was confirmed, or how many calls were compared.
    checks: int = 0
    # The calls that fell back, as they had earned.
    fallbacks: int = 0

    def is_fault(self) -> bool:
        return self.outcome not in ("matched", "refused")

    def signature(self) -> str:
        """What stays the same while a fault is shrunk."""
        gist = "" if self.outcome == "false example" else self.message.partition("\n")[0]
        gist = re.sub(r"^.*?error:|'\w+'|-?\d+|(: thread|: element|#).*", "", gist)
        return f"{self.outcome}: {' '.join(gist.split())[:90]}"


def run(*command: str | Path, cwd: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


@functools.cache
def libgcc() -> str:
    """It has the products and quotients of complex numbers."""
    return run("clang", "-print-libgcc-file-name", cwd=HERE).stdout.strip()


def list_entry(reference: str, library: str, calls: list[str]) -> str:
    """A line of the runner's pairs.txt."""
    return " ".join([f"./{reference}", f"./{library}", *calls]) + "\n"


class Bench:
    """A folder, and a compiler that stays running."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.server: subprocess.Popen[str] | None = None
        self.texts = ("", "")
        self.has_reference = False

    def close(self) -> None:
        if self.server:
            self.server.communicate()
        shutil.rmtree(self.folder)

    def must(self, *command: str | Path) -> None:
        result = run(*command, cwd=self.folder)
        if result.returncode:
            raise RuntimeError(f"{command[0]} fails in {self.folder}:\n{result.stdout}")

    def load(self, source: str, harness: str) -> None:
        """The reference is compiled once for a program, when its first recipe is accepted."""
        if self.texts != (source, harness):
            self.texts, self.has_reference = (source, harness), False
            (self.folder / "kernel.c").write_text(source)
            (self.folder / "reference.c").write_text(harness)

    def build_reference(self) -> None:
        if not self.has_reference:
            files = [HERE / "runner/reference.h", HERE / "runner/quotient.h", "kernel.c"]
            includes = [f"--include={file}" for file in files]
            traps = [f"-fsanitize={UNDEFINED}", f"-fsanitize-trap={UNDEFINED}"]
            flags = ["-w", "-fPIC", "-ffp-contract=off", *traps, *includes]
            self.must("clang", *flags, "-c", "reference.c")
            self.must(
                "ld",
                "-shared",
                "-s",
                "-zmax-page-size=4096",
                "-znoseparate-code",
                "-Bsymbolic",
                "reference.o",
                libgcc(),
                "-o",
                "reference.so",
            )
            self.has_reference = True

    def compile(self, file: str, target: str) -> tuple[int, str]:
        """The exit status and the messages of `gpuopt build`."""
        errors = self.folder / "stderr"
        if not self.server:
            with errors.open("w") as stderr:
                command = ["gpuopt-fuzz-compile", str(self.folder / "runtime.a")]
                pipe = subprocess.PIPE
                self.server = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=stderr, text=True
                )
        assert self.server.stdin and self.server.stdout
        (self.folder / "kernels.o").unlink(missing_ok=True)
        (self.folder / "regions/libf.so").unlink(missing_ok=True)
        print(self.folder / file, target, sep="\n", file=self.server.stdin, flush=True)
        if answer := self.server.stdout.readline():
            return int(answer), (self.folder / "log").read_text().replace(f"{self.folder}/", "")
        self.server.communicate()
        status, self.server = self.server.returncode, None
        return min(status, -1), errors.read_text()

    def execute(self, calls: list[str]) -> Verdict:
        """Links what the compiler wrote, and runs it."""
        self.build_reference()
        if (library := self.folder / "regions/libf.so").exists():
            library.replace(self.folder / "libf.so")
            calls = [f"{call},regions" for call in calls]
        else:
            stub = run("clang", "-w", "-fPIC", "-ffp-contract=off", "-c", "stub.c", cwd=self.folder)
            if stub.returncode:
                return Verdict("bad stub", stub.stdout)
            kernels = list(self.folder.glob("kernels.o"))
            self.must("ld", "-shared", "stub.o", *kernels, "runtime.a", libgcc(), "-o", "libf.so")
        (self.folder / "pairs.txt").write_text(list_entry("reference.so", "libf.so", calls))
        result = run("gpuopt-fuzz-run", ".", cwd=self.folder)
        if compared := re.search(r"matched in (\d+) calls, fell back in (\d+)", result.stdout):
            return Verdict("matched", checks=int(compared[1]), fallbacks=int(compared[2]))
        return Verdict("miscompile", result.stdout.replace(f"{self.folder}/", ""))

    def judge_text(self, recipe: str, target: str, calls: list[str]) -> Verdict:
        (self.folder / "recipe.lua").write_text(recipe)
        status, log = self.compile("recipe.lua", target)
        if status < 0:
            return (
                Verdict("hang") if status == -signal.SIGPROF else Verdict("crash", crash_site(log))
            )
        tried = TRIED.findall(log)
        errors = [line for line in log.splitlines() if ": error: " in line or line[:6] == "error:"]
        for message in [m for _, ok, m in tried if ok == "false"] + errors:
            if INTERNAL.search(message):
                return Verdict("internal message", f"{message}\n{log}")
        if status:
            located = LOCATED.search(log)
            return (
                Verdict("refused", log[located.start() :]) if located else Verdict("no line", log)
            )
        commands = {name for name, ok, _ in tried if ok == "true"}
        commands |= set(re.findall(r"^(\w+)\(", recipe, re.MULTILINE)) - {"try", "init"}
        if commands & set(UNSUPPORTED):
            return Verdict("ignored command", log)
        result = self.execute(calls)
        return replace(result, message=result.message or log, commands=frozenset(commands))

    def judge(self, listing: Listing, recipe: Recipe) -> Verdict:
        self.load(listing.source(), harness(listing))
        verdict = self.judge_text(recipe.text(), recipe.target, spell(listing, recipe))
        return judge_refusal(listing, verdict.message) if verdict.outcome == "refused" else verdict


def judge_refusal(listing: Listing, message: str) -> Verdict:
    # Every generated program is in the subset, though data may hide a size from some schedules.
    if message.startswith("kernel.c") and not re.search(
        "how much of|data-dependent trip|of the table|would need a copy", message
    ):
        return Verdict("refused C", message)
    # The model knows the sizes and the arrays by their plain names only.
    is_true = None if listing.program.passing else judge_example(listing, message)
    outcome = "false example" if is_true is False else "refused"
    return Verdict(outcome, message, checks=int(bool(is_true)))


def crash_site(trace: str) -> str:
    """The trace, headed by the assertion or the first of the compiler's own functions."""
    site = re.search(r"Assertion .*|terminate.*|gpuopt::[\w:]+", trace)
    return f"{site[0] if site else ''}\n{trace}"
