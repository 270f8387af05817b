"""Random loop nests over unsigned arrays, whose arithmetic is exact and never undefined."""

import random
from dataclasses import dataclass, field

# Counters lie in [0, n] or [0, 5], so every subscript below stays inside this size.
SIZE = "[2 * n + 16]"
RANKS = {"A": 2, "B": 2, "x": 1, "P": 2, "Q": 2, "y": 1}
INPUTS = ("A", "B", "x")
OUTPUTS = ("P", "Q", "y")


@dataclass
class Program:
    source: str = ""
    # The counters around the deepest statement, outermost first.
    loops: list[str] = field(default_factory=list)
    arrays: set[str] = field(default_factory=set)


class Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.program = Program()
        self.scalars = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def header(self, name: str, outer: list[str]) -> str:
        first = self.rng.choice(["0", "0", "0", "1", "2"])
        end = self.rng.choice(["n", "n", "n - 1", "5"] if outer else ["n", "n - 1"])
        if outer and self.chance(0.15):
            first, end = self.rng.choice([(outer[-1], "n"), (first, outer[-1])])
        elif outer and self.chance(0.07):
            self.program.arrays.add("x")
            end = f"(int)(x[{outer[-1]}] % 5)"
        step = self.rng.choice([1, 1, 1, 1, 2, 3])
        if self.chance(0.15):
            return f"for (int {name} = {end} - 1; {name} >= {first}; {name} -= {step})"
        return f"for (int {name} = {first}; {name} < {end}; {name} += {step})"

    def subscript(self, counters: list[str]) -> str:
        one, other = self.rng.choice(counters), self.rng.choice(counters)
        offset = self.rng.randrange(3)
        plain = [one, one, f"{one} + {offset}", f"{one} + {offset}"]
        rare = [f"{one} + {other}", f"2 * {one}", f"n + 5 - {one}", f"{one} / 2", str(offset)]
        return self.rng.choice(rare if self.chance(0.25) else plain)

    def element(self, array: str, subscripts: list[str]) -> str:
        self.program.arrays.add(array)
        return array + "".join(f"[{subscript}]" for subscript in subscripts)

    def read(self, counters: list[str]) -> str:
        array = self.rng.choice(OUTPUTS if self.chance(0.08) else INPUTS)
        return self.element(array, [self.subscript(counters) for _ in range(RANKS[array])])

    def target(self, counters: list[str]) -> str:
        if self.chance(0.1):
            array = self.rng.choice(OUTPUTS)
            return self.element(array, [self.subscript(counters) for _ in range(RANKS[array])])
        if len(counters) == 1 or self.chance(0.1):
            return self.element("y", counters[:1])
        return self.element(self.rng.choice("PQ"), counters[:2])

    def assignment(self, counters: list[str], scalars: list[str], target: str = "") -> str:
        terms = [f"{self.read(counters)} * {self.read(counters)}", self.rng.choice(counters)]
        if scalars and not target:
            terms.append(self.rng.choice(scalars))
        operator = self.rng.choice(["+=", "+=", "^="] if target else ["=", "+=", "+="])
        text = f"{target or self.target(counters)} {operator} {' + '.join(terms)};"
        one, other = self.rng.choice(counters), self.rng.choice(counters)
        guards = [f"{one} > 0", f"{one} % 2 == 0", f"{one} <= {other} + 1", f"{one} < n - 2"]
        if self.chance(0.15):
            return f"if ({self.rng.choice(guards)}) {text}"
        return f"if ({self.read(counters)} > 40) {text}" if self.chance(0.1) else text

    def loop(self, names: list[str], outer: list[str], scalars: list[str], total: str) -> list[str]:
        """The loops `names`, the innermost of which adds to `total` if there is one."""
        counters = [*outer, names[0]]
        if len(counters) > len(self.program.loops):
            self.program.loops = counters
        lines = [self.header(names[0], outer) + " {"]
        if len(names) == 1:
            lines.append(self.assignment(counters, scalars, total))
            if self.chance(0.25):
                lines.append(self.assignment(counters, scalars))
            return [*lines, "}"]

        if not total and self.chance(0.3 * len(counters)):
            self.scalars += 1
            scalar = f"s{self.scalars}"
            lines.append(f"unsigned {scalar} = {self.read(counters)};")
            lines += self.loop(names[1:], counters, scalars, scalar)
            return [*lines, self.assignment(counters, [scalar]), "}"]
        if self.chance(0.15):
            lines.append(self.assignment(counters, scalars))
        for _ in range(2 if self.chance(0.2) else 1):
            lines += self.loop(names[1:], counters, scalars, total)
        return [*lines, "}"]


def random_program(rng: random.Random) -> Program:
    writer = Writer(rng)
    body = writer.loop(["i", "j", "k"][: rng.choice([1, 2, 2, 3, 3])], [], [], "")
    parameters = [
        f"{'const ' if name in INPUTS else ''}unsigned {name}{SIZE * rank}"
        for name, rank in RANKS.items()
    ]
    writer.program.source = "\n".join([f"void f(int n, {', '.join(parameters)}) {{", *body, "}\n"])
    return writer.program
