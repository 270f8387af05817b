"""mutate.py FILE COUNT COMMAND...: damages FILE in COUNT seeded ways, each as `mutant.SUFFIX`.

The command may accept a mutant, or refuse it with an error. Anything else is a fault.
"""

import random
import re
import subprocess
import sys
from pathlib import Path

ODD = ["0", "-1", "99999999999999999999", "9223372036854775807", '""', "[]", "null", "[" * 9999]


def mutate(text: str, chance: random.Random) -> str:
    values = list(re.finditer(r'(?<![\w%#])(\d+|"[^"\n]*")', text))
    start, end = chance.choice(values).span()
    lines = text.splitlines(keepends=True)
    at = chance.randrange(len(lines))
    return chance.choice(
        [
            text[:start] + chance.choice(ODD) + text[end:],
            text[:start] + chance.choice(ODD[:4]) + text[end:],
            text[:start] + chance.choice(values).group() + text[end:],
            "".join(lines[:at] + lines[at + 1 :]),
            "".join(lines[: at + 1] + lines[at:]),
            text[:start],
        ]
    )


source, count, command = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
refused = 0
for seed in range(count):
    Path("mutant" + source.suffix).write_text(mutate(source.read_text(), random.Random(seed)))
    result = subprocess.run(command, capture_output=True, check=False)
    log = result.stderr.decode(errors="replace")
    if result.returncode == 1 and "error: " in log and "internal error" not in log:
        refused += 1
    elif result.returncode != 0:
        print(f"FAULT: seed {seed} of {source} gives status {result.returncode}: {log[:500]}")
print(f"{refused} of {count} refused")
