"""Prints window.mlir for the given targets."""

import argparse
from pathlib import Path

VENDORS = {"sm_": "nvidia", "gfx": "amd", "sim": "simulator"}
BYTES = "memref<?xi8>"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("targets", nargs="+")
parser.add_argument("--no-source", action="store_true", help="as if it were written by hand")
parser.add_argument("--memory", action="store_true", help="add scratch and large shared memory")
options = parser.parse_args()

here = Path(__file__).resolve().parent
text = (here / "window.mlir").read_text().rstrip().removesuffix("}")
source = "" if options.no_source else f'source = "{here}/window.c",'
text = text.replace('source = "SOURCE",', source)
if options.memory:
    shared = "workgroup(%tile : memref<65536xi8, #gpu.address_space<workgroup>>)"
    text = text.replace("gpu.launch_func", f"%s = gpuopt.scratch %a_end : {BYTES}\ngpu.launch_func")
    text = text.replace(f"%b : {BYTES})", f"%b : {BYTES}, %s : {BYTES})")
    text = text.replace(") kernel", f", %s: {BYTES}) {shared} kernel")

host, start, kernels = text.partition("gpu.module @kernels")
print(host)
for position, name in enumerate(options.targets):
    warp_size = 64 if name.startswith("gfx9") else 32
    target = f'<name = "{name}", vendor = {VENDORS[name[:3]]}, warp_size = {warp_size}'
    print(start + "_" * position + kernels.replace("<TARGET", target))
print("}")
