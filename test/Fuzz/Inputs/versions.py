"""Completes a random recipe with versions for run-time sizes, and with guarded tiles.

These draw on random numbers of their own, so the rest of a seed's recipe does not depend on them.
"""

from dataclasses import replace

from commands import Command, Recipe, lua
from expressions import Chooser
from schedules import Scheduler
from syntax import Listing

# The calls' sizes lie on both sides of each.
CONDITIONS = [
    "n <= 8",
    "m <= 16",
    "m >= 8 and n >= 2",
    "n == 1",
    "n <= m",
    "n * m <= 64",
    "(n <= 4 or m <= 7) and n + m >= 3",
    "m <= 2 * n and n * m >= 16",
]


def schedule_versions(rng: Chooser, listing: Listing) -> list[Command]:
    """Copies a nest once or twice, and gives each copy a schedule of its own."""
    scheduler = Scheduler(rng, listing)
    scheduler.is_late, scheduler.kernels = True, 10
    lines = scheduler.statements
    line = lines[scheduler.statement]
    copies: list[int] = []
    loop = line.loops[0] if rng.chance(0.8) else rng.choice(line.loops)
    inside = [other for other in lines if any(around is loop for around in other.loops)]
    for condition in rng.sample(CONDITIONS, rng.choice([1, 1, 2])):
        scheduler.on_statement("version", loop.counter, condition)
        copies.append(len(lines) + len(copies) * len(inside) + inside.index(line))
    for copy in copies:
        scheduler.focus([line])
        scheduler.statement = copy
        scheduler.schedule_nest()
    return scheduler.commands


def random_recipe(seed: int, listing: Listing) -> Recipe:
    recipe = Scheduler(Chooser(f"recipe {seed}"), listing).recipe()
    rng, commands = Chooser(f"versions {seed}"), list(recipe.commands)
    names = {command.name for command in commands}
    # The claim of assume_parallel is made for the original nest alone.
    if rng.chance(0.08) and "assume_parallel" not in names:
        commands[:0] = schedule_versions(rng, listing)
    if rng.chance(0.08) and "cudaize" in names:
        commands.append(Command("guard_tiles", (lua("kernel1"),), is_tried=True))
    return replace(recipe, commands=tuple(commands))
