"""Random recipes over all commands. They lean towards legal schedules, but many are not."""

import re

from calls import is_delicate, random_calls
from commands import (
    FINISHING,
    LOOP_QUERIES,
    PLACEMENT,
    PLAIN_QUERIES,
    QUERIES,
    RESHAPING,
    UNSUPPORTED,
    Command,
    Recipe,
    lua,
)
from expressions import Chooser
from syntax import BYTE, Assign, Declare, Line, Listing, Loop, accesses, own_accesses, walk


def guess_kind(loop: Loop) -> str:
    """Whether a loop looks `parallel`, like a `reduction`, or `sequential`."""
    private = {node.target.array for node in walk(loop.body) if isinstance(node, Declare)}
    touched = accesses(loop.body)
    kind = "parallel"
    for array in {reference.array for reference, writes in touched if writes} - private:
        references = [reference for reference, _ in touched if reference.array == array]
        columns = ({r.subscripts[at].text for r in references} for at in range(array.rank))
        if {loop.counter} in columns:
            continue
        updates = [n for n in walk(loop.body) if isinstance(n, Assign) and n.target.array == array]
        if len(references) != 2 * len(updates) or not all(n.is_update() for n in updates):
            return "sequential"
        kind = "reduction"
    return kind


def numbered_statements(listing: Listing) -> list[Line]:
    """The first line of each run of assignments in a loop."""
    statements: list[Line] = []
    previous = -1
    for number, line in listing.lines.items():
        if line.loops and any(writes for _, writes in own_accesses(line.node)):
            statements += [] if number == previous + 1 else [line]
            previous = number
    return statements


def only_permutation_hides(listing: Listing) -> bool:
    """Whether `assume_parallel` is a true claim for the outermost loops."""
    lines = listing.lines.values()
    if any(loop.first.reads or loop.end.reads for line in lines for loop in line.loops):
        return False
    # Subscripts in a loop that is not counted depend on data too.
    if listing.program.cap_type or any(line.is_repeated for line in lines):
        return False
    return all(
        reference.array.name == "S"
        or (not reference.array.flat or reference.array.rank == 1)
        and all(re.fullmatch(r"\w( [-+] \d)?", s.text) for s in reference.subscripts)
        for reference, _ in accesses(listing.program.body)
        if reference.array in listing.written
    )


class Scheduler:
    def __init__(self, rng: Chooser, listing: Listing) -> None:
        self.rng, self.listing = rng, listing
        self.commands: list[Command] = []
        self.statements = numbered_statements(listing)
        self.tries = rng.chance(0.94)
        # The late dialect numbers its statements.
        self.is_late = rng.chance(0.5)
        self.kernels = 0
        self.fact = "True"
        self.is_delicate = is_delicate(listing)
        # The factor by which the entries of the size table are off.
        self.size_error = rng.choice([" / 2", " * 3 + 2000"]) if rng.chance(0.04) else ""
        self.is_deep = any(len(line.loops) > 2 for line in self.statements)
        small, large = (
            rng.randint(2, 7),
            rng.choice([9, 11, 13, 17] if self.is_deep else [13, 19, 37, 67]),
        )
        self.sizes = [(0, small), (small, 0), (1, 1), (small, large), (large, rng.randint(2, 18))]
        self.sizes.append((rng.choice([8, 16, 24]), rng.choice([8, 16])))
        self.focus(self.statements)

    def focus(self, candidates: list[Line]) -> None:
        """Chooses the statement that the next commands are about."""
        weights = [1 if c.loops[-1].counter == "q" else len(c.loops) ** 3 for c in candidates]
        line = self.rng.choices(candidates, weights)[0]
        self.statement, self.root = self.statements.index(line), line.loops[0]
        self.order = [loop.counter for loop in line.loops]
        self.kinds = {loop.counter: guess_kind(loop) for loop in line.loops}
        self.arrays = sorted({r.array.name for r, _ in accesses(line.loops[-1].body)})
        self.short = {loop.counter for loop in line.loops if loop.end.text.isdigit()}
        self.controls: set[str] = set()
        self.mapped: dict[str, str] = {}

    def call(self, name: str, *arguments: object) -> None:
        self.commands.append(Command(name, tuple(map(lua, arguments)), self.tries))

    def on_statement(self, name: str, *arguments: object) -> None:
        self.call(name, *([self.statement] if self.is_late else []), *arguments)

    def on_statements(self, name: str, *arguments: object) -> None:
        inside = [at for at, s in enumerate(self.statements) if s.loops[0] is self.root]
        everything = list(range(len(self.statements)))
        numbers = self.rng.choice([inside, inside, [self.statement], everything])
        self.call(name, *([numbers] if self.is_late else []), *arguments)

    def spell(self, loop: str) -> str | int:
        """A loop's name, its dimension, or a guess at its level."""
        if self.is_late and self.rng.chance(0.2):
            return self.order.index(loop) + 1
        return self.mapped.get(loop, loop) if self.rng.chance(0.6) else loop

    def new_loop(self, like: str, stem: str) -> str:
        name = f"{stem}{len(self.kinds)}"
        self.kinds[name] = self.kinds[like]
        return name

    def rename(self, loop: str) -> str:
        name = self.order[self.order.index(loop)] = self.new_loop(loop, "r")
        self.short |= {name} if loop in self.short else set()
        return name

    def shuffled(self, order: list[str]) -> list[str]:
        order = list(order)
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            order.insert(self.rng.randrange(len(order)), order.pop(self.rng.randrange(len(order))))
        return order

    def size_table(self) -> dict[str, str]:
        arrays = [array for array in self.listing.parameters if array.flat]
        counts = {array.name: self.listing.count(array) + self.size_error for array in arrays}
        if "struct" in self.listing.program.passing:
            # Its members are `void *`, whose entries count bytes.
            counts = {a.name: f"({counts[a.name]}) * {a.element_bytes()}" for a in arrays}
        table = {name: self.listing.with_sizes(count) for name, count in counts.items()}
        return table if self.rng.chance(0.97) else {}

    def set_up(self) -> None:
        rng = self.rng
        if rng.chance(0.1):
            n, m = self.sizes[-1]
            fact = rng.choice(["n > 3", "m >= 1", "n <= 24", "m <= n", f"n == {n}", f"m == {m}"])
            self.fact = fact
            self.call("known", *(["n", n] if fact.startswith("n ==") else [fact]))
        if rng.chance(0.06):
            values = zip("nm", rng.choice(self.sizes), strict=True)
            self.call("specialize", dict(rng.sample(list(values), rng.choice([1, 2]))))
        if rng.chance(0.05) and not self.is_delicate:
            self.call("fast_math")
        if rng.chance(0.04):
            self.call("tunable", "width", [4, 8])
            self.call("constraint", rng.chance(0.9), "too wide")
        if rng.chance(0.02):
            self.call(rng.choice(UNSUPPORTED), 0, 1)
        has_scatter = "S" in self.arrays
        if rng.chance(0.8 if has_scatter else 0.05) and only_permutation_hides(self.listing):
            self.on_statement("assume_parallel", self.order[0])
            self.kinds[self.order[0]] = "parallel"

    def privatize(self) -> None:
        has_scratch = any(r.array.name == "W" for r, _ in accesses(self.root.body))
        if self.rng.chance(0.7 if has_scratch else 0.04):
            at = self.rng.randrange(max(1, len(self.order) - 1))
            array = "W" if has_scratch else self.rng.choice(self.arrays)
            self.on_statement("privatize", self.order[at], array)
            self.kinds |= dict.fromkeys(self.order[: at + 1] if has_scratch else [], "parallel")

    def permit_reductions(self) -> None:
        for loop in [] if self.is_delicate else self.order:
            if self.rng.chance(0.55 if self.kinds[loop] == "reduction" else 0.03):
                is_atomic = self.rng.chance(0.9 if "H" in self.arrays else 0.3)
                self.on_statement("reduce", loop, *([{"combine": "atomic"}] if is_atomic else []))
                self.kinds[loop] = "parallel"

    def reshape(self, name: str) -> None:
        rng, loop = self.rng, self.rng.choice(self.order)
        level, spelt = self.order.index(loop) + 1, self.spell(loop)
        amount = rng.choice([-2, -1, 1, 1, 2, 3])
        if name in ("shift", "scale"):
            self.on_statements(name, spelt, amount)
        elif name in ("shift_to", "peel"):
            self.on_statement(name, spelt, amount)
        elif name in ("reverse", "fuse", "distribute", "distribute_by_index"):
            self.on_statements(name, spelt)
        elif name == "skew":
            factors = [rng.choice([0, 1, 1, 2, -1]) for _ in range(level - 1)]
            self.on_statements(name, spelt, [*factors, rng.choice([1, 1, 1, -1, 2])])
        elif name == "nonsingular":
            span = range(len(self.order))
            rows = [
                [rng.choice([0, 0, 1, -1]) if c < r else int(c == r) for c in span] for r in span
            ]
            self.on_statement(name, rng.sample(rows, len(rows)) if rng.chance(0.4) else rows)
        elif name == "split":
            limit = rng.choice(["4", "n - 2", "m", self.order[0], "3"])
            test = f"{rng.choice([loop, f'L{level}'])} {rng.choice(['<', '<=', '>'])} {limit}"
            self.on_statement(name, spelt, test)
        elif name == "original":
            self.call(name)
        elif name == "rename_index":
            new = rng.choice(["tx", "ty", "by"]) if self.mapped else self.rename(loop)
            self.on_statement(name, spelt, new)
        elif name == "permute":
            self.order = rng.sample(self.order, len(self.order))
            self.on_statement(name, self.order[: rng.randint(1, len(self.order) + 2)])
        elif name == "normalize_index":
            self.on_statement(name, spelt)
        elif name == "collapse":
            first = max(0, level - 2)
            loops = self.order[first : first + rng.choice([2, 2, 3])]
            self.order[first : first + len(loops)] = [merged := self.new_loop(loops[-1], "e")]
            self.on_statement(name, loops, merged)
        else:
            self.tile_by_level(loop, level)

    def tile_by_level(self, loop: str, level: int) -> None:
        outer = self.rng.randint(1, level)
        if self.rng.chance(0.3):
            self.order.insert(outer - 1, self.order.pop(level - 1))
            return self.call("tile", self.statement, loop, outer)
        size, control = self.rng.choice([0, 1, 2, 3, 4, 8]), self.new_loop(loop, "c")
        self.call("tile", self.statement, loop, size, outer, "", control, self.rng.randrange(2))
        self.order.insert(outer - 1, self.order.pop(level - 1) if size == 1 else control)
        self.short.add(loop)

    def tile(self, share: float) -> None:
        rng = self.rng
        candidates = [loop for loop in self.order if loop not in self.controls] or self.order
        loops = [loop for loop in candidates if rng.chance(share)] or [rng.choice(candidates)]
        loops = sorted(
            rng.sample(loops, min(len(loops), rng.choice([1, 2, 2, 3]))), key=loops.index
        )
        names: dict[str, object] = {}
        controls = [self.new_loop(loop, loop[0] * 2) for loop in loops]
        widths = [2, 2, 4] if self.controls else [1, 2, 3, 4, 4, 4, 5, 8, 8, 16, 32]
        for at, (loop, control) in enumerate(zip(loops, controls, strict=True), 1):
            names[f"l{at}_control"] = control
            self.short |= {loop, control} if loop in self.short else {loop}
            if rng.chance(0.1):
                names[f"l{at}_tile"] = self.rename(loop)
            if rng.chance(0.1):
                names[f"l{at}_aligned"] = True
        start = rng.choice([0, 0, 0, 1]) if not self.controls else len(self.controls)
        start = min(start, len(self.order) - 1)
        self.order = self.shuffled(self.order[:start] + controls + self.order[start:])
        self.controls |= set(controls[: 0 if self.controls else None])
        method = [0] if rng.chance(0.15) else []
        sizes = [rng.choice(widths) for _ in loops]
        self.on_statement("tile_by_index", loops, sizes, names, self.order, *method)

    def map(self) -> None:
        rng = self.rng
        lists: dict[str, list[object]] = {"block": [], "thread": []}
        chosen = [
            loop
            for loop in self.order
            if rng.chance(0.8 if self.kinds[loop] == "parallel" else 0.07)
        ]
        is_block = {loop: loop in self.controls or loop not in self.short for loop in chosen}
        for loop in rng.sample(chosen, len(chosen)):
            kind = "block" if is_block[loop] != rng.chance(0.12) else "thread"
            entries = lists[kind]
            if entries and isinstance(entries[-1], str) and rng.chance(0.15):
                entries[-1] = [entries[-1], loop]
            elif len(entries) < 3:
                entries.append(loop)
            else:
                continue
            self.mapped[loop] = kind[0] + "xyz"[len(entries) - 1]
        self.kernels += 1
        name = "cudaize5arg" if self.is_late and rng.chance(0.1) else "cudaize"
        parameters: list[object] = [[]] if self.is_late and rng.chance(0.5) else []
        self.on_statement(name, f"kernel{self.kernels}", self.size_table(), lists, *parameters)

    def place(self, name: str) -> None:
        rng = self.rng
        array = self.arrays.pop(rng.randrange(len(self.arrays))) if self.arrays else "A"
        inner = [loop for loop in self.order if not self.mapped.get(loop, "").startswith("b")]
        bounded = [loop for at, loop in enumerate(inner) if self.short >= set(inner[at:])]
        is_staged = name.startswith(("copy_to_shared", "copy_to_registers", "datacopy"))
        if is_staged and not bounded and rng.chance(0.7):
            return
        loop = rng.choice(bounded if bounded and rng.chance(0.85) else self.order)
        start = self.mapped.get(loop, loop)
        options: list[object] = [rng.chance(0.2), rng.choice([-1, -1, 0]), 1]
        options += [rng.choice([1, 4]), rng.chance(0.6)]
        if name == "copy_to_shared":
            layouts: list[object] = [1, 4, -16, {"padding": -32}, {"transposed": True}, {}, {}]
            layouts += [{"swizzle": rng.choice([1, 1, 2])}]
            is_computed = any("f * " in line and f"{array}[" in line for line in self.listing.text)
            layouts += [{"window": rng.choice([2, 8, 32])}] * (14 if is_computed else 0)
            if self.arrays and rng.chance(0.06):
                layouts = [{"pack": "pair"}]
                self.on_statement(name, start, self.arrays.pop(0), layouts[0])
            self.on_statement(name, start, array, rng.choice(layouts))
            around = [o for o in self.order[: self.order.index(loop)] if o not in self.mapped]
            if around and rng.chance(0.5):
                self.on_statement("pipeline", around[-1], rng.choice([1, 2, 2, 3]))
        elif name == "copy_to_registers":
            self.on_statement(name, start, array)
        elif name == "datacopy":
            self.call(name, self.statement, self.spell(loop), array, ["c0", "c1"], *options)
        elif name == "datacopy_privatized":
            fixed = [o for o in self.order[self.order.index(loop) :] if o in self.mapped]
            self.call(name, self.statement, start, array, fixed, *options)
        else:
            inputs = [a.name for a in self.listing.parameters if a not in self.listing.written]
            if name == "copy_to_texture" and inputs and array not in inputs:
                array = inputs[-1]
            filters = name == "copy_to_texture" and "- __builtin_floorf" in self.listing.source()
            options = ["x", {"filter": "linear"}] if filters else [array]
            self.call(name, *options)

    def finish(self, name: str) -> None:
        rng = self.rng
        free = [loop for loop in self.order if loop not in self.mapped] or self.order
        loop = self.spell(rng.choice([*free, free[-1], free[-1]]))
        if name == "unroll_to_depth":
            self.call(name, rng.choice([1, 2]))
        elif name == "launch_bounds":
            self.call(name, "kernel1", rng.choice([1, 2]))
        elif name.startswith("unroll"):
            jam = [{"jam": False}] if name == "unroll" and rng.chance(0.2) else []
            self.on_statement(name, loop, rng.choice([0, 1, 2, 2, 3, 4]), *jam)
        else:
            self.on_statement(name, loop)

    def query(self, name: str) -> None:
        if name in LOOP_QUERIES:
            self.on_statement(name, self.rng.choice(self.order))
        elif name in PLAIN_QUERIES:
            self.call(name)
        else:
            self.call(name, self.statement if name == "cur_indices" else self.order)

    def schedule_nest(self) -> None:
        rng = self.rng
        self.privatize()
        reduces_first = rng.chance(0.8)
        if reduces_first:
            self.permit_reductions()
        for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 3])):
            self.reshape(rng.choice([*RESHAPING, "collapse", "fuse"]))
        shares: list[list[float]] = [[], [0.8], [0.8], [0.8], [0.8], [1], [0.5], [0.7, 0.3]]
        for share in rng.choice(shares):
            self.tile(share)
        if not reduces_first:
            self.permit_reductions()
        for phase in range(2):
            if rng.chance(0.08):
                self.reshape(rng.choice(RESHAPING))
            if rng.chance(0.05):
                self.finish(rng.choice(FINISHING))
            if rng.chance(0.25):
                self.query(rng.choice(QUERIES))
            if phase == 0 and rng.chance(0.96):
                self.map()
        for _ in range(rng.choice([0, 0, 1, 1, 2, 3])):
            self.place(rng.choice(PLACEMENT + ["copy_to_shared"] * 6 + ["copy_to_registers"] * 3))
        for _ in range(rng.choice([0, 0, 1, 1, 2])):
            self.finish(rng.choice(FINISHING + ["unroll", "vectorize"] * 3))

    def register_tiles(self) -> None:
        """The shape of a tuned matrix product, which chance alone would hardly find."""
        rng = self.rng
        points = [loop for loop in self.order if self.kinds[loop] == "parallel"][:2]
        steps = [loop for loop in self.order if loop not in points]
        blocks, threads, slabs = (
            [stem + loop for loop in loops]
            for stem, loops in (("block_", points), ("thread_", points), ("slab_", steps[:1]))
        )

        def tile(loops: list[str], sizes: list[int], controls: list[str], order: list[str]) -> None:
            names = {f"l{at}_control": control for at, control in enumerate(controls, 1)}
            self.on_statement(
                "tile_by_index", loops, rng.choices(sizes, k=len(loops)), names, order
            )

        tile(points + steps[:1], [4, 8, 8], blocks + slabs, blocks + slabs + points + steps)
        tile(points, [2, 4], threads, blocks + slabs + threads + steps + points)
        lists = {"block": blocks, "thread": threads[::-1]}
        self.on_statement("cudaize", "kernel1", self.size_table(), lists)
        written = {array.name for array in self.listing.written}
        for array in (array for array in self.arrays if rng.chance(0.75)):
            if array in written:
                self.on_statement("copy_to_registers", (slabs + threads)[0], array)
            else:
                layout = rng.choice([{}, -16, {"swizzle": rng.choice([1, 2])}])
                self.on_statement("copy_to_shared", threads[0], array, layout)
        if slabs and rng.chance(0.4):
            self.on_statement("pipeline", slabs[0], rng.choice([2, 3]))
        if rng.chance(0.5):
            self.on_statement("vectorize", points[-1])
        if rng.chance(0.5):
            self.call("unroll_to_depth", 1)

    def recipe(self) -> Recipe:
        rng = self.rng
        self.set_up()
        # Few commands can do anything with what a `while` holds.
        is_repeated = any(line.is_repeated for line in self.statements)
        is_fold = len(self.statements) == 1 and "reduction" in self.kinds.values()
        is_automatic = rng.chance(0.4 if is_repeated or is_fold else 0.12)
        if is_automatic:
            # Its tiles are large.
            is_heavy = self.is_deep or self.listing.program.cap_type == BYTE
            self.sizes += [(260, 132)] if rng.chance(0.5) and not is_heavy else []
        elif "parallel" in self.kinds.values() and rng.chance(0.07):
            self.register_tiles()
        else:
            self.schedule_nest()
            others = [
                s
                for s in self.statements
                if s.loops[-1:] != self.statements[self.statement].loops[-1:]
            ]
            if others and rng.chance(0.3):
                self.focus(others)
                self.is_late = True
                self.schedule_nest()
        if is_automatic or rng.chance(0.02):
            self.call("auto_schedule", {"sizes": self.size_table(), "reassociate": rng.chance(0.7)})
        # An overlap would make the claim of assume_parallel false.
        may_overlap = all(command.name != "assume_parallel" for command in self.commands)
        calls = random_calls(rng, self.listing, self.sizes, may_overlap)
        target = "sim64" if rng.chance(0.1) else "sim"
        return Recipe(tuple(self.commands), target, calls, self.fact, bool(self.size_error))
