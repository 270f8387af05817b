"""The types and arrays of a random program, and its subscripts, terms and conditions."""

import random
from dataclasses import dataclass, replace

from arithmetic import (
    FOLDED,
    MIXTURES,
    SINGLES,
    conversions,
    extrema,
    roundings,
    tests,
    updates,
)
from syntax import (
    BYTE,
    Array,
    Bound,
    Expression,
    Reference,
    affine,
    is_complex,
    is_real,
)

SWITCH = Array("use", "int", 1, contents="SWITCH")
CAP_TYPES = ["int", "long", "long", "unsigned", "unsigned long", "unsigned long", BYTE]
INDICES = Array("idx", "int", 1, contents="INDICES", limit=Bound(1, 0, 2))


@dataclass(frozen=True)
class Counter:
    """Its values lie in [least, end)."""

    name: str
    least: int
    end: Bound
    is_signed: bool = True

    def plus(self, offset: int) -> Expression:
        text = f"{self.name} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else self.name
        return affine(text, self.end + Bound(constant=max(offset, 0)))


@dataclass(frozen=True)
class Scope:
    counters: tuple[Counter, ...] = ()
    variables: tuple[Array, ...] = ()
    # What the innermost loop is to update.
    total: Reference | None = None
    # Subscripts that are variables which a loop advances.
    cursors: tuple[Expression, ...] = ()


def constant(value: int) -> Expression:
    return affine(str(value), Bound(constant=value + 1))


class Chooser(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability


class ExpressionWriter:
    def __init__(self, rng: Chooser) -> None:
        self.rng = rng
        # Beside the library's inexact results, only integers can be compared in every schedule.
        self.calls_library = rng.chance(0.12)
        self.is_fold = not self.calls_library and rng.chance(0.12)
        self.types = rng.choice(
            FOLDED if self.is_fold else MIXTURES if rng.chance(0.3) else SINGLES
        )
        self.types = ["int"] if self.calls_library else self.types
        self.type = self.types[0]
        self.contracts = not is_real(self.type) or (not self.is_fold and rng.chance(0.4))
        self.may_round = not self.contracts and not any(map(is_complex, self.types))
        self.forms = updates(self.types, self.may_round)
        self.forms = (extrema(self.types) if rng.chance(0.2) else []) or self.forms
        self.cap_type = rng.choice(CAP_TYPES) if rng.chance(0.2) else ""
        self.has_hints = rng.chance(0.08)
        # Plain programs take most schedules, and odd ones try the analyses.
        self.oddity = rng.choice([0.2, 0.4, 0.6, 1, 1.6])
        self.has_early_counters = rng.chance(0.15) and self.cap_type != BYTE
        self.limits = [Bound(n=1), Bound(m=1)]
        if rng.chance(0.2):
            self.limits = [Bound(constant=rng.choice([6, 8, 13, 16, 24, 33])) for _ in range(2)]
        self.inputs = [self.array(name, rank) for name, rank in (("A", 2), ("B", 2), ("x", 1))]
        self.outputs = [
            self.array(name, rank) for name, rank in zip("yzPQR", (1, 1, 2, 2, 3), strict=True)
        ]
        self.nullable = replace(self.array("O", 1), contents="OPTIONAL")
        self.written: list[Array] = []
        self.names = 0
        ranks = rng.choice([[0], [0], [0, 0], [1], [0, 1]]) if rng.chance(0.12) else []
        self.globals = [replace(self.variable(r), local=False, is_global=True) for r in ranks]

    def odd(self, probability: float) -> bool:
        return self.rng.chance(probability * self.oddity)

    def array(self, name: str, rank: int) -> Array:
        flat, type = self.rng.chance(0.3), self.rng.choice(self.types)
        if name != "B" and self.odd(0.12):
            members = (type, self.rng.choice([type, "short"]), type)
            return Array(name, f"struct {name}_item", rank, flat, members=members)
        type = "short" if name == "B" and self.odd(0.2) else type
        return Array(name, type, rank, flat, declared="" if flat else self.hint())

    def hint(self) -> str:
        """A declared size that leaves out ghost cells, or that is more than there is."""
        return self.rng.choice(["n", "n", "m", "2", "1024", ""]) if self.has_hints else ""

    def variable(self, rank: int) -> Array:
        self.names += 1
        name, type = f"{'st'[rank]}{self.names}", self.rng.choice(self.types)
        return Array(name, type, rank, local=True, least=Bound(constant=3))

    def element(
        self, array: Array, subscripts: list[Expression], writes: bool = False
    ) -> Reference:
        member = "." + self.rng.choice("ac" if writes else "abc") if array.members else ""
        return Reference(array, tuple(subscripts), member)

    def lookup(self, table: Array, counter: Counter) -> Expression:
        read = Reference(table, (counter.plus(0),))
        return Expression("$", (read,), None, table.limit | table.least)

    def subscript(self, scope: Scope, one: Counter | None = None) -> Expression:
        if not scope.counters:
            return constant(self.rng.randrange(3))
        one, other = one or self.rng.choice(scope.counters), self.rng.choice(scope.counters)
        i, j, both = one.name, other.name, one.end + other.end
        if scope.cursors and self.rng.chance(0.4):
            return self.rng.choice(scope.cursors)
        if self.has_hints and self.rng.chance(0.25):
            return self.lookup(INDICES, one)
        if not self.odd(0.2):
            return one.plus(self.rng.choice([0, 0, 0, 1, 2, -min(one.least, 1), -one.least]))
        return self.rng.choice(
            [
                affine(f"{i} + {j}", both),
                affine(f"{i} + {j}", both),
                affine(f"2 * {i} + {self.rng.randrange(2)}", one.end + one.end),
                affine(f"{one.end} - 1 - {i}", one.end),
                affine(f"{i} + {other.end} - {j}", both),
                affine(f"{i} / {self.rng.choice([2, 3])}", one.end),
                affine(f"{i} % 3", Bound(constant=3)),
                affine(f"({i} + 1) % ({one.end})", one.end),
                Expression(f"{i} > 0 ? {i} - 1 : 0", (), f"max({i} - 1, 0)", one.end),
                Expression(f"(int)floorf(0.5f * {i} + 0.25f * {j})", (), None, both),
                self.lookup(INDICES, one),
                constant(self.rng.randrange(3)),
            ]
        )

    def inside(self, variable: Array, scope: Scope) -> Reference:
        """A reference to a local variable."""
        if variable.rank == 0:
            return Reference(variable)
        choices = [constant(self.rng.randrange(3))]
        for counter in scope.counters:
            is_short = counter.end == Bound(constant=3)
            choices += [counter.plus(0)] * 8 if is_short else []
            choices += [affine(f"{counter.name} % 3")] if self.odd(0.3) else []
        return Reference(variable, (self.rng.choice(choices),))

    def read(self, scope: Scope, arrays: list[Array]) -> Reference:
        array = self.rng.choice(arrays)
        counters = self.rng.sample(scope.counters, min(array.rank, len(scope.counters)))
        if self.rng.chance(0.7):
            counters.sort(key=scope.counters.index)
        subscripts = [self.subscript(scope, counter) for counter in counters]
        subscripts += [self.subscript(scope) for _ in range(array.rank - len(subscripts))]
        return self.element(array, subscripts)

    def interpolation(self, counter: Counter) -> Expression:
        place = f"0.25f * {counter.name}"
        left, right = (
            self.element(self.inputs[2], [Expression(text, (), None, counter.plus(1).end)])
            for text in (f"(int)floorf({place})", f"(int)floorf({place}) + 1")
        )
        return Expression(f"($ + ({place} - floorf({place})) * ($ - $))", (left, right, left))

    def optional(self, scope: Scope) -> Expression:
        """Reads an array that may be null, as the C learns from the pointer or from a flag."""
        read = self.read(scope, [self.nullable])
        if self.rng.chance(0.5):
            return Expression("(O ? $ : 1)", (read,))
        return Expression("($ ? $ : 1)", (Reference(SWITCH, (constant(0),)), read))

    def term(self, scope: Scope) -> Expression:
        one, other = self.read(scope, self.inputs), self.read(scope, self.inputs)
        if self.written and self.odd(0.15):
            return Expression("$", (self.read(scope, self.written),))
        if self.globals and self.rng.chance(0.3):
            return Expression("$", (self.inside(self.rng.choice(self.globals), scope),))
        if self.rng.chance(0.04):
            return self.optional(scope)
        if self.may_round and self.rng.chance(0.12):
            text = self.rng.choice(roundings(self.types))
            return Expression(text, tuple(self.read(scope, self.inputs) for c in text if c == "$"))
        if self.rng.chance(0.3 if len(self.types) > 1 else 0.1):
            text = self.rng.choice(conversions(self.types))
            return Expression(text, (one,) * text.count("$"))
        if scope.counters and self.types == ["float"] and self.odd(0.08):
            return self.interpolation(self.rng.choice(scope.counters))
        if self.odd(0.08):
            condition = self.condition(scope)
            return Expression(f"({condition.text} ? $ : 1)", (*condition.reads, one))
        if scope.counters and self.rng.chance(0.15):
            return Expression(f"(int){self.rng.choice(scope.counters).name}")
        return self.rng.choice([Expression("$ * $", (one, other)), Expression("$", (one,))])

    def condition(self, scope: Scope) -> Expression:
        if self.rng.chance(0.35):
            arrays = self.written if self.written and self.odd(0.2) else self.inputs
            return Expression(self.rng.choice(tests(self.types)), (self.read(scope, arrays),))
        names = [counter.name for counter in scope.counters] or ["n"]
        i, j = self.rng.choice(names), self.rng.choice(names)
        if self.cap_type not in ("", BYTE) and self.rng.chance(0.7):
            # An unsigned difference would wrap in ordinary calls.
            is_signed = all(c.is_signed for c in scope.counters) and "unsigned" not in self.cap_type
            radii = [f"{j} - {i} <= cap && {i} - {j} <= cap", f"{i} - cap <= {j}"] * 2
            return affine(self.rng.choice([f"{i} < cap", f"{i} >= cap", *radii * is_signed]))
        facts = [f"{i} > 0", f"{i} % 2 == 0", f"{i} <= {j} + 1", f"{i} + 2 < n", f"{i} != {j}"]
        facts += [f"{i} == 2", f"{i} + {j} < m", "n > m", f"({i} + {j}) % 3 != 1"]
        count = 2 if self.odd(0.2) else 1
        return affine(self.rng.choice([" && ", " || "]).join(self.rng.sample(facts, count)))
