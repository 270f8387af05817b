"""The kinds of array that a module takes, and how to get NumPy's into and out of each."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np


class StandIn:
    """A device array over NumPy's memory, which the simulator takes for its own."""

    def __init__(self, array: Any, **changes: Any) -> None:
        self.array = array
        self.__cuda_array_interface__ = {**array.__array_interface__, **changes}


def as_rows(array: Any) -> Any:
    """PyTorch has no structured types, so a struct of like numbers is a last dimension."""
    return array.view(array.dtype[0]).reshape(*array.shape, -1) if array.dtype.names else array


def place(kind: str) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    """Returns the functions that copy an array there, and fetch it back."""
    if kind == "numpy":
        return np.copy, lambda array: array
    if kind == "stand-in":
        return lambda array: StandIn(array.copy()), lambda stand_in: stand_in.array
    if kind == "cupy":
        cupy = importlib.import_module("cupy")
        return lambda array: cupy.asarray(as_rows(array)), cupy.asnumpy
    torch = importlib.import_module("torch")
    device = {"torch": "cuda", "torch-cpu": "cpu"}[kind]
    return (
        lambda array: torch.tensor(as_rows(array), device=device),
        lambda tensor: tensor.cpu().numpy(),
    )
