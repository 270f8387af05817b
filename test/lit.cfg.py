# ruff: noqa: F821 (lit defines `config`)
import os

import lit.formats

config.name = "gpuopt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".c", ".cpp", ".lua", ".test"]
config.excludes = ["Inputs", "Unit"]
config.test_source_root = os.path.join(config.source_root, "test")
config.test_exec_root = os.path.join(config.build_root, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_root, "bin"), config.llvm_bin, os.environ["PATH"]]
)
config.substitutions.append(("%root", config.source_root))
