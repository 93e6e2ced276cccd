"""What the page says of the models themselves, however they were scored."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from drivecl.arrays import Indices, Pixels
from drivecl.metrics.fidelity import Fidelity
from drivecl.policies.kinds import load_policy
from drivecl.policies.network import Network
from drivecl.report.memory import drive_sources, memory_bins
from drivecl.report.pictures import frame_url, highlighted
from drivecl.runtime.hardware import device
from drivecl.store.model import Model
from drivecl.store.session import Session

_THUMBNAILS_PER_BIN = 4
_THUMBNAIL_PX = 200


def memory_section(model: Model) -> dict[str, Any] | None:
    memory = model.memory()
    if not memory:
        return None
    bins = memory_bins(model, memory)
    return {
        "sources": list(dict.fromkeys(drive_sources(model, memory))),
        "most": max(len(one.positions) for one in bins),
        "bins": [(one, _thumbnails(memory, one.positions, _THUMBNAILS_PER_BIN)) for one in bins],
    }


def remembered_weathers(
    model: Model, generated: Mapping[str, Pixels]
) -> list[tuple[str, list[str], list[str]]]:
    """For each weather in the memory, some recorded frames and some generated ones."""
    memory = model.memory()
    if not memory:
        return []
    return [
        (
            weather,
            _thumbnails(memory, memory.recorded_in(weather), 2),
            [frame_url(frame, _THUMBNAIL_PX) for frame in generated.get(weather, ())],
        )
        for weather in dict.fromkeys([*memory.weathers, *generated])
    ]


def fidelity_row(fidelity: Fidelity) -> dict[str, object]:
    shown = int(fidelity.cone_pixels.sum(axis=(1, 2)).argmax())
    return {
        "name": fidelity.weather,
        "frames": [
            frame_url(frames[shown]) for frames in (fidelity.originals, fidelity.generated, fidelity.truths)
        ],
        "before": fidelity.errors(fidelity.originals),
        "after": fidelity.errors(fidelity.generated),
    }


def saliency_rows(
    models: Sequence[Model], frames: Sequence[Mapping[str, Pixels]]
) -> list[tuple[str, list[str]]]:
    """For each titled moment, the frame and then every model's saliency. Empty if a network gives none."""
    columns = []
    for model, own in zip(models, frames, strict=True):
        if not (own and isinstance(network := load_policy(model), Network)):
            return []
        fitted = network.framing.fit(torch.from_numpy(np.stack(list(own.values()))).to(device()))
        if (masks := network.saliency(fitted)) is None:
            return []
        inputs = fitted.round().byte().cpu().numpy()
        columns.append(list(map(highlighted, inputs, masks, strict=True)))
    rows = zip(frames[0], inputs, *columns, strict=True)
    return [(title, list(map(frame_url, pictures))) for title, *pictures in rows]


def _thumbnails(memory: Session, positions: Indices, count: int) -> list[str]:
    spread = [part[len(part) // 2] for part in np.array_split(positions, count) if len(part)]
    return [frame_url(memory.images([position])[0], _THUMBNAIL_PX) for position in spread]
