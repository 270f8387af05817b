"""Checks the examples in the pass reference: pass_examples.py REFERENCE PROGRAM...

The first line of a program names the passes that it shows. A recipe goes through the whole
pipeline, and an MLIR file through those passes alone. An example is a diff, whose lines must occur
in this order in the IR before and after the pass.
"""

import re
import subprocess
import sys
from pathlib import Path

DUMP = re.compile(r"^// -----// IR Dump (Before|After) .*\(gpuopt-(.*)\).*\n", re.MULTILINE)


def read_examples(reference: str) -> dict[str, list[str]]:
    examples = {}
    for section in reference.split("### `-gpuopt-")[1:]:
        diff = re.search(r"```diff\n(.*?)```", section, re.DOTALL)
        examples[section.split("`")[0]] = diff[1].splitlines() if diff else []
    return examples


def run(program: Path, passes: list[str]) -> dict[tuple[str, str], str]:
    """The IR before and after each pass. Its messages follow the first."""
    names = ",".join(f"gpuopt-{name}" for name in passes)
    if program.suffix == ".lua":
        module = subprocess.check_output(
            ["gpuopt-translate", "--import-recipe", program], text=True
        )
        pipeline = ["--transform-interpreter", "--gpuopt-lower=target=sm_90"]
    else:
        module = program.read_text()
        pipeline = [f"--gpuopt-{name}" for name in passes]
    printing = [f"--mlir-print-ir-{when}={names}" for when in ("before", "after")]
    command = ["gpuopt-opt", *pipeline, *printing, "--mlir-print-local-scope"]
    command.append("--mlir-disable-threading")
    log = subprocess.run(command, input=module, capture_output=True, text=True, check=False).stderr
    parts = DUMP.split(log)
    dumps: dict[tuple[str, str], str] = {}
    for when, name, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        dumps.setdefault((when, name), text)
    return dumps


def occurs(patterns: list[str], lines: list[str], names: dict[str, str]) -> bool:
    """`...` stands for any text, and each `%name` for one value throughout."""
    if not patterns:
        return True
    regex = ""
    new: list[str] = []
    for piece in re.split(r"( ?\.\.\. ?|%\w+| +)", patterns[0]):
        if piece.strip() == "...":
            regex += ".*"
        elif piece.isspace():
            regex += " +"
        elif not piece.startswith("%"):
            regex += re.escape(piece)
        elif piece in names:
            regex += re.escape(names[piece]) + r"\b"
        elif piece in new:
            regex += rf"\{new.index(piece) + 1}\b"
        else:
            regex += r"(%[\w#-]+)"
            new.append(piece)
    for at, line in enumerate(lines):
        match = re.fullmatch(regex, line.strip())
        if match:
            bound = names | dict(zip(new, match.groups(), strict=True))
            if occurs(patterns[1:], lines[at + 1 :], bound):
                return True
    return False


def fault_in(example: list[str], before: str, after: str) -> str | None:
    messages = [line[5:] for line in example if line.startswith("  // ")]
    code = [line for line in example if not line.startswith("  // ") and line[1:].strip() != "..."]
    old = [line[1:].strip() for line in code if line[0] != "+"]
    new = [line[1:].strip() for line in code if line[0] != "-"]
    if not messages and old == new:
        return "it shows nothing"
    for patterns, text in ((old, before), (new, after)):
        for count in range(1, len(patterns) + 1):
            if not occurs(patterns[:count], text.splitlines(), {}):
                return f"'{patterns[count - 1]}' has no match in\n{text}"
    if not all(message in before for message in messages):
        return f"the messages differ:\n{before}"
    if old != new and occurs(old, after.splitlines(), {}) and occurs(new, before.splitlines(), {}):
        return "it holds without the pass"
    return None


def main() -> None:
    examples = read_examples(Path(sys.argv[1]).read_text())
    faults = []
    for program in map(Path, sys.argv[2:]):
        passes = program.read_text().splitlines()[0].split()[1:]
        dumps = run(program, passes)
        for name in passes:
            before, after = (dumps.get((when, name), "") for when in ("Before", "After"))
            if fault := fault_in(examples.pop(name), before, after):
                faults.append(f"the example of gpuopt-{name}, with {program}: {fault}")
    faults += [f"no program shows gpuopt-{name}" for name in examples]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
