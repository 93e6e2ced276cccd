"""Small models with random weights, as their owners' tools write them."""

import functools
import os
import tempfile

import torch
from torch import nn


@functools.cache
def keras():
    os.environ.update(KERAS_BACKEND="torch", KERAS_HOME=tempfile.mkdtemp())
    import keras

    return keras


def donkeycar_like(categorical=False, channels=3):
    """With the input, the names and the outputs of Donkeycar's models, and fewer filters."""
    layers = keras().layers
    keras().utils.set_random_seed(0)
    x = picture = layers.Input((120, 160, channels), name="img_in")
    for filters, side in (6, 5), (8, 5), (8, 5), (8, 3):
        x = layers.Dropout(0.2)(
            layers.Conv2D(filters, side, 2, activation="relu", kernel_initializer="he_normal")(x)
        )
    x = layers.Dense(20, activation="relu")(layers.Flatten(name="flattened")(x))
    if categorical:
        outputs = [
            layers.Dense(bins, activation="softmax", name=name)(x)
            for bins, name in ((15, "angle_out"), (20, "throttle_out"))
        ]
    else:
        outputs = [layers.Dense(1, name=f"n_outputs{number}")(x) for number in range(2)]
    return keras().Model([picture], outputs)


def run_keras(model, pictures):
    with torch.no_grad():
        return [
            one.numpy() for one in keras().tree.flatten(model(pictures.astype("float32"), training=False))
        ]


def small_module(outputs=1):
    torch.manual_seed(0)
    layers = [
        nn.Conv2d(3, 6, 5, 3),
        nn.BatchNorm2d(6),
        nn.ReLU(inplace=True),
        nn.Conv2d(6, 8, 5, 3),
        nn.ELU(),
    ]
    head = [
        nn.AdaptiveAvgPool2d((2, 8)),
        nn.Flatten(),
        nn.Dropout(),
        nn.Linear(128, 16),
        nn.Tanh(),
        nn.Linear(16, outputs),
    ]
    module = nn.Sequential(*layers, *head).eval()
    module[1].running_mean.normal_(0, 0.1)
    module[-1].weight.data *= 10
    return module


class StripeFollower(nn.Module):
    """Steers as `write_tub` does, towards its pale stripe. It takes RGB in 0..1."""

    def __init__(self, gain=1.0, channel=0):
        super().__init__()
        self.gain, self.channel = nn.Parameter(torch.tensor(gain)), channel
        self.register_buffer("angles", (torch.arange(160) - 79.5) / 70)

    def forward(self, pictures):
        stripe = (pictures[:, self.channel].mean(dim=1) - 0.88).relu()
        return self.gain * (stripe * self.angles).mean(dim=1) / (stripe.mean(dim=1) + 1e-6)
