"""The C that runner/reference.h asks for."""

from syntax import FIELDS, Array, Listing


def row(listing: Listing, array: Array) -> str:
    fields = "".join(FIELDS[type] for type in array.members or [array.type])
    limit = array.roundings or array.limit
    address = f", &{array.name}" if array.is_global else ""
    return f'"{array.name}", "{fields}", {listing.count(array)}, {array.contents}, {limit}{address}'


def harness(listing: Listing) -> str:
    program = listing.program
    rows = [row(listing, array) for array in listing.shared]
    arguments = [(program.size_type, "n"), (program.size_type, "m")]
    arguments += [("void *", f"a[{listing.shared.index(a)}]") for a in listing.parameters]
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
            "int call(void *entry, long n, long m, void **a) {",
            f"  return entry ? ((int (*)({types}))entry)({values})",
            f"               : ({original}, 0);",
            "}\n",
        ]
    )
