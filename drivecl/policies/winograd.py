"""PilotNet's convolutions and their ReLUs, forward and backward, on a processor.

Down a picture, a convolution is a product of polynomials, which takes fewer multiplications if they are
multiplied at a few points and then interpolated (Winograd 1980; Lavin and Gray 2016, arXiv:1509.09308). So a
band of rows is mixed into one row for each point, each of those is convolved across by itself, and the
results are mixed back. With a stride of 2, the even and the odd rows are two phases that share the points.
That halves the large layers' multiplications, and differs from torch's float32 by rounding only.

All layers run in one compiled call, so that threads seldom wait for the interpreter. In it, pictures are
(frame, row, all of that row's columns and channels), and `of_x` is the loss's gradient with respect to `x`.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import njit
from numpy.lib.stride_tricks import as_strided
from torch import Tensor

from drivecl.arrays import Floats, Indices
from drivecl.policies.small_products import ADD, RECTIFY, SET, VECTOR_LENGTH, multiply
from drivecl.runtime.compiled import borrowing

_MAX_BAND_ROWS = 7  # with more, the mixing costs what the fewer multiplications save


class _Mixes(NamedTuple):
    points: Indices  # how many each phase uses. There are as many phases as the stride.
    inputs: Floats  # (phase, point, a row of that phase)
    kernel: Floats  # (phase and point, a row of the kernel)
    outputs: Floats  # (a row of the band, point), and a last column of ones for the bias


class _Layer(NamedTuple):
    weight: Floats  # (output channel, row, column, input channel)
    bias: Floats
    mixes: _Mixes
    kernels: Floats  # (phase and point, column and input channel, output channel): the mixed weight
    pictures: Floats
    out: Floats


class _Scratch(NamedTuple):
    """What one band needs on its way. The first two are views of the same numbers, and so are the others."""

    mixed_rows: Floats  # (point, all of a row)
    windows: Floats  # (point, output column, what the kernel covers there)
    product_rows: Floats  # (point, all of an output row), and a last row for the bias
    products: Floats  # (point, output column, output channel)


def convolved(
    pictures: Floats, weights: Sequence[Tensor], biases: Sequence[Tensor], strides: Sequence[int]
) -> Tensor:
    """As `relu(conv2d(...))` for each layer in turn, with square kernels and no padding.

    `pictures` are float32, (n, height, width, channels). So is the result. Only the layers get gradients.
    """
    out: Tensor = _Convolutions.apply(pictures, strides, *weights, *biases)
    return out


class _Convolutions(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pictures: Floats, strides: Sequence[int], *parameters: Tensor) -> Tensor:
        (count, height, width, _), layers = pictures.shape, []
        pictures = np.ascontiguousarray(pictures).reshape(count, height, -1)
        for stride, weight, bias in zip(strides, parameters, parameters[len(strides) :], strict=False):
            outputs, channels, size, _ = weight.shape
            fits = pictures.shape[2] == width * channels and min(height, width) >= size
            if not fits or outputs < VECTOR_LENGTH:
                raise ValueError(f"A kernel of {tuple(weight.shape)} does not fit these pictures.")
            height, width = (height - size) // stride + 1, (width - size) // stride + 1
            mixes, out = _mixes(height, size, stride), torch.empty(count, height, width * outputs).numpy()
            kernels = torch.empty(len(mixes.kernel), size * channels, outputs).numpy()
            by_row = np.ascontiguousarray(weight.numpy().transpose(0, 2, 3, 1))
            layers.append(_Layer(by_row, bias.numpy(), mixes, kernels, pictures, out))
            pictures = out
        context.layers = tuple(layers)
        _forward(context.layers)
        return torch.from_numpy(pictures.reshape(count, height, width, -1))

    @staticmethod
    def backward(context: Any, *of_outs: Tensor) -> tuple[Tensor | None, ...]:
        layers, needed = context.layers, context.needs_input_grad[2:]
        first = min(place % len(layers) for place, is_needed in enumerate(needed) if is_needed)
        of_weights = tuple(np.empty_like(layer.weight) for layer in layers)
        of_biases = tuple(np.empty_like(layer.bias) for layer in layers)
        of_out = np.ascontiguousarray(of_outs[0].numpy()).reshape(layers[-1].out.shape)
        _backward(layers, first, of_out, of_weights, of_biases)
        found = *(one.transpose(0, 3, 1, 2) for one in of_weights), *of_biases
        wanted = (torch.from_numpy(one) if needed[place] else None for place, one in enumerate(found))
        return None, None, *wanted


@cache
def _mixes(rows: int, kernel_rows: int, stride: int) -> _Mixes:
    band_rows = math.ceil(rows / math.ceil(rows / _MAX_BAND_ROWS))
    taps = [len(range(phase, kernel_rows, stride)) for phase in range(stride)]
    points = np.array(taps) + band_rows - 1
    # Points that lie evenly on a half circle keep rounding errors small.
    angles = np.pi * np.arange(points[0])[:, None] / points[0]

    def powers(count: int) -> Floats:
        return np.asarray(np.sin(angles) ** np.arange(count) * np.cos(angles) ** np.arange(count)[::-1])

    inputs = np.zeros((stride, points[0], points[0]), np.float32)
    kernel = np.zeros((stride, points[0], kernel_rows), np.float32)
    for phase, used in enumerate(points):
        inputs[phase, :used, :used] = np.linalg.inv(powers(used)[:used]).T
        kernel[phase, :used, phase::stride] = powers(taps[phase])[:used]
    outputs = np.ones((band_rows, points[0] + 1), np.float32)
    outputs[:, :-1] = powers(band_rows).T
    return _Mixes(points, inputs, kernel.reshape(-1, kernel_rows), outputs)


@njit(cache=True, nogil=True)
def _forward(layers: tuple[_Layer, ...]) -> None:
    for layer in layers:
        outputs, size, _, _ = layer.weight.shape
        kernel_rows = _transposed(layer.weight.reshape(1, outputs, -1)).reshape(size, -1)
        multiply(layer.kernels.reshape(len(layer.kernels), -1), layer.mixes.kernel, kernel_rows, SET)
        _layer_forward(layer, _scratch(layer))


@njit(cache=True, nogil=True)
def _backward(
    layers: tuple[_Layer, ...],
    first: int,
    of_out: Floats,
    of_weights: tuple[Floats, ...],
    of_biases: tuple[Floats, ...],
) -> None:
    """It goes back no further than to the layer `first`."""
    for number in range(len(layers) - 1, first - 1, -1):
        layer, of_bias = layers[number], of_biases[number]
        goes_on = number > first
        of_pictures = np.zeros_like(layer.pictures if goes_on else layer.pictures[:0])
        of_kernels, scratch = np.zeros_like(layer.kernels), _scratch(layer)
        of_band = np.empty((len(layer.mixes.outputs), of_out.shape[2]), np.float32)
        transposed = _transposed(layer.kernels) if goes_on else layer.kernels
        _layer_backward(layer, scratch, transposed, of_out, of_band, of_kernels, of_pictures)

        of_kernel_rows = np.empty((layer.weight.shape[1], of_kernels[0].size), np.float32)
        multiply(of_kernel_rows, layer.mixes.kernel.T, of_kernels.reshape(len(of_kernels), -1), SET)
        _transpose(
            of_weights[number].reshape(1, len(of_bias), -1), of_kernel_rows.reshape(1, -1, len(of_bias))
        )
        for channel in range(len(of_bias)):
            of_bias[channel] = scratch.products[-1, :, channel].sum()
        of_out = of_pictures


@njit(cache=True)
def _scratch(layer: _Layer) -> _Scratch:
    outputs, size, _, channels = layer.weight.shape
    points, stride = layer.mixes.points[0], len(layer.mixes.points)
    columns = layer.out.shape[2] // outputs
    mixed = np.empty((points, layer.pictures.shape[2]), np.float32)
    row_bytes, number_bytes = mixed.strides
    windows = as_strided(
        mixed, (points, columns, size * channels), (row_bytes, stride * channels * number_bytes, number_bytes)
    )
    products = np.zeros((points + 1, columns, outputs), np.float32)
    return _Scratch(mixed, windows, products.reshape(points + 1, -1), products)


@njit(cache=True)
def _transposed(matrices: Floats) -> Floats:
    transposed = np.empty((len(matrices), matrices.shape[2], matrices.shape[1]), np.float32)
    _transpose(transposed, matrices)
    return transposed


@borrowing
def _transpose(transposed: Floats, matrices: Floats) -> None:
    for number in range(len(transposed)):
        for row in range(transposed.shape[1]):
            for column in range(transposed.shape[2]):
                transposed[number, row, column] = matrices[number, column, row]


@borrowing
def _layer_forward(layer: _Layer, scratch: _Scratch) -> None:
    mixes, stride, band_rows = layer.mixes, len(layer.mixes.points), len(layer.mixes.outputs)
    for column in range(scratch.products.shape[1]):
        for channel, bias in enumerate(layer.bias):
            scratch.products[-1, column, channel] = bias
    for frame in range(len(layer.out)):
        for top in range(0, layer.out.shape[1], band_rows):
            for phase, points in enumerate(mixes.points):
                rows = layer.pictures[frame, stride * top + phase :: stride][:points]
                multiply(scratch.mixed_rows[:points], mixes.inputs[phase, :, : len(rows)], rows, SET)
                for point in range(points):
                    kernel = layer.kernels[phase * mixes.points[0] + point]
                    multiply(scratch.products[point], scratch.windows[point], kernel, ADD if phase else SET)
            multiply(layer.out[frame, top : top + band_rows], mixes.outputs, scratch.product_rows, RECTIFY)


@borrowing
def _layer_backward(
    layer: _Layer,
    scratch: _Scratch,
    transposed_kernels: Floats,
    of_out: Floats,
    of_band: Floats,
    of_kernels: Floats,
    of_pictures: Floats,
) -> None:
    """The steps of `_layer_forward` in reverse. The bias's gradient adds up in its row of the scratch."""
    mixes, stride, band_rows = layer.mixes, len(layer.mixes.points), len(layer.mixes.outputs)
    of_bias = scratch.product_rows[-1]
    for frame in range(len(of_out)):
        for top in range(0, of_out.shape[1], band_rows):
            height = min(band_rows, of_out.shape[1] - top)
            for row in range(height):
                out, gradients = layer.out[frame, top + row], of_out[frame, top + row]
                for place in range(len(of_bias)):
                    gradient = gradients[place] * np.float32(out[place] > 0)
                    of_band[row, place] = gradient
                    of_bias[place] += gradient
            multiply(scratch.product_rows[:-1], mixes.outputs[:height].T, of_band, SET)
            for phase, points in enumerate(mixes.points):
                first, own = stride * top + phase, phase * mixes.points[0]
                rows = layer.pictures[frame, first::stride][:points]
                mix = mixes.inputs[phase, :points, : len(rows)]
                multiply(scratch.mixed_rows[:points], mix, rows, SET)
                for point in range(points):
                    multiply(of_kernels[own + point], scratch.windows[point].T, scratch.products[point], ADD)
                if len(of_pictures):
                    scratch.mixed_rows[:points] = 0
                    for point in range(points):
                        kernel = transposed_kernels[own + point]
                        multiply(scratch.windows[point], scratch.products[point], kernel, ADD)
                    multiply(of_pictures[frame, first::stride][:points], mix.T, scratch.mixed_rows, ADD)
