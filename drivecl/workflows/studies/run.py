"""`study`: run one, and write its report with its CSV files beside it."""

from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

from drivecl.fingerprint import digest
from drivecl.report.page import study_report
from drivecl.report.study import Study, csv_text
from drivecl.report.subjects import Recipe
from drivecl.store.workspace import Workspace
from drivecl.workflows.studies.benchmarks.run import benchmark
from drivecl.workflows.studies.benchmarks.settings import BenchmarkConfig
from drivecl.workflows.studies.corner_case import corner_case
from drivecl.workflows.studies.gauntlet import gauntlet
from drivecl.workflows.studies.settings import CornerCaseConfig, GauntletConfig, StudyConfig


def run_study(
    workspace: Workspace, name: str, config: StudyConfig, recipe: Recipe, executor: Executor
) -> tuple[Study, dict[str, Path]]:
    workspace.require_writable()
    if isinstance(config, CornerCaseConfig):
        study = corner_case(workspace.studies, config, executor)
    elif isinstance(config, GauntletConfig):
        study = gauntlet(workspace.studies, config, executor)
    else:
        assert isinstance(config, BenchmarkConfig)
        study = benchmark(workspace, name, config, executor)
    stem = f"{study.name}-{digest(replace(config, jobs=None))[:6]}"
    files = {
        "rows_csv": (f"{stem}.csv", csv_text(study.rows)),
        f"{study.unit}_csv": (f"{stem}-{study.unit}.csv", csv_text(study.details)),
        "report": (f"{stem}.html", study_report(study, recipe)),
    }
    for file, text in files.values():
        workspace.staging.write(workspace.reports / file, text.encode())
    return study, {key: workspace.reports.resolve() / file for key, (file, _) in files.items()}
