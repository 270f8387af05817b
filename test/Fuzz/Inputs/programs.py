"""Random loop nests. Their subscripts stay inside the arrays, and their values are small."""

import random
from dataclasses import dataclass, replace

from syntax import (
    FIELDS,
    Array,
    Assign,
    Bound,
    Declare,
    Expression,
    If,
    Jump,
    Loop,
    Node,
    Program,
    Reference,
    accesses,
    affine,
)

ROWS = Array("row", "int", 1, contents="OFFSETS")
LENGTHS = Array("len", "int", 1, contents="INDICES", limit=Bound(constant=6))
INDICES = Array("idx", "int", 1, contents="INDICES", limit=Bound(1, 0, 2))
# It is longer than any outermost loop.
PERMUTATION = Array("perm", "int", 1, contents="PERMUTATION", least=Bound(1, 1, 64))
# The depths of a program's nests.
SHAPES = [[1], [2], [2], [2], [2], [3], [3], [3], [1, 1], [2, 1], [2, 2], [4]]
UNSIGNED_COUNTERS = ("unsigned", "unsigned long")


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


class Writer:
    def __init__(self, rng: Chooser) -> None:
        self.rng = rng
        self.type = rng.choice([*FIELDS, "float", "float", "float", "int", "unsigned"])
        self.is_integer = FIELDS[self.type][0] not in "fd"
        self.is_ordered = "Complex" not in self.type
        # Plain programs take most schedules, and odd ones try the analyses.
        self.oddity = rng.choice([0.2, 0.4, 0.6, 1, 1.6])
        self.has_early_counters = rng.chance(0.15)
        self.limits = [Bound(n=1), Bound(m=1)]
        if rng.chance(0.2):
            self.limits = [Bound(constant=rng.choice([6, 8, 13, 16, 24, 33])) for _ in range(2)]
        self.inputs = [self.array(name, rank) for name, rank in (("A", 2), ("B", 2), ("x", 1))]
        self.outputs = [
            self.array(name, rank) for name, rank in zip("yzPQR", (1, 1, 2, 2, 3), strict=True)
        ]
        self.written: list[Array] = []
        self.names = 0

    def odd(self, probability: float) -> bool:
        return self.rng.chance(probability * self.oddity)

    def array(self, name: str, rank: int) -> Array:
        flat = self.rng.chance(0.3)
        if name != "B" and self.odd(0.12):
            members = (self.type, self.rng.choice([self.type, "short"]), self.type)
            return Array(name, f"struct {name}_item", rank, flat, members=members)
        return Array(name, "short" if name == "B" and self.odd(0.2) else self.type, rank, flat)

    def variable(self, rank: int) -> Array:
        self.names += 1
        return Array(f"{'st'[rank]}{self.names}", self.type, rank, local=True, least=Bound(0, 0, 3))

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

    def term(self, scope: Scope) -> Expression:
        one, other = self.read(scope, self.inputs), self.read(scope, self.inputs)
        if self.written and self.odd(0.15):
            return Expression("$", (self.read(scope, self.written),))
        if scope.counters and self.type == "float" and self.odd(0.05):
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
            test = self.rng.choice(["$ > 0", "$ < 3"]) if self.is_ordered else "$ != 0"
            return Expression(test, (self.read(scope, arrays),))
        names = [counter.name for counter in scope.counters] or ["n"]
        i, j = self.rng.choice(names), self.rng.choice(names)
        tests = [f"{i} > 0", f"{i} % 2 == 0", f"{i} <= {j} + 1", f"{i} + 2 < n", f"{i} != {j}"]
        tests += [f"{i} == 2", f"{i} + {j} < m", "n > m", f"({i} + {j}) % 3 != 1"]
        count = 2 if self.odd(0.2) else 1
        return affine(self.rng.choice([" && ", " || "]).join(self.rng.sample(tests, count)))

    def update(self) -> str:
        forms = ["T += V;"] * 8 + ["T -= V;", "T = T + V;", "T = 2 * T + V;"]
        if self.is_integer:
            forms += ["T ^= V;", "T |= V;", "T &= V;", "T *= 2 * (V) + 1;"]
        elif self.is_ordered:
            suffix = "f" if self.type == "float" else ""
            forms += [f"T = fmax{suffix}(T, V);", f"T = fmin{suffix}(V, T);"]
        if self.is_ordered:
            forms += ["if (V > T) T = V;", "T = V < T ? V : T;"]
        return self.rng.choice(forms)

    def target(self, scope: Scope) -> Reference:
        counters = scope.counters
        if scope.variables and self.odd(0.15):
            return self.inside(self.rng.choice(scope.variables), scope)
        if counters and self.odd(0.07):
            name, table = self.rng.choice([("H", INDICES), ("S", PERMUTATION)])
            counter = counters[0] if table is PERMUTATION else self.rng.choice(counters)
            return Reference(Array(name, self.type, 1), (self.lookup(table, counter),))
        rank = max(1, len(counters) - self.rng.choice([0, 0, 1]) if len(counters) < 3 else 2)
        array = self.rng.choice([a for a in self.outputs if a.rank == rank + (len(counters) > 3)])
        subscripts = [counter.plus(0) for counter in counters[: array.rank]]
        if not counters or self.odd(0.5 if scope.cursors else 0.12):
            subscripts = [self.subscript(scope) for _ in range(array.rank)]
        elif self.rng.chance(0.15):
            subscripts.reverse()
        self.written.append(array)
        return self.element(array, subscripts, writes=True)

    def assignment(self, scope: Scope, target: Reference | None = None) -> Assign:
        terms = [self.term(scope) for _ in range(self.rng.choice([1, 1, 2]))]
        others = [v for v in scope.variables if not scope.total or v != scope.total.array]
        if others and self.rng.chance(0.7):
            terms.append(Expression("$", (self.inside(others[-1], scope),)))
        is_update = target is not None or self.rng.chance(0.5)
        target = target or self.target(scope)
        if target.subscripts and not target.array.local and self.odd(0.12):
            terms.append(Expression("$", (self.neighbour(target, scope),)))
        return Assign(target, self.update() if is_update else "T = V;", tuple(terms))

    def neighbour(self, target: Reference, scope: Scope) -> Reference:
        """A read that makes a loop carry a dependence."""
        by_name = {counter.name: counter for counter in scope.counters}
        subscripts = [
            by_name[s.text].plus(self.rng.choice([0, 1, -by_name[s.text].least]))
            if s.text in by_name
            else s
            for s in target.subscripts
        ]
        return replace(target, subscripts=tuple(subscripts))

    def guarded(self, scope: Scope, *nodes: Node) -> list[Node]:
        if not self.odd(0.15):
            return list(nodes)
        otherwise = (self.assignment(scope),) if self.rng.chance(0.3) else ()
        return [If(self.condition(scope), nodes, otherwise)]

    def header(self, name: str, scope: Scope) -> tuple[Loop, Counter]:
        rng = self.rng
        least = rng.choice([0, 0, 0, 1, 1, 2])
        bound = rng.choice(self.limits)
        if scope.counters and rng.chance(0.2):
            bound = Bound(constant=rng.choice([1, 3, 3, 4, 5, 8]))
        step = rng.choice([2, 3, -1, -1, -2]) if self.odd(0.25) else 1
        kind = rng.choice(["long", "short", *UNSIGNED_COUNTERS]) if self.odd(0.15) else "int"
        if step < -1 and kind in UNSIGNED_COUNTERS:
            kind = "long"
        kind = "" if self.has_early_counters else kind
        is_signed = kind not in UNSIGNED_COUNTERS
        first, end = affine(str(least)), affine(str(bound))

        outer = rng.choice(scope.counters) if scope.counters else None
        if outer and outer.is_signed and self.odd(0.2):
            shape = rng.randrange(5)
            if shape == 0:
                first, least = outer.plus(1), outer.least + 1
            elif shape == 1:
                first, least, end = outer.plus(0), outer.least, outer.plus(3)
            elif shape == 2:
                first, least = affine(f"{outer.name} / 2"), 0
            else:
                end = outer.plus(shape - 3)
            bound = end.end if shape in (1, 3, 4) else bound
        elif outer and self.odd(0.06):
            first, end = (Expression("$", (Reference(ROWS, (outer.plus(d),)),)) for d in (0, 1))
            least, bound = 0, outer.end + outer.end + outer.end
        elif outer and self.odd(0.05):
            end, bound = self.lookup(LENGTHS, outer), LENGTHS.limit
        elif is_signed and rng.chance(0.2):
            end = affine(f"{bound} - 1")
        elif self.odd(0.06):
            end = Expression(f"({bound} < 10 ? {bound} : 10)", (), f"min({bound}, 10)")

        spelling = "<=" if step > 0 and is_signed and rng.chance(0.1) else ""
        if step == -1 and (not is_signed or rng.chance(0.3)):
            spelling = "i-- >"
        elif step == 1 and (first.text, end.text) == ("0", str(bound)) and rng.chance(0.05):
            spelling = "!="
        return Loop(name, first, end, step, kind, spelling), Counter(name, least, bound, is_signed)

    def declare(self, scope: Scope) -> Declare:
        if not self.odd(0.25):
            value = self.rng.choice([Expression("0"), self.term(scope)])
            return Declare(Reference(self.variable(0)), value)
        variable = self.variable(1)
        if self.rng.chance(0.3):
            return Declare(Reference(variable), Expression("{0}"))
        counter = Counter("q", 0, variable.least)
        term = self.term(replace(scope, counters=(*scope.counters, counter)))
        fill = Assign(Reference(variable, (counter.plus(0),)), "T = V;", (term,))
        return Declare(
            Reference(variable), None, (Loop("q", affine("0"), affine("3"), body=(fill,)),)
        )

    def scratch(self, scope: Scope) -> tuple[list[Node], Scope]:
        """Fills all or part of a parameter that the rest of the iteration uses like a variable."""
        array = Array("W", self.type, 1, least=Bound(constant=3))
        end = self.rng.choice([Bound(constant=3)] * 3 + [Bound(constant=2), *self.limits])
        counter = Counter("q", 0, end)
        term = self.term(replace(scope, counters=(*scope.counters, counter)))
        fill = Assign(Reference(array, (counter.plus(0),)), "T = V;", (term,))
        loop = Loop("q", affine("0"), affine(str(end)), body=(fill,))
        return self.guarded(scope, loop), replace(scope, variables=(*scope.variables, array))

    def body(self, names: str, scope: Scope) -> list[Node]:
        rng = self.rng
        nodes: list[Node] = []
        if rng.chance(0.06):
            nodes, scope = self.scratch(scope)
        if self.odd(0.03):
            nodes.append(Jump(self.condition(scope), rng.choice(["continue", "continue", "break"])))
        if not names:
            if self.odd(0.12):
                nodes.append(declaration := self.declare(scope))
                scope = replace(scope, variables=(*scope.variables, declaration.target.array))
            total = scope.total
            if total and total.array.local:
                total = self.inside(total.array, scope)
            nodes += self.guarded(scope, self.assignment(scope, total))
            return nodes + (self.guarded(scope, self.assignment(scope)) if self.odd(0.25) else [])

        if not scope.total and rng.chance(0.2 * len(scope.counters)):
            declaration = self.declare(scope)
            scope = replace(scope, variables=(*scope.variables, declaration.target.array))
            inner = self.loop(names, replace(scope, total=declaration.target))
            store = self.assignment(scope)
            result = Expression("$", (self.inside(declaration.target.array, scope),))
            return [*nodes, declaration, *inner, replace(store, terms=(result, *store.terms[:1]))]
        if not scope.total and rng.chance(0.15):
            start = replace(self.assignment(scope), form="T = V;")
            return [*nodes, start, *self.loop(names, replace(scope, total=start.target))]
        nodes += self.loop(names, scope)
        if self.odd(0.2):
            nodes += self.loop(names[: rng.choice([1, 2])], scope)
        return nodes + ([self.assignment(scope)] if self.odd(0.1) else [])

    def loop(self, names: str, scope: Scope) -> list[Node]:
        loop, counter = self.header(names[0], scope)
        inner = replace(scope, counters=(*scope.counters, counter))
        nodes: list[Node] = []
        body: list[Node] = []
        if self.odd(0.08):
            cursor = Reference(replace(self.variable(0), type="int"))
            nodes.append(Declare(cursor, Expression("0")))
            body += self.guarded(inner, Assign(cursor, "T += V;", (Expression("2"),)))
            end = counter.end + counter.end + Bound(constant=1)
            inner = replace(inner, cursors=(*inner.cursors, Expression("$", (cursor,), None, end)))
        nodes.append(replace(loop, body=(*body, *self.body(names[1:], inner))))
        if self.has_early_counters and self.rng.chance(0.25):
            nodes.append(Assign(self.target(scope), "T += V;", (Expression(counter.name),)))
        return self.guarded(scope, *nodes) if self.rng.chance(0.3) else nodes

    def program(self) -> Program:
        rng = self.rng
        nodes: list[Node] = []
        scope, result = Scope(), None
        if rng.chance(0.2):
            nodes.append(declaration := self.declare(scope))
            variable = declaration.target.array
            scope = Scope((), (variable,), declaration.target if rng.chance(0.6) else None)
            result = declaration.target if variable.rank == 0 and rng.chance(0.5) else None
        for depth in rng.choice(SHAPES):
            nodes += self.loop("ijkl"[:depth], scope)
        if scope.variables and not result:
            last = Expression("$", (self.inside(scope.variables[0], scope),))
            nodes.append(Assign(self.target(Scope()), "T += V;", (last,)))
        return Program(tuple(nodes), "long" if self.odd(0.15) else "int", result)


def random_program(seed: int) -> Program:
    """Long programs take the compiler long, and find little that short ones do not."""
    rng = Chooser(f"program {seed}")
    most_accesses = rng.choice([5, 6, 8, 8, 10, 12, 16])
    while len(accesses((program := Writer(rng).program()).body)) > most_accesses:
        pass
    return program
