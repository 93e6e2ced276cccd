import csv
import shutil
from pathlib import Path

import pytest

from drivecl.research.benchmarks.settings import BenchmarkConfig

pytestmark = pytest.mark.slow

SMALL_STREAM = [
    f"protocol.{setting}"
    for setting in (
        "backbone=test_resnet",
        "pretrained=false",
        "image_px=32",
        "capacity=12",
        "swept_to=6",
        "passes=2",
    )
]


def by_method(result, key="accuracy"):
    return {row["method"]: row[key]["mean"] for row in result["rows"]}


@pytest.mark.parametrize("kind", BenchmarkConfig.__subclasses__())
def test_every_method_was_chosen_from_equally_many_candidates(kind):
    tunings = [tuning for method, tuning in kind.METHODS.items() if method != "previous"]
    assert len({len(tuning.candidates) for tuning in tunings}) == 1
    assert all(tuning.chosen in tuning.candidates for tuning in tunings)


def test_permuted_mnist_forgets_without_a_method_and_a_rerun_repeats_nothing(cli, shared_data, workspace):
    study = "study", "permuted_mnist", f"data.root={shared_data}", "size=quick", "protocol.updates=150"
    result = cli(*study)
    accuracy = by_method(result)
    assert len(accuracy) == 10
    assert min(accuracy["submodular"], accuracy["gem"], accuracy["joint"]) > accuracy["finetune"] + 0.03
    assert all(row["low"] < row["mean"] < row["high"] for row in result["rows"])
    assert result["curves"]["first session"]["gem"]["3"]["mean"] == accuracy["gem"]
    paired = {row["method"]: row["accuracy"]["mean"] for row in result["differences"]}
    assert paired["random"] == pytest.approx(accuracy["submodular"] - accuracy["random"])
    assert len(list(csv.DictReader(Path(result["trials_csv"]).read_text().splitlines()))) == 20
    assert "first session" in Path(result["report"]).read_text(encoding="utf-8")

    made = {path: path.stat().st_mtime_ns for path in workspace.studies.glob("benchmarks/trials/*")}
    next(iter(made)).unlink()
    assert by_method(cli(*study, "jobs=1")) == accuracy
    assert sum(path.stat().st_mtime_ns != then for path, then in made.items()) == 1


def test_tuning_takes_the_best_candidate_and_a_divergence_is_no_score(cli, shared_data):
    study = "study", "ewc_replay", f"data.root={shared_data}", "seeds=1", "jobs=1", "protocol.updates=20"
    result = cli(*study, "methods=[finetune,ewc_submodular,gem_submodular]", "tune=true", "tuning_seeds=1")
    # So few updates want a high rate.
    assert result["rows"][0]["learning_rate"] >= 0.05
    assert min(by_method(result).values()) > 0.3
    assert "ewc diverged on seed 0" in cli(*study, "methods=ewc", "strength=1e12", status=3)["error"]


def test_a_subset_gets_the_generators_bytes_and_both_keep_the_first_digits(cli, shared_data):
    result = cli("study", "generative_replay", f"data.root={shared_data}", "size=quick", "seeds=1", "jobs=1")
    accuracy, stored = by_method(result), {row["method"]: row["stored_bytes"] for row in result["rows"]}
    assert 0 <= stored["generative"] - stored["submodular"] < 800
    assert accuracy["finetune"] < 0.5 < min(accuracy["generative"], accuracy["submodular"])
    assert min(by_method(result, "new_accuracy").values()) > 0.9


def test_traffic_signs_sweeps_budgets_and_other_images_are_never_given_old_results(
    cli, made_up_signs, tmp_path, workspace
):
    root = shutil.copytree(made_up_signs, tmp_path / "signs, é")
    small = "seeds=1", "jobs=1", "protocol.first_updates=4", "protocol.updates=2", "budgets=[20]"
    result = cli("study", "traffic_signs", f"data.root={root}", *small)
    assert len(result["rows"]) == 9
    assert by_method(result, "new_accuracy")["previous"] == 0
    assert {method: list(points) for method, points in result["curves"]["old classes"].items()} == {
        method: ["20", "200"] for method in ("random", "balanced", "submodular")
    }
    pictures = sorted(root.glob("gtsrb/GTSRB/Final_Training/Images/*/*.ppm"))
    shutil.copy(pictures[-1], pictures[0])
    cli("study", "traffic_signs", f"data.root={root}", *small, "methods=previous")
    assert len(list(workspace.studies.glob("benchmarks/networks/*"))) == 2


def test_every_online_method_runs_through_clads_six_segments(cli, made_up_clad):
    study = "study", "online_stream", f"data.root={made_up_clad}", "protocol.stream=clad", "seeds=1", "jobs=1"
    result = cli(*study, *SMALL_STREAM)
    curves = result["curves"]["mean class accuracy"]
    assert len(curves) == 10
    for method, amca in by_method(result).items():
        assert amca == pytest.approx(sum(point["mean"] for point in curves[method].values()) / 6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("permuted_mnist methods=lwf", "among finetune"),
        ("permuted_mnist protocol.budget=1001", "protocol.budget"),
        ("permuted_mnist strength=0.5", "images replayed"),
        ("permuted_mnist learning_rate=nan", "learning_rate"),
        ("permuted_mnist tune=true learning_rate=0.1", "one or the other"),
        ("traffic_signs budgets=[0]", "A budget"),
        ("online_stream protocol.swept_to=1000", "frees nothing"),
        ("online_stream protocol.backbone=resnet19", "no model named 'resnet19'"),
        (f"online_stream protocol.stream=clad {' '.join(SMALL_STREAM)}", "SSLAD-2D"),
    ],
)
def test_bad_settings_are_refused_before_any_trial(cli, workspace, arguments, cause):
    assert cause in cli("study", *arguments.split(), status=2)["error"]
    assert not workspace.studies.exists()
