"""Milliseconds for one view from beside the path: drivecl against VISTA, which needs a display."""

import argparse
import json
import sys

from timing import best_s, measured

SIZES_PX = ((200, 66), (320, 160))
VIEWS = 20


def ours(width_px: int, height_px: int) -> float:
    import numpy as np

    from drivecl.footage.first_guess import usual_camera
    from drivecl.footage.views import Viewer

    viewer = Viewer(usual_camera(width_px, height_px), (width_px, height_px))
    frame = np.random.default_rng(0).integers(256, size=(height_px, width_px, 3), dtype=np.uint8)
    return (
        best_s(lambda: [viewer.seen_from(frame, view / 40, 0.05).shape for view in range(VIEWS)], 9) / VIEWS
    )


def theirs(width_px: int, height_px: int) -> float:
    import numpy as np
    from vista.entities.sensors.camera_utils import CameraParams, ViewSynthesis

    lens = {"fx": 0.7 * width_px, "fy": 0.7 * width_px, "cx": width_px / 2, "cy": height_px / 2}
    mount = {"quaternion": np.array([0.0, 0, 0, 1]), "position": np.array([0, 1.4, 0])}
    picture = {"width": width_px, "height": height_px, "roi": np.array([0, 0, height_px, width_px])}
    camera = CameraParams(params={**lens, **mount, **picture, "distortion": np.zeros(5), "roi_angle": 0})
    camera.name = "front"
    synthesis = ViewSynthesis(camera, {"directional_light_intensity": 1})
    frame = np.random.default_rng(0).integers(256, size=(height_px, width_px, 3), dtype=np.uint8)

    def view(number: int) -> None:
        seen, _ = synthesis.synthesize(
            np.array([number / 40, 0, 0]), np.array([0, 0.05, 0]), {"front": frame}
        )
        assert seen.any()

    return best_s(lambda: list(map(view, range(VIEWS)))) / VIEWS


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("--side", choices=("ours", "theirs"), help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        timed = ours if arguments.side == "ours" else theirs
        print(json.dumps({"ms": [1000 * timed(*size_px) for size_px in SIZES_PX]}))
    else:
        peer, own = (
            measured(python, __file__, python, "--side", side, one_core=True).said["ms"]
            for python, side in ((arguments.peer_python, "theirs"), (sys.executable, "ours"))
        )
        for (width_px, height_px), peer_ms, own_ms in zip(SIZES_PX, peer, own, strict=True):
            print(
                f"{width_px}x{height_px}: VISTA {peer_ms:.1f}, drivecl {own_ms:.3f} ({peer_ms / own_ms:.0f}x)"
            )
