"""Print the counts in explain's JSON, from the standard input, one line for each."""

import json
import sys

for target in json.load(sys.stdin)["targets"]:
    print(target["target"], "exact" if target["exact"] else "sampled")
    for kernel in target["kernels"]:
        shown = ["launches", "grid", "block", "shared_bytes", "flops", "dram_bytes"]
        print(kernel["name"], *(f"{member}={kernel[member]}" for member in shown))
        for access in kernel["accesses"]:
            units = [unit for unit in ("sectors", "wavefronts", "addresses") if unit in access]
            print(
                "{line}: {memory} {action} {spelling}".format(**access),
                *(f"{member}={access[member]}" for member in ["requests", *units, "ideal"]),
            )
