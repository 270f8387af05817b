# ruff: noqa: F821 (lit defines `config`)
# Every recipe under examples/ is a test: it is checked on the simulator, and built for real chips.
import re
from pathlib import Path

import lit.formats

examples = Path(config.source_root, "examples")
chips = "gfx90a,sm_90" if "cuda" in config.available_features else "gfx90a"

config.name = "gpuopt-examples"
config.test_source_root = str(examples)
config.test_exec_root = str(Path(config.build_root, "test", "Examples"))
config.suffixes = [".lua"]
# A file that starts no recipe is a part that others share.
config.excludes = [
    path.name
    for path in examples.rglob("*.lua")
    if not re.search(r"^(init|dofile)\b", path.read_text(), re.M)
]
config.test_format = lit.formats.ShTest(
    preamble_commands=["gpuopt check %s", f"gpuopt build %s --target {chips} -o %t"]
)
