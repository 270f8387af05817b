"""On a GPU: checks that calls follow the current stream and device of PyTorch and CuPy.

usage: streams.py LIBRARY...    where a library is torch or cupy
"""

import importlib
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from places import place

total = importlib.import_module("sum").sum
COUNT = 1 << 20


class Foreign:
    """Hides which library an array is from."""

    def __init__(self, array: Any, stream: int) -> None:
        self.array = array
        interface = array.__cuda_array_interface__
        self.__cuda_array_interface__ = {**interface, "version": 3, "stream": stream}


def check(name: str, stream: Any, handle: int, current: Any, delay: Callable[[], Any]) -> None:
    """The array is filled behind slow work, so a call on any other stream would sum zeros."""
    there, back = place(name)
    x, result = there(np.zeros(COUNT, np.float32)), there(np.zeros(1, np.float32))
    assert total(x) == 0

    def count_up() -> None:
        with current:
            delay()
            x.__iadd__(1)

    count_up()
    with current:
        assert total(x) == COUNT
    count_up()
    assert total(x, stream=stream) == 2 * COUNT
    count_up()
    assert total(Foreign(x, handle)) == 3 * COUNT

    count_up()
    total(x, stream=handle, result=result)
    assert not (stream.query() if name == "torch" else stream.done), "the call has waited"
    stream.synchronize()
    assert back(result)[0] == 4 * COUNT

    seen = []
    thread = threading.Thread(target=lambda: seen.append(total(x)))
    thread.start()
    thread.join()
    assert seen == [4 * COUNT], "a thread without a context failed"


def check_torch() -> None:
    torch = importlib.import_module("torch")
    for ordinal in range(torch.cuda.device_count()):
        with torch.cuda.device(ordinal):
            stream = torch.cuda.Stream()
            current = torch.cuda.stream(stream)
            check("torch", stream, stream.cuda_stream, current, lambda: torch.cuda._sleep(1 << 29))
        assert total(torch.ones(5, device=f"cuda:{ordinal}")) == 5
        assert torch.cuda.current_device() == 0


def check_cupy() -> None:
    cupy = importlib.import_module("cupy")
    spin = "for (long long start = clock64(); clock64() - start < 1 << 29;) {}"
    kernel = cupy.RawKernel(f'extern "C" __global__ void spin() {{ {spin} }}', "spin")
    for ordinal in range(cupy.cuda.runtime.getDeviceCount()):
        with cupy.cuda.Device(ordinal):
            stream = cupy.cuda.Stream(non_blocking=True)
            check("cupy", stream, stream.ptr, stream, lambda: kernel((1,), (1,), ()))
            ones = cupy.ones(5, np.float32)
        assert total(ones) == 5
        assert cupy.cuda.runtime.getDevice() == 0


if __name__ == "__main__":
    for name in sys.argv[1:]:
        {"torch": check_torch, "cupy": check_cupy}[name]()
        print(f"{name}: calls follow its streams and devices")
