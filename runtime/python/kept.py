# ---- Arrays that stay on the GPU ----

import contextlib
import ctypes
import math
import weakref
from collections import abc
from typing import Any

import numpy as np

from .arrays import _view
from .public import AssumptionError, DeviceError, Error, NoDeviceError, OutOfMemoryError


class _Keeper:
    """Keeps host arrays on the GPU between calls, for all gpuopt modules in the process."""

    def __init__(self, library: ctypes.CDLL, name: str) -> None:
        self._library = library
        self._last_error = ctypes.CFUNCTYPE(ctypes.c_char_p)((f"{name}_last_error", library))

    def _call(self, action: str, array: Any, returned: Any = ctypes.c_int) -> Any:
        view = _view("array", array)
        if view.device or not view.is_contiguous:
            raise ValueError("only a contiguous array on the host can be kept")
        kind = ctypes.CFUNCTYPE(returned, ctypes.c_void_p, ctypes.c_size_t)
        function = kind((f"gpuopt_{action}", self._library))
        result = function(view.address, math.prod(view.shape) * view.dtype.itemsize)
        if result and returned is ctypes.c_int:
            errors = NoDeviceError, AssumptionError, OutOfMemoryError, DeviceError
            message = self._last_error().decode(errors="replace")
            raise {error.status: error for error in errors}.get(result, Error)(message)
        return result

    def keep(self, array: Any) -> None:
        """Keeps the array until it is released, or its memory is freed."""
        self._call("keep", array)
        owner = array
        while isinstance(getattr(owner, "base", None), np.ndarray):
            owner = owner.base
        if getattr(owner, "_base", None) is not None:
            owner = owner._base
        address = ctypes.c_void_p(_view("array", array).address)
        weakref.finalize(owner, self._library.gpuopt_release, address).atexit = False

    def to_host(self, array: Any) -> None:
        """Precedes Python's reading of a kept array, or of a contiguous part of one."""
        self._call("to_host", array)

    def to_device(self, array: Any) -> None:
        """Follows Python's writing of all of this part of a kept array."""
        self._call("to_device", array)

    def release(self, array: Any) -> None:
        """Brings the host up to date, and keeps the array no longer."""
        self._call("release", array)

    def device_address(self, array: Any) -> int | None:
        """Where the array lies on the GPU, or None if it is not kept."""
        address: int | None = self._call("device_address", array, ctypes.c_void_p)
        return address

    @contextlib.contextmanager
    def kept(self, *arrays: Any) -> abc.Iterator[None]:
        """Keeps the arrays within a `with` statement."""
        with contextlib.ExitStack() as stack:
            for array in arrays:
                self._call("keep", array)
                stack.callback(self.release, array)
            yield
