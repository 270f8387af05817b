#!/usr/bin/env python3
"""Reconstructs the Shepp-Logan phantom by filtered back-projection, and saves it as a PNG file.

gpuopt build examples/backproject/backproject_linear.lua --python --target sm_90 -o out
PYTHONPATH=out examples/backproject/reconstruct.py --size 2048 -o phantom.png
"""

import argparse
import struct
import time
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from backproject_linear import backproject_linear  # type: ignore[import]
from numpy.typing import NDArray

Reals = NDArray[np.float64]


class Ellipse(NamedTuple):
    density: float
    half_width: float
    half_height: float
    x: float
    y: float
    degrees: float


# Shepp and Logan's head, in [-1, 1] x [-1, 1], with Toft's densities for more contrast.
HEAD = [
    Ellipse(1.0, 0.69, 0.92, 0.0, 0.0, 0),
    Ellipse(-0.8, 0.6624, 0.874, 0.0, -0.0184, 0),
    Ellipse(-0.2, 0.11, 0.31, 0.22, 0.0, -18),
    Ellipse(-0.2, 0.16, 0.41, -0.22, 0.0, 18),
    Ellipse(0.1, 0.21, 0.25, 0.0, 0.35, 0),
    Ellipse(0.1, 0.046, 0.046, 0.0, 0.1, 0),
    Ellipse(0.1, 0.046, 0.046, 0.0, -0.1, 0),
    Ellipse(0.1, 0.046, 0.023, -0.08, -0.605, 0),
    Ellipse(0.1, 0.023, 0.023, 0.0, -0.606, 0),
    Ellipse(0.1, 0.023, 0.046, 0.06, -0.605, 0),
]


def centres(count: int, size: int) -> Reals:
    """The positions of `count` cells around 0, of which `size` span [-1, 1]."""
    return np.linspace(1 - count, count - 1, count) / size


def draw_phantom(size: int) -> Reals:
    """Each pixel is the mean of 2 x 2 samples."""
    x = centres(2 * size, 2 * size)
    y = -x[:, np.newaxis]
    samples = np.zeros((2 * size, 2 * size))
    for e in HEAD:
        cos, sin = np.cos(np.radians(e.degrees)), np.sin(np.radians(e.degrees))
        along = ((x - e.x) * cos + (y - e.y) * sin) / e.half_width
        across = ((y - e.y) * cos - (x - e.x) * sin) / e.half_height
        samples[along**2 + across**2 <= 1] += e.density
    return np.asarray(samples.reshape(size, 2, size, 2).mean(axis=(1, 3)))


def scan(size: int, angles: Reals, bins: int) -> Reals:
    """The exact line integrals through the head, in pixels, with a row for each angle."""
    angle = angles[:, np.newaxis]
    sinogram = np.zeros((len(angles), bins))
    for e in HEAD:
        turn = angle - np.radians(e.degrees)
        shadow = (e.half_width * np.cos(turn)) ** 2 + (e.half_height * np.sin(turn)) ** 2
        offset = centres(bins, size) - e.x * np.cos(angle) - e.y * np.sin(angle)
        chord = 2 * e.half_width * e.half_height * np.sqrt(np.maximum(shadow - offset**2, 0))
        sinogram += e.density * chord / shadow * size / 2
    return sinogram


def apply_filter(sinogram: Reals) -> Reals:
    """Convolves each row with Shepp and Logan's ramp. The padding keeps its ends apart."""
    bins = sinogram.shape[1]
    distance = np.fft.fftfreq(2 * bins, 0.5 / bins)
    response = np.fft.rfft(2 / (np.pi**2 * (1 - 4 * distance**2)))
    return np.fft.irfft(np.fft.rfft(sinogram, 2 * bins) * response)[:, :bins]


def back_project(size: int, angles: Reals, filtered: Reals) -> NDArray[np.float32]:
    bins = filtered.shape[1]
    picture = np.empty((size, size), np.float32)
    backproject_linear(
        axis=(bins - 1) / 2,
        cosines=np.cos(angles).astype(np.float32),
        sines=np.sin(angles).astype(np.float32),
        sino=(filtered * np.pi / len(angles)).astype(np.float32),
        slice=picture,
    )
    return picture


def as_png(picture: NDArray[np.float32]) -> bytes:
    """Densities from 0 to 1 become 8-bit greys. Each row begins with a 0, for no filter."""
    rows = np.pad(np.round(255 * picture.clip(0, 1)).astype(np.uint8), ((0, 0), (1, 0)))
    header = struct.pack(">2I5B", *reversed(picture.shape), 8, 0, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=positive, default=128, help="pixels a side (default: 128)")
    parser.add_argument("--projections", type=positive, help="(default: 1.5 times the size)")
    parser.add_argument("-o", dest="output", default="phantom.png", help="(default: phantom.png)")
    options = parser.parse_args()
    size, projections = options.size, options.projections or options.size * 3 // 2

    angles = np.linspace(0, np.pi, projections, endpoint=False)
    # The detector is wide enough to see the corners of the picture.
    filtered = apply_filter(scan(size, angles, bins=size * 3 // 2))
    start = time.perf_counter()
    picture = back_project(size, angles, filtered)
    seconds = time.perf_counter() - start

    Path(options.output).write_bytes(as_png(picture))
    error = np.sqrt(np.mean((picture - draw_phantom(size)) ** 2))
    print(f"{size} x {size} pixels from {projections} projections in {seconds:.3f} s")
    print(f"root-mean-square error {error:.4f}, where bone has a density of 1")


if __name__ == "__main__":
    main()
