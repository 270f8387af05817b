"""Random loop nests. Their subscripts stay inside the arrays, and their loops end."""

from dataclasses import replace

from arithmetic import (
    COMPLEX,
    COMPLEX_FUNCTIONS,
    DELICATE,
    REAL_FUNCTIONS,
    SUMS,
    extrema,
    suffix,
    tests,
)
from expressions import INDICES, Chooser, Counter, ExpressionWriter, Scope, constant
from syntax import (
    BYTE,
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
# It is longer than any outermost loop.
PERMUTATION = Array("perm", "int", 1, contents="PERMUTATION", least=Bound(1, 1, 64))
# The depths of a program's nests.
SHAPES = [[1], [2], [2], [2], [2], [3], [3], [3], [1, 1], [2, 1], [2, 2], [4]]
UNSIGNED_COUNTERS = ("unsigned", "unsigned long")


class Writer(ExpressionWriter):
    def target(self, scope: Scope) -> Reference:
        counters = scope.counters
        if scope.variables and self.odd(0.15):
            return self.inside(self.rng.choice(scope.variables), scope)
        if self.globals and self.rng.chance(0.15):
            return self.inside(self.rng.choice(self.globals), scope)
        if counters and self.odd(0.07):
            name, table = self.rng.choice([("H", INDICES), ("S", PERMUTATION)])
            name, table = ("H", INDICES) if self.cap_type == BYTE else (name, table)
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
        if target.subscripts and not target.array.is_variable and self.odd(0.12):
            terms.append(Expression("$", (self.neighbour(target, scope),)))
        return Assign(target, self.rng.choice(self.forms) if is_update else "T = V;", tuple(terms))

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
        if not (self.odd(0.15) or (self.cap_type and self.rng.chance(0.25))):
            return list(nodes)
        otherwise = (self.assignment(scope),) if self.rng.chance(0.3) else ()
        return [If(self.condition(scope), nodes, otherwise)]

    def repeated(self, scope: Scope, nodes: list[Node]) -> list[Node]:
        """Sometimes puts a `while` around the nodes, whose test may read what they write."""
        if not self.rng.chance(0.025):
            return nodes
        arrays = self.written if self.written and self.rng.chance(0.7) else self.inputs
        test = Expression(self.rng.choice(tests(self.types)), (self.read(scope, arrays),))
        return [If(test, tuple(nodes), repeats=True)]

    def library_call(self, scope: Scope) -> Assign:
        """Its result is only stored, since nothing that used it could be compared."""
        function = self.rng.choice(self.rng.choice([REAL_FUNCTIONS, COMPLEX_FUNCTIONS]))
        real = self.rng.choice(["float", "double"])
        self.names += 1
        subscripts = tuple(counter.plus(0) for counter in scope.counters[:2])

        def element(stem: str, is_complex: bool, contents: str, roundings: int = 0) -> Reference:
            name, type = f"{stem}{self.names}", COMPLEX[real] if is_complex else real
            array = Array(name, type, len(subscripts), contents=contents, roundings=roundings)
            return Reference(array, subscripts)

        stems = "FG"[: function.text.count("$")]
        operands = tuple(element(stem, function.takes_complex, "OPERANDS") for stem in stems)
        target = element("E", function.gives_complex, function.measure, function.roundings)
        value = Expression(function.text.replace("@", suffix(real)), operands)
        return Assign(target, "T = V;", (value,))

    def byte_header(self, name: str) -> tuple[Loop, Counter]:
        """It wraps for some values of `cap`, and ends for all."""
        first, step, spelling = self.rng.choice([(0, 7, ""), (1, 5, ""), (240, 1, "!=")])
        loop = Loop(name, affine(str(first)), Expression("cap"), step, BYTE, spelling)
        return loop, Counter(name, 0, Bound(constant=256), is_signed=False)

    def header(self, name: str, scope: Scope) -> tuple[Loop, Counter]:
        rng = self.rng
        is_short = all(counter.end.constant < 256 for counter in scope.counters)
        if self.cap_type == BYTE and is_short and rng.chance(0.6):
            return self.byte_header(name)
        least = rng.choice([0, 0, 0, 1, 1, 2])
        bound = rng.choice(self.limits)
        if scope.counters and rng.chance(0.2):
            bound = Bound(constant=rng.choice([1, 3, 3, 4, 5, 8]))
        step = rng.choice([2, 3, -1, -1, -2]) if self.odd(0.25) else 1
        kind = rng.choice(["long", "short", *UNSIGNED_COUNTERS]) if self.odd(0.15) else "int"
        if step < -1 and kind in UNSIGNED_COUNTERS:
            kind = "long"
        kind = "long" if self.cap_type == "long" and rng.chance(0.6) else kind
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
        loop = Loop(name, first, end, step, kind, spelling)
        if self.cap_type not in ("", BYTE) and step > 0 and not spelling and rng.chance(0.5):
            if is_signed and end.text == str(bound) and rng.chance(0.5):
                loop = replace(loop, end=Expression(f"({bound} < cap ? {bound} : cap)"))
            else:
                loop = replace(loop, is_capped=True)
        return loop, Counter(name, least, bound, is_signed)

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
            if self.calls_library:
                nodes += [self.library_call(scope) for _ in range(rng.choice([1, 2]))]
                if rng.chance(0.7):
                    return nodes
            total = scope.total
            if total and total.array.is_variable:
                total = self.inside(total.array, scope)
            nodes += self.repeated(scope, self.guarded(scope, self.assignment(scope, total)))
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
        return self.repeated(scope, self.guarded(scope, *nodes) if self.rng.chance(0.3) else nodes)

    def fold(self) -> Program:
        """One update of a total or of each row's result, which schedules are keen to reorder."""
        rng = self.rng
        outer, i = self.header("i", Scope())
        inner, j = self.header("j", Scope((i,)))
        loops, scope = rng.choice([([outer], Scope((i,))), *[([outer, inner], Scope((i, j)))] * 3])
        is_total = len(loops) == 1 or rng.chance(0.2)
        target = self.element(self.outputs[0], [rng.choice([i, i, j]).plus(0)], writes=True)
        target = Reference(self.variable(0)) if is_total else target
        form = rng.choice(rng.choice([SUMS, (*DELICATE, DELICATE[0]), tuple(extrema(self.types))]))
        term = rng.choice([self.term(scope), Expression("$", (self.read(scope, self.inputs),))])
        body: tuple[Node, ...] = (Assign(target, form, (term,)),)
        for loop in reversed(loops):
            body = (replace(loop, body=body),)
        body = (Declare(target, self.term(Scope())), *body) if is_total else body
        return Program(body, "int", target if is_total else None, self.cap_type, self.contracts)

    def program(self) -> Program:
        rng = self.rng
        if self.is_fold:
            return self.fold()
        nodes: list[Node] = []
        scope, result = Scope(), None
        if self.globals and rng.chance(0.4):
            # A pointer to one element, which a call can aim at a file-scope variable.
            out = Array("out", self.globals[0].type, 1, flat=True)
            nodes.append(self.assignment(scope, Reference(out, (constant(0),))))
        if rng.chance(0.25):
            nodes.append(declaration := self.declare(scope))
            variable = declaration.target.array
            scope = Scope((), (variable,), declaration.target if rng.chance(0.6) else None)
            result = declaration.target if variable.rank == 0 and rng.chance(0.5) else None
        is_shallow = self.calls_library or self.cap_type == BYTE
        for depth in rng.choice([shape for shape in SHAPES if max(shape) < 3 or not is_shallow]):
            nodes += self.loop("ijkl"[:depth], scope)
        if scope.variables and not result:
            last = Expression("$", (self.inside(scope.variables[0], scope),))
            nodes.append(Assign(self.target(Scope()), "T += V;", (last,)))
        size_type = "long" if self.odd(0.15) or self.cap_type == "long" else "int"
        return Program(tuple(nodes), size_type, result, self.cap_type, self.contracts)


def random_program(seed: int) -> Program:
    """Long programs take the compiler long, and find little that short ones do not."""
    rng = Chooser(f"program {seed}")
    most_accesses = rng.choice([5, 6, 8, 8, 10, 12, 16])
    while len(accesses((program := Writer(rng).program()).body)) > most_accesses:
        pass
    ways = ("addresses", "struct", "tables") if rng.chance(0.3) else ()
    return replace(program, passing=frozenset(way for way in ways if rng.chance(0.6)))
