"""Calls the module of each workload, and compares what it computes with NumPy.

usage: workloads.py KIND...    where a kind is numpy, stand-in, torch-cpu, torch or cupy
"""

import importlib
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from places import as_rows, place

generator = np.random.default_rng(0)


class Case(NamedTuple):
    name: str
    arguments: list[Any]
    # The last arguments after the call, or the returned value.
    expected: list[Any]


def random(dtype: Any, *shape: int) -> Any:
    values = generator.uniform(-1, 1, (2, *shape))
    return (values[0] + 1j * values[1] if dtype is complex else values[0]).astype(dtype)


def single(*shape: int) -> Any:
    return random(np.float32, *shape)


def structs(module: str, name: str, rows: Any) -> Any:
    dtype = getattr(importlib.import_module(module), name)
    return np.array([tuple(row) for row in rows], dtype)


def algebra() -> Iterator[Case]:
    a, b, c, x, y = single(7, 5), single(5, 9), single(7, 9), single(5), single(7)
    yield Case("sgemm", [2.0, a, b, 0.5, c], [2 * a @ b + 0.5 * c])
    yield Case("gemv", [a, x, y], [a @ x])
    yield Case("gemv_t", [a, y, x], [y @ a])
    yield Case("sum", [c], [c.sum()])
    yield Case("dot", [x, y[:5]], [x @ y[:5]])
    dense = single(6, 6) * (single(6, 6) > 0)
    rows, columns = np.nonzero(dense)
    starts = np.searchsorted(rows, range(7)).astype(np.int32)
    matrix = [starts, columns.astype(np.int32), dense[rows, columns]]
    yield Case("spmv", [*matrix, y[:6], single(6)], [dense @ y[:6]])


def copies() -> Iterator[Case]:
    orders = {"2d": "10", "4d_wide": "2103", "4d_narrow": "0213", "6d": "543210"}
    for name, order in orders.items():
        a = random(float, *(4, 3, 5, 2, 3, 2)[: len(order)])
        moved = a.transpose([int(axis) for axis in order])
        b = random(float, *moved.shape)
        yield Case(f"transpose_{name}", [2.0, a, 3.0, b], [2 * moved + 3 * b])
    for name, dtype in ("real", float), ("complex", complex):
        phase = [2 - 1j] if dtype is complex else []
        grid, box = random(dtype, 2, 5, 6, 7), random(dtype, 2, 3, 2, 4)
        arguments = [(5, 6, 7), (1, 2, 3), (3, 2, 4), *phase, grid, box]
        yield Case(f"cut_{name}", arguments, [np.prod(phase) * grid[:, 1:4, 2:4, 3:7]])


def images() -> Iterator[Case]:
    image, weights = single(20, 22), single(16, 16)
    windows = np.lib.stride_tricks.sliding_window_view(image, (16, 16))
    yield Case("conv2d", [image, weights, single(5, 7)], [(windows * weights).sum((2, 3))])

    grid, out = random(float, 5, 6, 7), random(float, 5, 6, 7)
    around = sum(np.roll(grid, step, axis) for step in (-1, 1) for axis in range(3))
    expected, inner = out.copy(), (slice(1, -1),) * 3
    expected[inner] = (2 * grid + 3 * around)[inner]
    yield Case("stencil7", [2, 3, grid, out], [expected])

    angles, sino = np.linspace(0.1, 3, 5, dtype=np.float32), single(5, 12)
    y, x = np.indices((6, 6)) - 2.5
    bins = [5.3 + x * np.cos(angle) - y * np.sin(angle) for angle in angles]
    for name, places in ("linear", np.array(bins)), ("nearest", np.round(bins)):
        total = np.sum([np.interp(at, range(12), sino[p]) for p, at in enumerate(places)], 0)
        arguments = [5.3, np.cos(angles), np.sin(angles), sino, single(6, 6)]
        yield Case(f"backproject_{name}", arguments, [total])


def particles() -> Iterator[Case]:
    atoms = single(5, 4) - np.float32(2)
    points = 0.5 * np.indices((2, 3, 4))[::-1].transpose(1, 2, 3, 0)[..., None, :]
    potential = (atoms[:, 3] / np.linalg.norm(points - atoms[:, :3], axis=-1)).sum(-1)
    yield Case("coulomb", [0.5, atoms, single(2, 3, 4)], [potential])

    apart = atoms[None, :, :3] - atoms[:, None, :3]
    pull = atoms[:, 3] / ((apart**2).sum(-1) + 0.1) ** 1.5
    arguments = [0.1, structs("nbody", "body", atoms), structs("nbody", "vec3", single(5, 3))]
    yield Case("nbody", arguments, [(pull[..., None] * apart).sum(1)])

    k, rho, voxels, start = single(4, 6), single(2, 6), single(3, 9), single(2, 9)
    waves = np.exp(2j * np.pi * voxels.T @ k[:3])
    q, fh = waves @ k[3], waves @ (rho[0] + 1j * rho[1])
    yield Case("mri_q", [structs("mri_q", "ksample", k.T), *voxels, *start], [q.real, q.imag])
    yield Case("mri_fh", [*k[:3], *rho, *voxels, *start], [start[0] + fh.real, start[1] + fh.imag])


def integrals() -> Iterator[Case]:
    runs, volumes = [(1, 0, 3), (6, 3, 2), (4, 0, 4)], [(0, 2, 0, 2, 5, 0), (2, 1, 2, 1, 4, 10)]
    values = random(float, 14)
    functions = np.zeros((3, 10))
    functions[:2, [1, 2, 3, 6, 7]], functions[2, 4:8] = values[:10].reshape(2, 5), values[10:]
    for name, dtype, phases in ("real", float, []), ("complex", complex, [random(complex, 2)]):
        module, psi = f"lfc_integrate_{name}", random(dtype, 2, 10)
        tables = [structs(module, "lfc_volume", volumes), structs(module, "lfc_run", runs), values]
        expected = 0.5 * psi @ functions.T * (phases[0][[0, 0, 1]] if phases else 1)
        yield Case(module, [2, 10, 3, *tables, *phases, 0.5, psi, random(dtype, 2, 3)], [expected])


def run(case: Case, kind: str) -> None:
    there, back = place(kind)
    arguments = [there(a) if isinstance(a, np.ndarray) else a for a in case.arguments]
    function = getattr(importlib.import_module(case.name), case.name)
    returned = function(*arguments)
    outputs = arguments[-len(case.expected) :]
    actual = [as_rows(back(output)) for output in outputs] if returned is None else [returned]
    np.testing.assert_allclose(actual, case.expected, rtol=1e-4, atol=1e-4, err_msg=case.name)


if __name__ == "__main__":
    cases = [*algebra(), *copies(), *images(), *particles(), *integrals()]
    for kind in sys.argv[1:]:
        for case in cases:
            run(case, kind)
        print(f"{kind}: {len(cases)} workloads match NumPy")
