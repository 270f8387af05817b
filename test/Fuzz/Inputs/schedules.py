"""Random recipes for a program, legal or not."""

import random

from programs import INPUTS, Program


def lua(names: list[str]) -> str:
    return "{" + ", ".join(f'"{name}"' for name in names) + "}"


def reshaping(rng: random.Random, loops: list[str]) -> list[str]:
    """Commands that come before tiling."""
    combine = rng.choice(["tree", "tree", "atomic"])
    commands = [
        f'reduce("{loop}", {{combine = "{combine}"}})' for loop in loops if rng.random() < 0.6
    ]
    level = rng.randrange(len(loops)) + 1
    others = [
        f"shift({{0}}, {level}, {rng.choice([-1, 1, 2])})",
        f"skew({{0}}, {len(loops)}, {{{', '.join('1' for _ in loops)}}})",
        f"reverse({{0}}, {level})",
        f"peel(0, {level}, {rng.choice([-2, 1])})",
        f'split(0, {level}, "L{level} < 4")',
        f"distribute({{0, 1}}, {level})",
        f"fuse({{0, 1}}, {level})",
        f'normalize_index("{loops[level - 1]}")',
    ]
    return commands + rng.sample(others, rng.choice([0, 0, 0, 1]))


def finishing(rng: random.Random, program: Program, order: list[str], free: list[str]) -> list[str]:
    """Commands that come after cudaize. `free` are the loops that stay sequential."""
    commands = []
    arrays = sorted(program.arrays)
    for array in rng.sample(arrays, min(len(arrays), rng.randrange(4))):
        start = rng.choice(order[len(order) // 3 :])
        if rng.random() < 0.1 and array in INPUTS:
            commands.append(f'copy_to_{rng.choice(["constant", "texture"])}("{array}")')
        elif rng.random() < 0.4:
            commands.append(f'copy_to_registers("{start}", "{array}")')
        else:
            commands.append(f'copy_to_shared("{start}", "{array}", {rng.choice([1, 4, -16])})')
            around = order[order.index(start) - 1]
            if around in free and rng.random() < 0.5:
                commands.append(f'pipeline("{around}", {rng.choice([2, 3])})')
    for loop in free:
        if rng.random() < 0.25:
            commands.append(f'unroll("{loop}", {rng.choice([0, 2, 3])})')
        elif rng.random() < 0.1:
            commands.append(f'vectorize("{loop}")')
    return commands


def random_recipe(rng: random.Random, program: Program) -> list[str]:
    """Optional commands run under pcall, so that one refusal does not end the trial."""
    loops = program.loops
    tiled = [loop for loop in loops if rng.random() < 0.8] or loops[:1]
    controls = [loop * 2 for loop in tiled]
    order = controls + loops
    for _ in range(rng.choice([0, 0, 1, 2])):
        order.insert(rng.randrange(len(order)), order.pop(rng.randrange(len(order))))
    sizes = ", ".join(str(rng.choice([2, 3, 4, 4, 8])) for _ in tiled)
    names = ", ".join(f'l{at + 1}_control = "{name}"' for at, name in enumerate(controls))

    def picks(name: str) -> bool:
        return rng.random() < {"i": 0.85, "j": 0.6, "k": 0.2}[name[0]]

    blocks = [name for name in controls if picks(name)]
    threads = [name for name in loops if picks(name)]
    rng.shuffle(threads)
    free = [name for name in order if name not in blocks + threads]

    def optional(commands: list[str]) -> list[str]:
        return [f"pcall(function() {command} end)" for command in commands]

    return [
        'init("kernel.c", "f")',
        *optional(reshaping(rng, loops)),
        f"tile_by_index({lua(tiled)}, {{{sizes}}}, {{{names}}}, {lua(order)})",
        f'cudaize("k", {{}}, {{block = {lua(blocks)}, thread = {lua(threads)}}})',
        *optional(finishing(rng, program, order, free)),
    ]
