"""How an imported model is fed and read, as JSON and as text, for its owner to check."""

from dataclasses import asdict
from typing import Any

from drivecl.policies.policy import THROTTLE
from drivecl.store.imported import Imported


def imported_json(imported: Imported) -> dict[str, Any]:
    fields = asdict(imported)
    fields["preprocessing"]["crop"] = imported.preprocessing.crop._asdict()
    return {**fields, "layout": imported.layout._asdict()}


def imported_lines(imported: Imported | None) -> list[str]:
    if not imported:
        return []
    steps, layout = imported.preprocessing, imported.layout
    sides = ", ".join(f"{px} {side.removesuffix('_px')}" for side, px in steps.crop._asdict().items() if px)
    picture = (
        f"the frame {'blacked out' if steps.blackout else 'cropped'} by {sides}"
        if sides
        else "the whole frame"
    )
    blur = f", blurred by {steps.blur_px}" * (steps.blur_px > 1)
    outputs = (
        f"{name} from {f'{one.bins} bins' if one.bins else f'output {one.first}'}"
        + (f" (up to {one.gain * one.bins:g})" if one.bins and name == THROTTLE else "")
        for name, one in imported.readouts.items()
    )
    return [
        f"  from {imported.source}, which takes {picture} as {steps.colour}{blur}, "
        f"{layout.width_px}x{layout.height_px}, scaled {steps.scale}",
        f"  {', '.join(outputs)}",
    ]
