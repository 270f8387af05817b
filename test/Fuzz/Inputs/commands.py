"""The commands of recipes, and recipes as text."""

from dataclasses import dataclass

words = str.split
RESHAPING = words("""
    shift shift_to scale reverse skew nonsingular split peel fuse distribute distribute_by_index
    original rename_index permute normalize_index collapse tile
""")
PLACEMENT = words("""
    copy_to_shared copy_to_registers copy_to_constant copy_to_constant_no_tile copy_to_texture
    datacopy datacopy_privatized
""")
FINISHING = words("""
    unroll unroll_extra unroll_to_depth vectorize add_sync launch_bounds
""")
PLAIN_QUERIES = words("""
    print_code block_indices thread_indices block_dims thread_dims num_statements num_statement
    print_space print_ri print_dep print_idx accesses
""")
LOOP_QUERIES = words("""
    find_cur_level chk_cur_level is_in_indices hard_loop_bounds trip_count
""")
QUERIES = [*PLAIN_QUERIES, *LOOP_QUERIES, "cur_indices", "list_to_string"]
OTHERS = words("""
    known specialize fast_math tunable constraint reduce assume_parallel tile_by_index cudaize
    cudaize5arg auto_schedule pipeline privatize version guard_tiles
""")
COMMANDS = [*RESHAPING, *PLACEMENT, *FINISHING, *QUERIES, *OTHERS]
# These are always refused.
UNSUPPORTED = words("""
    remove_dep coalesce_by_index reduce_by_index scalar_expand_by_index setup_for_segreduce
    split_with_alignment_by_index
""")

# A command that fails under `try` must change nothing, so the recipe goes on.
TRY = 'function try(name, ...) print("tried", name, pcall(_G[name], ...)) end'


def lua(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ", ".join(map(lua, value)) + "}"
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


@dataclass(frozen=True)
class Command:
    name: str
    arguments: tuple[str, ...]
    is_tried: bool

    def __str__(self) -> str:
        if self.is_tried:
            return f"try({', '.join([lua(self.name), *self.arguments])})"
        return f"{self.name}({', '.join(self.arguments)})"


@dataclass(frozen=True)
class Call:
    n: int
    m: int
    # An `enum data` of runner/call.h.
    data: str = "small"
    cap: int = 0
    # Two arrays, and how many elements into the first the second begins: with -1, at its end.
    overlap: tuple[str, str, int] | None = None
    has_nulls: bool = False
    is_on_device: bool = False


@dataclass(frozen=True)
class Recipe:
    commands: tuple[Command, ...]
    target: str
    calls: tuple[Call, ...]
    # What `known` says, in Python.
    fact: str = "True"
    has_wrong_sizes: bool = False

    def text(self) -> str:
        prelude = [TRY] if any(command.is_tried for command in self.commands) else []
        return "\n".join([*prelude, 'init("kernel.c", "f")', *map(str, self.commands)]) + "\n"
