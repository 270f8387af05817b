"""Calls a library on PyTorch's tensors, in its context, streams and graphs."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

N = 100_003
library = ctypes.CDLL(str(Path(__file__).resolve().with_name("libmix.so")))
library.mix_device.argtypes = [ctypes.c_int] + [ctypes.c_void_p] * 6
library.mix_host.argtypes = [ctypes.c_int] + [ctypes.c_void_p] * 5
library.mix_last_error.restype = ctypes.c_char_p


class Problem:
    def __init__(self, device: str) -> None:
        self.weights, self.table, self.dense, self.sparse, self.sum = self.arrays = [
            torch.randint(50, (size,), dtype=torch.int32, device=device)
            for size in (16, N, N, 2 * N, 1)
        ]

    def start(self) -> None:
        pointers = [array.data_ptr() for array in self.arrays]
        if self.table.is_cuda:
            status = library.mix_device(N, *pointers, torch.cuda.current_stream().cuda_stream)
        else:
            status = library.mix_host(N, *pointers)
        assert status == 0, library.mix_last_error()

    def compare(self) -> None:
        expected = self.weights.repeat(N // 16 + 1)[:N] * self.table.flip(0)
        assert torch.equal(self.dense, expected)
        assert torch.equal(self.sparse[::2], expected + 1)
        assert self.sum.item() == expected.sum().item()


def solve(device: str) -> None:
    problem = Problem(device)
    problem.start()
    problem.compare()


def solve_in_own_stream(_: int) -> None:
    with torch.cuda.stream(torch.cuda.Stream()):
        solve("cuda")


def replay_graph() -> None:
    problem, graph = Problem("cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        problem.table.add_(1)
        problem.start()
    for _ in range(3):
        graph.replay()
        problem.compare()


def main() -> None:
    # The library opens the GPU before PyTorch does.
    solve("cpu")
    for device in reversed(range(torch.cuda.device_count())):
        with torch.cuda.device(device):
            solve("cuda")
            solve("cpu")
            assert torch.cuda.current_device() == device
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(solve_in_own_stream, range(16)))
    replay_graph()


if __name__ == "__main__":
    main()
