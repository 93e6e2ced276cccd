"""A policy that drivecl does not know: it sees only how bright each column of the picture is."""

from torch import nn

import drivecl

drivecl.register_network(
    "columns",
    lambda: nn.Sequential(nn.AdaptiveAvgPool2d((1, 20)), nn.Flatten(), nn.Linear(60, 32), nn.Tanh()),
)
