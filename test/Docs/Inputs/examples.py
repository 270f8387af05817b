"""Runs the examples of a page of the manual in the current folder, and compares their output.

    examples.py PAGE [--update]

| Fenced block | Meaning |
| one that begins with a comment that is a file name | that file |
| `c` that defines a function | the source for the `lua` blocks after it |
| `lua`, and then `text` | a recipe, and what it prints; `init` and `print_code()` are implied |
| `console` | commands after `$ `, each followed by what it prints |
"""

import difflib
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
FILE_NAME = re.compile(r"(?://|--) (\w+\.\w+)\n")
FUNCTION = re.compile(r"^(?:void|int|float|double) (\w+)\(.*\) \{$", re.M)


def output_of(command: str) -> str:
    return subprocess.run(
        command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ).stdout


def run_recipe(recipe: str, function: str) -> str:
    # On one line with the first command, so that messages count lines as the page does.
    start = "" if "init(" in recipe else f'init("source.c", "{function}") '
    end = "" if "print" in recipe else "print_code()\n"
    Path("recipe.lua").write_text(start + recipe + end)
    return output_of("gpuopt-translate --import-recipe recipe.lua -o recipe.mlir")


def run_session(session: str) -> str:
    commands = re.findall(r"^\$ (.*)$", session, re.M)
    return "".join(f"$ {command}\n{output_of(command)}" for command in commands)


def main() -> int:
    page = Path(sys.argv[1])
    old = page.read_text()
    function, recipe, runs = "", "", 0

    def visit(block: re.Match[str]) -> str:
        nonlocal function, recipe, runs
        language, body = block.groups()
        if name := FILE_NAME.match(body):
            Path(name[1]).write_text(body)
        if language == "c" and (defined := FUNCTION.search(body)):
            function = defined[1]
            Path("source.c").write_text(body)
        elif language == "text" and recipe:
            body, runs = run_recipe(recipe, function), runs + 1
        elif language == "console":
            body, runs = run_session(body), runs + 1
        recipe = body if language == "lua" else ""
        return f"```{language}\n{body}```"

    new = BLOCK.sub(visit, old)
    if not runs:
        sys.exit(f"{page} has no examples")
    if sys.argv[2:] == ["--update"]:
        page.write_text(new)
        return 0
    sys.stdout.writelines(
        difflib.unified_diff(old.splitlines(True), new.splitlines(True), str(page), "the output")
    )
    return int(new != old)


if __name__ == "__main__":
    sys.exit(main())
