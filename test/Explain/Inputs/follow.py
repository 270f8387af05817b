"""Print a recipe's advice, follow it as a user would, and print the advice that is then left.

follow.py RECIPE.lua [OPTION]... writes followed.lua.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def advice_for(recipe: Path) -> list[dict[str, Any]]:
    command = ["gpuopt", "explain", str(recipe), "--json=-", *sys.argv[2:]]
    advice: list[dict[str, Any]] = json.loads(subprocess.check_output(command))["targets"][0][
        "advice"
    ]
    return advice


text = Path(sys.argv[1]).read_text()
for piece in advice_for(Path(sys.argv[1])):
    print(piece["summary"], piece["lines"], piece["effect"], sep="\n")
    text = ("" if piece["replaces_recipe"] else text) + piece["lines"] + "\n"
Path("followed.lua").write_text(text)
print("left:", [piece["summary"] for piece in advice_for(Path("followed.lua"))])
