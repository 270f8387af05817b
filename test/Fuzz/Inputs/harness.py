"""The C that runner/reference.h asks for."""

import re

from syntax import FIELDS, Array, Listing


def row(listing: Listing, array: Array) -> str:
    fields = "".join(FIELDS[type] for type in array.members or [array.type])
    limit = array.roundings or array.limit
    address = f", &{array.name}" if array.is_global else ""
    return f'"{array.name}", "{fields}", {listing.count(array)}, {array.contents}, {limit}{address}'


# Rows in order, in reverse, or with the first one last.
TABLE = """static void *table(void **rows, char *cells, long count, long bytes, long order) {
  order %= 3;
  for (long r = 0; r < count; r++)
    rows[r] = cells + bytes * (order == 0 ? r : order == 1 ? count - 1 - r : (r + 1) % count);
  return cells ? rows : 0;
}"""


def pointer(listing: Listing, array: Array) -> str:
    cells = f"a[{listing.shared.index(array)}]"
    if not listing.is_table(array):
        return cells
    count, length = (
        re.sub(r"\b([nm])\b", r"(\1 > 0 ? \1 : 0)", str(e)) for e in listing.extents[array]
    )
    rows = f"__builtin_alloca(({count}) * sizeof(void *) + 1)"
    return f"table({rows}, {cells}, {count}, ({length}) * sizeof({array.type}), n + 2 * m)"


def harness(listing: Listing) -> str:
    program, size = listing.program, listing.program.size_type
    rows = [row(listing, array) for array in listing.shared]
    arguments = [(size, "n"), (size, "m")]
    if "addresses" in program.passing:
        arguments = [("void *", f"&({size}){{{name}}}") for name in "nm"]
    pointers = [pointer(listing, array) for array in listing.parameters]
    if "struct" in program.passing:
        pointers = [f"&(struct arrays){{{', '.join(['0', *pointers])}}}"]
    arguments += [("void *", value) for value in pointers]
    if program.cap_type:
        arguments.append((program.cap_type, f"*(long *)a[{len(rows)}]"))
        rows.append('"cap", "l", 1, CAP')
    original = f"f({', '.join(value for _, value in arguments)})"
    if result := program.result:
        arguments.append(("void *", f"a[{len(rows)}]"))
        original = f"*({result.array.type} *)a[{len(rows)}] = {original}"
        rows.append(f'"return", "{FIELDS[result.array.type]}", 1')
    # The stream, which f_host does not look for.
    arguments.append(("void *", "0"))
    types, values = (", ".join(column) for column in zip(*arguments, strict=True))
    return "\n".join(
        [
            "void describe(long n, long m, struct array *a) {",
            *(f"  *a++ = (struct array){{{text}}};" for text in [*rows, "0"]),
            "}",
            *([TABLE] if "tables" in program.passing else []),
            "int call(void *entry, long n, long m, void **a) {",
            f"  return entry ? ((int (*)({types}))entry)({values})",
            f"               : ({original}, 0);",
            "}\n",
        ]
    )
