"""Makes a failing pair smaller, for as long as it fails in the same way."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from commands import Recipe
from expressions import constant
from syntax import (
    BYTE,
    Assign,
    Declare,
    Expression,
    If,
    Listing,
    Loop,
    Node,
    Program,
    Reference,
    accesses,
    walk,
)


def simpler_references(reference: Reference) -> Iterator[Reference]:
    for at, subscript in enumerate(reference.subscripts):
        # Another subscript for S would make assume_parallel a false claim.
        if not re.fullmatch(r"\w", subscript.text) and reference.array.name != "S":
            subscripts = (*reference.subscripts[:at], constant(0), *reference.subscripts[at + 1 :])
            yield replace(reference, subscripts=subscripts)


def simpler_terms(term: Expression) -> Iterator[Expression]:
    if term.reads:
        yield Expression("1")
    # It would lose the test for null.
    if any(read.array.contents == "OPTIONAL" for read in term.reads):
        return
    if term.text == "$":
        yield from (Expression("$", (read,)) for read in simpler_references(term.reads[0]))
    else:
        yield from (Expression("$", (read,)) for read in term.reads)


def simpler_nodes(node: Node) -> Iterator[tuple[Node, ...]]:
    """What may stand in the node's place. No counter gets a value that it could not have."""
    yield ()
    if isinstance(node, Assign):
        for at, term in enumerate(node.terms):
            before, after = node.terms[:at], node.terms[at + 1 :]
            if before or after:
                yield (replace(node, terms=before + after),)
            yield from ((replace(node, terms=(*before, t, *after)),) for t in simpler_terms(term))
        yield from ((replace(node, target=t),) for t in simpler_references(node.target))
        if node.form not in ("T = V;", "T += V;"):
            yield (replace(node, form="T += V;"),)
    elif isinstance(node, Declare) and node.value:
        yield from ((replace(node, value=value),) for value in simpler_terms(node.value))
    elif isinstance(node, If):
        yield node.body
        yield from ((replace(node, otherwise=body),) for body in simpler_blocks(node.otherwise))
    elif isinstance(node, Loop):
        if node.step != 1 or node.spelling or node.is_capped:
            yield (replace(node, step=1, spelling="", is_capped=False),)
        if node.type not in ("int", "", BYTE):
            yield (replace(node, type="int"),)
    if isinstance(node, If | Loop):
        yield from ((replace(node, body=body),) for body in simpler_blocks(node.body) if body)


def simpler_blocks(nodes: tuple[Node, ...]) -> Iterator[tuple[Node, ...]]:
    for at, node in enumerate(nodes):
        yield from (nodes[:at] + other + nodes[at + 1 :] for other in simpler_nodes(node))


def simpler_programs(program: Program) -> Iterator[Program]:
    for body in simpler_blocks(program.body):
        nodes = list(walk(body))
        declared = {node.target.array for node in nodes if isinstance(node, Declare)}
        used = [reference for reference, _ in accesses(body)]
        used += [program.result] if program.result else []
        counters = {node.counter for node in nodes if isinstance(node, Loop)}
        values = {term.text for node in nodes if isinstance(node, Assign) for term in node.terms}
        if (
            all(r.array in declared for r in used if r.array.local)
            and values & set("ijkl") <= counters
        ):
            yield replace(program, body=body)


def simpler_recipes(recipe: Recipe) -> Iterator[Recipe]:
    commands = recipe.commands
    for at in reversed(range(len(commands))):
        yield replace(recipe, commands=commands[:at] + commands[at + 1 :])
    if any(command.is_tried for command in commands):
        yield replace(recipe, commands=tuple(replace(c, is_tried=False) for c in commands))


def shrink(
    program: Program, recipe: Recipe, fails: Callable[[Listing, Recipe], bool], budget: int
) -> tuple[Program, Recipe]:
    """Tries at most `budget` pairs."""
    position, since_progress = 0, 0
    for _ in range(budget):
        candidates = [(program, other) for other in simpler_recipes(recipe)]
        candidates += [(other, recipe) for other in simpler_programs(program)]
        if since_progress >= len(candidates):
            break
        candidate = candidates[position % len(candidates)]
        if fails(Listing(candidate[0]), candidate[1]):
            (program, recipe), since_progress = candidate, 0
        else:
            position, since_progress = position % len(candidates) + 1, since_progress + 1
    return program, recipe
