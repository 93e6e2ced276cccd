"""A convolution with its ReLU, forward and backward, for PilotNet on a processor.

Down a picture, a convolution is a product of polynomials, which takes fewer multiplications if they are
multiplied at a few points and then interpolated (Winograd 1980; Lavin and Gray 2016, arXiv:1509.09308). So a
band of rows is mixed into one row for each point, each of those is convolved across by itself, and the
results are mixed back. With a stride of 2, the even and the odd rows are two phases that share the points.
That halves the multiplications, and differs from torch's float32 by rounding only.

Pictures are (n, height, width, channels).
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from drivecl.arrays import Floats, Indices
from drivecl.policies.small_products import ADD, RECTIFY, SET, multiply
from drivecl.runtime.compiled import borrowing

_MAX_BAND_ROWS = 7  # with more, the mixing costs what the fewer multiplications save


class _Mixes(NamedTuple):
    points: Indices  # how many each phase uses
    of_inputs: Floats  # (phase, point, a row of that phase)
    of_kernel: Floats  # (phase and point, a row of the kernel)
    to_outputs: Floats  # (a row of the band, point), and a last column of ones for the bias


class _Scratch(NamedTuple):
    """What one band needs on its way. The two of a pair are views of the same numbers."""

    mixed_rows: Floats  # (point, all of a row)
    windows: Floats  # (point, output column, what the kernel covers there)
    product_rows: Floats  # (point, all of an output row), and a last row for the bias
    products: Floats  # (point, output column, output channel)


def convolved(pictures: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
    """`relu(conv2d(...))`, for a square kernel without padding."""
    out: Tensor = _Convolution.apply(pictures.contiguous(), weight, bias, stride)  # type: ignore[no-untyped-call]
    return out


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pictures: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
        count, height, width, channels = pictures.shape
        outputs, _, size, _ = weight.shape
        rows, columns = (height - size) // stride + 1, (width - size) // stride + 1
        mixes = _mixes(rows, size, stride)
        points = int(mixes.points[0])

        mixed, products = torch.empty(points, width * channels), torch.empty(points + 1, columns, outputs)
        windows = mixed.unfold(1, size * channels, stride * channels)
        scratch = _Scratch(mixed.numpy(), windows.numpy(), _by_row(products, 1), products.numpy())
        products[points] = bias

        kernels = torch.empty(stride * points, size * channels, outputs)
        kernel_rows = np.ascontiguousarray(weight.detach().numpy().transpose(2, 3, 1, 0)).reshape(size, -1)
        multiply(_by_row(kernels, 1), mixes.of_kernel, kernel_rows, SET)

        out = torch.empty(count, rows, columns, outputs)
        _forward(_by_row(out), _by_row(pictures), kernels.numpy(), mixes, scratch)
        context.save_for_backward(pictures, out)
        context.kept = kernels, mixes, scratch, size
        return out

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None]:
        (pictures, out), (kernels, mixes, scratch, size) = context.saved_tensors, context.kept
        of_pictures = torch.zeros(pictures.shape if context.needs_input_grad[0] else (0, *pictures.shape[1:]))
        of_kernels, of_bias = torch.zeros_like(kernels), torch.zeros(out.shape[2:])
        turned = (
            np.ascontiguousarray(kernels.numpy().transpose(0, 2, 1)) if len(of_pictures) else kernels.numpy()
        )
        _backward(
            (_by_row(of_pictures), of_kernels.numpy(), _by_row(of_bias, 0)),
            _by_row(gradients[0].contiguous()),
            _by_row(out),
            _by_row(pictures),
            turned,
            mixes,
            scratch,
            np.empty((len(mixes.to_outputs), of_bias.numel()), np.float32),
        )
        of_weight = torch.empty(size, size, pictures.shape[3], out.shape[3])
        multiply(_by_row(of_weight, 1), mixes.of_kernel.T, _by_row(of_kernels, 1), SET)
        return of_pictures if len(of_pictures) else None, of_weight.permute(3, 2, 0, 1), of_bias.sum(0), None


def _by_row(tensor: Tensor, first_joined: int = 2) -> Floats:
    return tensor.detach().flatten(first_joined).numpy()


@cache
def _mixes(rows: int, kernel_rows: int, stride: int) -> _Mixes:
    band_rows = math.ceil(rows / math.ceil(rows / _MAX_BAND_ROWS))
    taps = [len(range(phase, kernel_rows, stride)) for phase in range(stride)]
    points = np.array(taps) + band_rows - 1
    # Points that lie evenly on a half circle keep rounding errors small.
    angles = np.pi * np.arange(points[0])[:, None] / points[0]

    def powers(count: int) -> Floats:
        return np.asarray(np.sin(angles) ** np.arange(count) * np.cos(angles) ** np.arange(count)[::-1])

    of_inputs = np.zeros((stride, points[0], points[0]), np.float32)
    of_kernel = np.zeros((stride, points[0], kernel_rows), np.float32)
    for phase, used in enumerate(points):
        of_inputs[phase, :used, :used] = np.linalg.inv(powers(used)[:used]).T
        of_kernel[phase, :used, phase::stride] = powers(taps[phase])[:used]
    to_outputs = np.ones((band_rows, points[0] + 1), np.float32)
    to_outputs[:, :-1] = powers(band_rows).T
    return _Mixes(points, of_inputs, of_kernel.reshape(-1, kernel_rows), to_outputs)


@borrowing
def _forward(out: Floats, pictures: Floats, kernels: Floats, mixes: _Mixes, scratch: _Scratch) -> None:
    stride, band_rows = len(mixes.points), len(mixes.to_outputs)
    for frame in range(len(out)):
        for top in range(0, out.shape[1], band_rows):
            for phase, points in enumerate(mixes.points):
                rows = pictures[frame, stride * top + phase :: stride][:points]
                multiply(scratch.mixed_rows[:points], mixes.of_inputs[phase, :, : len(rows)], rows, SET)
                for point in range(points):
                    kernel = kernels[phase * mixes.points[0] + point]
                    multiply(scratch.products[point], scratch.windows[point], kernel, ADD if phase else SET)
            multiply(out[frame, top : top + band_rows], mixes.to_outputs, scratch.product_rows, RECTIFY)


@borrowing
def _backward(
    wanted: tuple[Floats, Floats, Floats],
    of_out: Floats,
    out: Floats,
    pictures: Floats,
    turned_kernels: Floats,
    mixes: _Mixes,
    scratch: _Scratch,
    of_band: Floats,
) -> None:
    """The steps of `_forward` in reverse. Each `of_...` is the loss's gradient with respect to that."""
    of_pictures, of_kernels, of_bias = wanted
    stride, band_rows = len(mixes.points), len(mixes.to_outputs)
    for frame in range(len(out)):
        for top in range(0, out.shape[1], band_rows):
            height = min(band_rows, out.shape[1] - top)
            for row in range(height):
                for place in range(len(of_bias)):
                    gradient = of_out[frame, top + row, place]
                    of_band[row, place] = gradient = (
                        gradient if out[frame, top + row, place] > 0 else np.float32(0)
                    )
                    of_bias[place] += gradient
            multiply(scratch.product_rows[:-1], mixes.to_outputs[:height].T, of_band, SET)
            for phase, points in enumerate(mixes.points):
                first, own = stride * top + phase, phase * mixes.points[0]
                rows = pictures[frame, first::stride][:points]
                mix = mixes.of_inputs[phase, :points, : len(rows)]
                multiply(scratch.mixed_rows[:points], mix, rows, SET)
                for point in range(points):
                    multiply(of_kernels[own + point], scratch.windows[point].T, scratch.products[point], ADD)
                if len(of_pictures):
                    scratch.mixed_rows[:points] = 0
                    for point in range(points):
                        multiply(
                            scratch.windows[point], scratch.products[point], turned_kernels[own + point], ADD
                        )
                    multiply(of_pictures[frame, first::stride][:points], mix.T, scratch.mixed_rows, ADD)
