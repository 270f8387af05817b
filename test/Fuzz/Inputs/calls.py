"""The calls that a pair is tried with, and what gpuopt's promise lets each of them do.

This is the oracle's half that needs the program and the recipe. The runner compares the results.
"""

import random
import re
from dataclasses import replace

from arithmetic import DELICATE, EXTREMA, SUMS
from commands import Call, Recipe
from syntax import (
    BYTE,
    Array,
    Assign,
    Declare,
    Expression,
    Line,
    Listing,
    Loop,
    is_complex,
    is_real,
    own_accesses,
)

EXTREME_CAPS = {
    "int": [2**31 - 1, 2**31 - 2, -(2**31)],
    "long": [2**63 - 1, 2**63 - 2, 2**32 + 1, 2**31, -(2**63)],
    "unsigned": [2**32 - 1, 2**31],
    "unsigned long": [2**64 - 1, 2**63, 2**63 - 1, 2**32 + 1],
    BYTE: [9, 254, 255],
}
# No byte counter wraps on its way to these.
ORDINARY_BYTES = range(240, 249)
REORDERS = re.compile(r"reduce\b|reassociate = true")


def values_of(line: Line) -> tuple[Expression, ...]:
    node = line.node
    if isinstance(node, Assign):
        return node.terms
    return (node.value,) if isinstance(node, Declare) and node.value else ()


def arithmetic_of(listing: Listing) -> str:
    """The text of all updates and terms, less their subscripts."""
    lines = listing.lines.values()
    forms = [line.node.form for line in lines if isinstance(line.node, Assign)]
    return " ".join([*forms, *(value.text for line in lines for value in values_of(line))])


def is_delicate(listing: Listing) -> bool:
    """Whether no data would make the results of `reduce` or `fast_math` predictable."""
    text = arithmetic_of(listing)
    return any(form in text for form in DELICATE) or any(a.roundings for a in listing.parameters)


def real_sums(listing: Listing) -> list[tuple[Assign, Line]]:
    """The statements in loops that may be part of a floating-point sum."""
    sums = []
    for line in listing.lines.values():
        node = line.node
        if isinstance(node, Assign) and (line.loops or line.is_repeated):
            read = {read.array for term in node.terms for read in term.reads}
            is_sum = node.form in SUMS or (node.form == "T = V;" and bool(read & listing.written))
            sums += [(node, line)] if is_sum and is_real(node.target.array.number) else []
    return sums


def has_no_order(sums: list[tuple[Assign, Line]], call: Call) -> bool:
    """Whether each element gets a single term, so that there is nothing to reorder."""
    once = {name for name, size in (("n", call.n), ("m", call.m)) if size <= 1}
    return len({node.target.array for node, _ in sums}) == len(sums) and all(
        node.form in SUMS
        and [term.text for term in node.terms] in (["$"], ["$ * $"])
        and not line.is_repeated
        and all(
            loop.end.text in once or loop.counter in [s.text for s in node.target.subscripts]
            for loop in line.loops
        )
        for node, line in sums
    )


def is_homogeneous(listing: Listing) -> bool:
    """Whether all reals are sums of elements of one type, so that they may all be subnormal."""
    numbers = {a.number for a in listing.extents if a.contents == "VALUES"}
    terms = {value.text for line in listing.lines.values() for value in values_of(line)}
    return len(numbers) == 1 and terms <= {"$", "0", "{0}"} and not is_delicate(listing)


def comparison(listing: Listing, recipe: Recipe, call: Call) -> list[str]:
    """The call's data, and how closely its results must agree."""
    text, arithmetic = recipe.text(), arithmetic_of(listing)
    if not any(is_real(array.number) for array in listing.extents) and "0.25f" not in arithmetic:
        return [call.data, "rounds", "signs"]
    multiplies = re.search(r"[*/]", arithmetic) and not any(a.roundings for a in listing.parameters)
    has_complex = any(is_complex(array.number) for array in listing.extents)
    if re.search("fast_math|filter", text) or (multiplies and has_complex):
        return ["small"]
    sums = real_sums(listing) if REORDERS.search(text) else []
    if (multiplies and listing.program.contracts) or not has_no_order(sums, call):
        is_safe = call.data not in ("rough", "wild", "tiny")
        is_safe |= call.data == "tiny" and is_homogeneous(listing)
        return [call.data if is_safe else "special"]
    # C leaves it open which zero fmin and fmax give.
    return [call.data, "rounds", *([] if sums or re.search("fmin|fmax", arithmetic) else ["signs"])]


def may_be_negative(listing: Listing, size: str, value: int) -> bool:
    """Whether the C stays inside its arrays with this value of a size, if they are as for 0."""

    def mentions(*things: object) -> bool:
        return any(re.search(rf"\b{size}\b", str(thing)) for thing in things)

    def vanishes(loop: Loop) -> bool:
        is_plain = loop.end.text in (size, f"{size} - 1") and loop.spelling != "!="
        return is_plain and "unsigned" not in loop.type and (loop.type != "short" or value > -100)

    for line in listing.lines.values():
        node = line.node
        if any(map(vanishes, line.loops)):
            continue
        if isinstance(node, Loop) and mentions(node.end.text) and not vanishes(node):
            return False
        for reference, _ in own_accesses(node):
            extents = listing.extents[reference.array]
            if mentions(*extents, reference.array.limit, *(s.text for s in reference.subscripts)):
                return False
    return True


def overlaps(listing: Listing) -> list[tuple[Array, Array]]:
    """The pairs of which the second may be put inside the first."""
    arrays = [a for a in listing.shared if a.contents == "VALUES" and not a.members]
    return [
        (under, over)
        for under in arrays
        for over in arrays
        if under != over and under.type == over.type and not over.is_global
        if {under, over} & listing.written
    ]


def earns_fallback(listing: Listing, recipe: Recipe, call: Call) -> bool:
    program, arrays = listing.program, listing.shared
    has_unsigned = "unsigned" in program.cap_type or any(
        isinstance(line.node, Loop) and "unsigned" in line.node.type
        for line in listing.lines.values()
    )
    if program.cap_type == BYTE:
        is_extreme = call.cap not in ORDINARY_BYTES
    else:
        is_extreme = abs(call.cap) > 2**30
    in_host_memory = [a for a in arrays if a.is_global and (a.rank or a in listing.written)]
    return bool(
        is_extreme
        or min(call.n, call.m) < -(2**14)
        or (has_unsigned and min(call.n, call.m, call.cap) < 0)
        # Behind a break the rows must fit the array even if a negative size leaves no iteration.
        or (min(call.n, call.m) < 0 and "break;" in "".join(listing.text))
        or (call.overlap and call.overlap[2] >= 0)
        or (call.has_nulls and any(array.contents == "SWITCH" for array in arrays))
        or (call.is_on_device and in_host_memory)
        or any(a.declared and a.declared != str(listing.extents[a][0]) for a in arrays)
        or (any(map(listing.is_table, arrays)) and "f * " in "".join(listing.text))
        or (recipe.has_wrong_sizes and any(array.flat for array in arrays))
        or not eval(recipe.fact, {"n": call.n, "m": call.m})
    )


def may_meet_ties(listing: Listing, recipe: Recipe, data: str) -> bool:
    """Whether a NaN or both zeros may reach a minimum or maximum whose terms are reordered."""
    compares_reals = any(
        isinstance(line.node, Assign)
        and line.node.form in EXTREMA
        and is_real(line.node.target.array.number)
        for line in listing.lines.values()
    )
    has_neither = data == "rough" and is_homogeneous(listing)
    return compares_reals and bool(REORDERS.search(recipe.text())) and not has_neither


def spell(listing: Listing, recipe: Recipe) -> list[str]:
    """The recipe's calls as the runner reads them, less those that shrinking has made undefined."""
    spelt: list[str] = []
    names = [(under.name, over.name) for under, over in overlaps(listing)]
    for call in recipe.calls:
        sizes = {"n": call.n, "m": call.m}
        if any(v < 0 and not may_be_negative(listing, size, v) for size, v in sizes.items()):
            continue
        if call.overlap and call.overlap[:2] not in names:
            call = replace(call, overlap=None)
        data, *closeness = comparison(listing, recipe, call)
        words = [str(call.n), str(call.m), data, *closeness]
        words += [f"cap={call.cap}"] if listing.program.cap_type else []
        words += ["overlap={}:{}:{}".format(*call.overlap)] if call.overlap else []
        words += ["nulls"] if call.has_nulls else []
        words += ["device"] if call.is_on_device else []
        # A second round starts from the first one's results, so those must be exact.
        is_repeatable = "signs" in closeness and not call.is_on_device
        words += ["keep"] if is_repeatable and (call.n + call.m + len(spelt)) % 2 else []
        words += ["fallback"] if earns_fallback(listing, recipe, call) else []
        words += ["ties"] if may_meet_ties(listing, recipe, data) else []
        spelt.append(",".join(words))
    return spelt


def random_calls(
    rng: random.Random, listing: Listing, sizes: list[tuple[int, int]], may_overlap: bool
) -> tuple[Call, ...]:
    """A call for each of `sizes`, and then unusual ones."""
    cap_type = listing.program.cap_type
    kinds = ["small", "special", "special", "zeros", "tiny", "rough", "rough", "wild"]
    ample = [size for size in sizes if min(size) > 1 and max(size) < 100] or sizes

    def call(size: tuple[int, int] | None = None) -> Call:
        caps = [0, 1, 2, 5, 12, 1000, 1000, *([] if "unsigned" in cap_type else [-1])]
        cap = rng.choice(ORDINARY_BYTES if cap_type == BYTE else caps if cap_type else [0])
        n, m = size or rng.choice(ample)
        is_on_device, has_nulls = rng.random() < 0.3, rng.random() < 0.25
        return Call(n, m, rng.choice(kinds), cap, None, has_nulls, is_on_device)

    calls = [call(size) for size in sizes]
    if any(is_real(array.number) for array in listing.extents):
        calls += [replace(call(), data=data) for data in ("special", "zeros", "rough")]
        calls += [replace(call(size), data="rough") for size in ((9, 1), (1, 9))]
    negative = rng.choice([-1, -1, -2, -7, -33, -(2**31) + 8])
    calls += [call((negative, 5)), call((5, negative))]
    calls += [replace(call(), cap=cap) for cap in EXTREME_CAPS.get(cap_type, [])]
    if any(array.contents == "OPTIONAL" for array in listing.parameters):
        calls += [replace(call(), has_nulls=has_nulls) for has_nulls in (True, False)]
    pairs = overlaps(listing) if may_overlap else []
    chosen = [pair for pair in pairs if pair[0].is_global][:3]
    for under, over in chosen + (rng.choices(pairs, k=3) if pairs else []):
        # Only a short array fits into a file-scope variable.
        offset = 0 if under.is_global else rng.choice([0, 0, 1, 1, 3, 20, -1, -1])
        inside = call(rng.choice([(1, 1), None]) if under.is_global else None)
        calls.append(replace(inside, overlap=(under.name, over.name, offset), has_nulls=False))
    return tuple(calls)
