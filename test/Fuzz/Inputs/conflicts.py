"""Judges the two iterations that a refusal names, from the program's tree alone.

Whatever data decides is given the benefit of the doubt: such a condition may go either way, and
such a subscript may have any value.
"""

import itertools
import re
from dataclasses import dataclass

from syntax import Array, Declare, Expression, Line, Listing, Loop, Reference, own_accesses

SIDE = r"(?:iteration \((.*?)\)|the statement) at line (\d+) (?:may )?(read|write)s?"
EXAMPLE = re.compile(rf"(?:with (.*?), )?{SIDE} ([\w.]+)(\S*), and then {SIDE} ")

# None is a value that data decides.
Values = dict[str, int | None]


def assignments(text: str | None) -> dict[str, int]:
    return {name: int(value) for name, value in re.findall(r"([\w.]+)=(-?\d+)", text or "")}


def evaluate(expression: Expression, values: Values) -> int | None:
    known = {name: value for name, value in values.items() if value is not None}
    try:
        return None if expression.model is None else int(eval(expression.model, known))
    except NameError:
        return None


def takes(loop: Loop, value: int, values: Values) -> bool:
    first, end = evaluate(loop.first, values), evaluate(loop.end, values)
    if (first is not None and value < first) or (end is not None and value >= end):
        return False
    start = first if loop.step > 0 else None if end is None else end - 1
    return start is None or (value - start) % loop.step == 0


@dataclass
class Iteration:
    number: int
    line: Line
    counters: dict[str, int]
    writes: bool

    def values(self, sizes: Values) -> Values | None:
        """The counters and sizes, or None if the line does not run with them."""
        values = dict(sizes)
        for loop in self.line.loops:
            # A loop inside a statement is not named, and one whose limits are loaded counts from 0.
            is_counted = evaluate(loop.first, values) is not None
            is_counted &= evaluate(loop.end, values) is not None
            value = self.counters.get(loop.counter) if is_counted else None
            if value is not None and not takes(loop, value, values):
                return None
            values[loop.counter] = value
        sides = ((evaluate(condition, values), side) for condition, side in self.line.guards)
        return values if all(taken in (None, side) for taken, side in sides) else None

    def references(self, name: str) -> list[Reference]:
        return [
            reference
            for reference, writes in own_accesses(self.line.node)
            if writes == self.writes
            and name in (reference.array.name + m for m in ("", reference.member))
        ]


def lifetime(array: Array, listing: Listing) -> tuple[Loop, ...]:
    """The loops in each of whose iterations the array is a new object."""
    for line in listing.lines.values():
        if isinstance(line.node, Declare) and line.node.target.array == array:
            return line.loops
    return ()


def may_precede(first: Iteration, second: Iteration, one: Values, other: Values) -> bool:
    for loop, twin in zip(first.line.loops, second.line.loops, strict=False):
        if loop is not twin:
            break
        before, after = one[loop.counter], other[loop.counter]
        if before is None or after is None:
            return True
        if before != after:
            return (after - before) * loop.step > 0
    return first.number <= second.number


def may_equal(*columns: list[int | None]) -> bool:
    return all(len(set(values) - {None}) <= 1 for values in zip(*columns, strict=False))


def position(reference: Reference, values: Values) -> list[int | None]:
    subscripts = [evaluate(subscript, values) for subscript in reference.subscripts]
    # Data may carry a flattened subscript into any row.
    return [None for _ in subscripts] if reference.array.flat and None in subscripts else subscripts


def conflict(
    listing: Listing, pair: list[Iteration], name: str, element: list[int | None], sizes: Values
) -> bool:
    first, second = pair
    one, other = first.values(sizes), second.values(sizes)
    if one is None or other is None or not may_precede(first, second, one, other):
        return False
    for references in itertools.product(first.references(name), second.references(name)):
        array = references[0].array
        places = [
            [values[loop.counter] for loop in lifetime(array, listing)]
            + position(reference, values)
            for reference, values in zip(references, (one, other), strict=True)
        ]
        # The compiler has its own dimensions for these.
        is_reshaped = array.is_variable or array.flat
        if may_equal(*places) and (is_reshaped or may_equal(*places, element)):
            return True
    return False


def judge_example(listing: Listing, message: str) -> bool | None:
    """Whether the message's example is a conflict. None if it has none in the C's own terms."""
    match = EXAMPLE.search(message)
    if not match:
        return None
    parameters, name = assignments(match[1]), match[5]
    element = [None if s == "..." else int(s) for s in re.findall(r"\[(.*?)\]", match[6])]
    pair = []
    for counters, number, verb in (match.group(2, 3, 4), match.group(7, 8, 9)):
        line = listing.lines.get(int(number))
        if not line:
            return False
        pair.append(Iteration(int(number), line, assignments(counters), verb == "write"))
        if set(pair[-1].counters) - {loop.counter for loop in line.loops}:
            return None
    # A size that is not given may have any value.
    choices = [[parameters[size]] if size in parameters else range(80) for size in "nm"]
    return any(side.writes for side in pair) and any(
        conflict(listing, pair, name, element, {"n": n, "m": m})
        for n, m in itertools.product(*choices)
    )
