"""The papers' classifiers."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from drivecl.errors import DriveclError, InputError
from drivecl.research.classification.examples import Examples
from drivecl.runtime.hardware import device, mixed_precision

_INFERENCE_BATCH = 125


class DivergedError(DriveclError):
    """A network's outputs are no longer numbers."""


class Classifier(nn.Module):
    """`body` turns images into the features that selectors see, and `head` turns those into logits."""

    body: nn.Module
    head: nn.Sequential

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        inputs = self.prepared(images.to(self.last.weight.device) / 255)
        with self.precision():
            features = self.body(inputs)
        features = features.float()
        return features, self.head(features)

    def prepared(self, images: Tensor) -> Tensor:
        return images

    def precision(self) -> AbstractContextManager[object]:
        return mixed_precision()

    @property
    def last(self) -> nn.Linear:
        layer = self.head[-1]
        assert isinstance(layer, nn.Linear)
        return layer

    def loss(self, examples: Examples) -> Tensor:
        _, logits = self(examples.images)
        return functional.cross_entropy(logits, examples.labels.to(logits.device))

    @torch.no_grad()
    def infer(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Features and logits, on the CPU, without dropout or any change to batch norm."""
        training = self.training
        features, logits = zip(*map(self.eval(), images.split(_INFERENCE_BATCH)), strict=True)
        self.train(training)
        if not all(part.isfinite().all() for part in logits):
            raise DivergedError
        return torch.cat(features).cpu(), torch.cat(logits).cpu()

    def hits(self, examples: Examples) -> Tensor:
        return (self.infer(examples.images)[1].argmax(1) == examples.labels).double()

    def accuracy(self, examples: Examples) -> float:
        return float(self.hits(examples).mean())


class Mlp(Classifier):
    """Two hidden layers of 100. Its steps are too small to gain from a GPU or from bfloat16."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        layers = [nn.Linear(*sizes) for sizes in pairwise((28 * 28, 100, 100, classes))]
        for layer in layers:
            nn.init.xavier_uniform_(layer.weight)
        self.body = nn.Sequential(nn.Flatten(), layers[0], nn.ReLU(), layers[1], nn.ReLU())
        self.head = nn.Sequential(layers[2])

    def precision(self) -> AbstractContextManager[object]:
        return nullcontext()


class ConvNet(Classifier):
    """The layers of Brahma and Othon's section 4.4, at 32 x 32. The features follow the last pooling."""

    def __init__(self, classes: int) -> None:
        super().__init__()

        def block(inputs: int, width: int) -> Iterator[nn.Module]:
            yield from (nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(inplace=True))
            yield from (nn.Conv2d(width, width, 3), nn.MaxPool2d(2), nn.ReLU())

        self.body = nn.Sequential(
            *block(3, 32), *block(32, 64), nn.Dropout(0.2), *block(64, 128), nn.Flatten()
        )
        self.head = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(512, 512), nn.ReLU(), nn.Dropout(0.5), nn.Linear(512, classes)
        )
        self.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def prepared(self, images: Tensor) -> Tensor:
        # Many of the signs are nearly black.
        spread, mean = torch.std_mean(images, (1, 2, 3), keepdim=True)
        return (images - mean) / (spread + 0.01)

    @torch.no_grad()
    def add_classes(self, count: int) -> None:
        old = self.last
        grown = self.head[-1] = nn.Linear(old.in_features, old.out_features + count, device=old.weight.device)
        grown.weight[:-count], grown.bias[:-count] = old.weight, old.bias


class Backbone(Classifier):
    """A timm model, with a new head."""

    mean: Tensor
    spread: Tensor

    def __init__(self, name: str, classes: int, image_px: int, pretrained: bool) -> None:
        import timm

        super().__init__()
        if name not in (*timm.list_models(), *timm.list_pretrained()):
            raise InputError(f"timm has no model named {name!r}. Try resnet50d or resnet18.")
        try:
            self.body, self._image_px = timm.create_model(name, pretrained, num_classes=0), image_px
        except (OSError, RuntimeError) as error:
            raise DriveclError(
                f"Could not get {name}'s pretrained weights: {str(error).splitlines()[0]}"
            ) from error
        self.head = nn.Sequential(nn.Linear(cast(int, self.body.head_hidden_size), classes, bias=False))
        inputs = cast(dict[str, Any], self.body.pretrained_cfg)
        self.register_buffer("mean", torch.tensor(inputs["mean"]).view(3, 1, 1))
        self.register_buffer("spread", torch.tensor(inputs["std"]).view(3, 1, 1))
        self.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def prepared(self, images: Tensor) -> Tensor:
        resized: Tensor = functional.interpolate(images, self._image_px, mode="bilinear")
        return (resized - self.mean) / self.spread
