"""`study twin`: train and judge on plain footage of a known world, then let that world judge both."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import spearmanr

from drivecl.arrays import Floats
from drivecl.errors import DriveclError
from drivecl.footage.calibrate import calibrated
from drivecl.loop.on_recordings import score_on
from drivecl.metrics.scores import Tally, score
from drivecl.report.study import Cell, Column, Study, Table
from drivecl.research.studies import measures
from drivecl.research.studies.settings import TwinConfig
from drivecl.research.studies.twin.store import ROAD_S, VARIANTS, TwinStore
from drivecl.runtime.jobs import run_all
from drivecl.sim.twin_cameras import CAMERAS

BAD_SHARE = 0.25  # of its true drives; a model that fails more must not pass


class _Run(NamedTuple):
    horizon_error_px: float
    fit: float
    drives: dict[str, list[Tally]]  # by the key of their column


def twin(studies: Path, config: TwinConfig, executor: Executor) -> Study:
    stores = [TwinStore(studies, config, *one) for one in product(config.cameras, config.all_seeds)]
    runs = run_all(
        executor,
        {f"{one.camera}, seed {one.seed}": partial(_run, one) for one in stores},
        "training and driving",
    )
    rankings = {
        f"{one.camera}, {variant}": partial(_ranked, one, variant)
        for variant, one in product(VARIANTS, stores)
        if one.seed == config.seed
    }
    ranked = sorted(run_all(executor, rankings, "ranking models"), key=lambda row: row["true_failed"])
    rows = [
        _camera_row(camera, [run for one, run in zip(stores, runs, strict=True) if one.camera == camera])
        for camera in config.cameras
    ]
    details = [
        row
        for one, run in zip(stores, runs, strict=True)
        for row in measures.drive_rows(run.drives, camera=one.camera, seed=one.seed)
    ]
    note = (
        f"A scripted driver recorded {config.record_drives * ROAD_S:.0f} s by day, for each camera and "
        f"each of {config.seeds} seed(s). "
        f"Each model made {config.drives} true drives of each kind, on {config.roads} roads."
    )
    figures = _ranking_figures(ranked)
    tables = [_camera_table(rows), _ranking_table(ranked)]
    return Study(
        "twin",
        note,
        rows,
        tables,
        [],
        details,
        [],
        _conclusion(figures),
        figures={**figures, "models": ranked},
    )


def _run(store: TwinStore) -> _Run:
    found = calibrated(store.workspace.session(store.laps()), store.workspace.cache)
    if not found.calibration:
        raise DriveclError(f"The {store.camera} camera's recording has no calibration. {found.problem}")
    base, corrected = store.trained(), store.corrected()
    drives = {
        "pass_rate": store.true_drives(base),
        "roadworks_before": store.true_drives(base, "construction"),
        "roadworks_after": store.true_drives(corrected, "construction"),
        "normal_after": store.true_drives(corrected),
    }
    error_px = found.calibration.camera.horizon_row - CAMERAS[store.camera].horizon_row
    return _Run(error_px, found.calibration.fit, drives)


def _ranked(store: TwinStore, variant: str) -> dict[str, Any]:
    """`compare --on` holds the model against the usual one, on footage that neither has seen."""
    name, footage = VARIANTS[variant](store), store.other_footage()
    compared = score_on(store.workspace, [store.trained(), name], [footage])
    scores = compared.sessions[footage]
    if not (scores.footage and compared.verdict):
        raise DriveclError(f"Nothing drove on the {store.camera} camera's footage. {scores.problem}")
    driven = score(scores.outcomes[1])
    return {
        "camera": store.camera,
        "model": variant,
        "true_failed": 1 - measures.passing(store.true_drives(name)),
        "footage_failed": driven.failed_drives / driven.drives,
        "rmse": scores.open_loop[1].rmse,
        "verdict": compared.verdict.word,
        "passes": compared.verdict.passes,
    }


def _camera_row(camera: str, runs: Sequence[_Run]) -> dict[str, Cell]:
    return {
        "method": camera,
        "horizon_error_px": max((run.horizon_error_px for run in runs), key=abs),
        "fit": min(run.fit for run in runs),
        **{key: measures.pass_rate([run.drives[key] for run in runs]) for key in runs[0].drives},
    }


def _ranking_figures(ranked: Sequence[dict[str, Any]]) -> dict[str, Any]:
    true, footage, rmse = (
        np.array([row[key] for row in ranked]) for key in ("true_failed", "footage_failed", "rmse")
    )
    bad = [row for row in ranked if row["true_failed"] > BAD_SHARE]
    return {
        "ranked_models": len(ranked),
        "footage_correlation": _rank_correlation(footage, true),
        "rmse_correlation": _rank_correlation(rmse, true),
        "mean_footage_miss": float(np.abs(footage - true).mean()),
        "bad_models": len(bad),
        "bad_models_passed": sum(row["passes"] for row in bad),
    }


def _rank_correlation(first: Floats, second: Floats) -> float | None:
    """Spearman's. None where all models tie."""
    return float(spearmanr(first, second).statistic) if np.ptp(first) and np.ptp(second) else None


def _conclusion(figures: dict[str, Any]) -> str:
    footage, rmse = (
        "unknown" if (one := figures[f"{key}_correlation"]) is None else f"{one:.2f}"
        for key in ("footage", "rmse")
    )
    return (
        f"Over {figures['ranked_models']} models, the rank correlation with true failures is {footage} for "
        f"driving on footage, and {rmse} for RMSE. Of the {figures['bad_models']} that fail over "
        f"{BAD_SHARE:.0%} of true drives, {figures['bad_models_passed']} passed compare --on."
    )


def _camera_table(rows: Sequence[dict[str, Cell]]) -> Table:
    columns = [
        Column("method", "camera"),
        Column("horizon_error_px", "horizon, rows off", "+.1f"),
        Column("fit", "fit", ".3f"),
        Column("pass_rate", "normal", ".1%"),
        Column("roadworks_before", "roadworks", ".1%"),
        Column("roadworks_after", "roadworks, corrected", ".1%"),
        Column("normal_after", "normal, corrected", ".1%"),
    ]
    return Table("True drives passed", "The horizon and the fit are the worst seed's.", columns, rows)


def _ranking_table(ranked: Sequence[dict[str, Any]]) -> Table:
    columns = [
        Column("camera", "camera"),
        Column("model", "model"),
        Column("true_failed", "true drives failed", ".0%"),
        Column("footage_failed", "footage drives failed", ".0%"),
        Column("rmse", "RMSE", ".4f"),
        Column("verdict", "against the usual model"),
    ]
    return Table(
        "Footage against the truth",
        "The first seed's models, on roads that none trained on.",
        columns,
        ranked,
    )
