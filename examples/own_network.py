"""A network of your own: any torch module from pictures to features. drivecl adds the layers that steer.

Run it for a small trial, or give `--plugin examples/own_network.py` to each command, and `network=small` to
`train`.
"""

import tempfile

from torch import nn

import drivecl


def small() -> nn.Module:
    """From (n, 3, 66, 200) to (n, 32, 3, 11)."""
    layers: list[nn.Module] = []
    for inputs, outputs in ((3, 16), (16, 24), (24, 32), (32, 32)):
        layers += nn.Conv2d(inputs, outputs, 3, stride=2), nn.BatchNorm2d(outputs), nn.ReLU()
    return nn.Sequential(*layers)


drivecl.register_network("small", small)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        workspace = drivecl.Workspace(folder)
        workspace.record("normal", drives=8, weather="day")
        workspace.train("base", "normal", network="small", train={"updates": 400})
        print(
            workspace.evaluate("base", scenario="normal", weather="day", drives=4, roads="dev", report=False)
        )
