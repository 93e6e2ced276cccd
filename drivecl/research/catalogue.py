"""Every study's name and settings, and what size=quick stands for in it."""

from drivecl.research.benchmarks import settings as benchmarks
from drivecl.research.studies.settings import (
    CornerCaseConfig,
    GauntletConfig,
    LongTailConfig,
    StudyConfig,
    TwinConfig,
)

_DRIVING = (
    "seeds=2 drives=4 roads=dev weather=[day,fog] record_drives=6 "
    "train.updates=250 retrain.updates=80 cyclegan.updates=10"
)
_GAUNTLET = "budget=0.02 scenarios=[yellow_lines,sharp_bend] learned_drives=2 ahead_drives=2"
_TWIN = (
    "seeds=1 cameras=fisheye drives=4 roads=dev record_drives=8 footage_drives=6 "
    "train.updates=300 retrain.updates=150"
)
_CLASSIFYING = "seeds=2 split=validation"
_STREAM = (
    "methods=[finetune,uncertainty] protocol.backbone=resnet18.tv_in1k protocol.images=1500 "
    "protocol.scored_per_class=5 protocol.capacity=200 protocol.swept_to=100 protocol.passes=2"
)

STUDIES: dict[str, tuple[type[StudyConfig], str]] = {
    "corner_case": (CornerCaseConfig, f"{_DRIVING} budgets=[0.02]"),
    "gauntlet": (GauntletConfig, f"{_DRIVING} {_GAUNTLET}"),
    "long_tail": (LongTailConfig, f"{_DRIVING} budget=0.02 scenarios=[sharp_bend] rare_drives=2"),
    "twin": (TwinConfig, _TWIN),
    "permuted_mnist": (benchmarks.PermutedMnistConfig, f"{_CLASSIFYING} protocol.sessions=3"),
    "ewc_replay": (benchmarks.EwcReplayConfig, f"{_CLASSIFYING} protocol.updates=200"),
    "generative_replay": (
        benchmarks.GenerativeReplayConfig,
        f"{_CLASSIFYING} protocol.updates=200 protocol.generator_updates=300",
    ),
    "traffic_signs": (
        benchmarks.TrafficSignsConfig,
        f"{_CLASSIFYING} protocol.first_updates=300 protocol.updates=60 budgets=[]",
    ),
    "online_stream": (benchmarks.OnlineStreamConfig, f"{_CLASSIFYING} {_STREAM}"),
}
