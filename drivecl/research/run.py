"""`study`: run one, and write its report with its CSV files beside it."""

from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

from drivecl.report.page import study_report
from drivecl.report.study import Study, csv_text
from drivecl.report.subjects import Reproduction
from drivecl.research.benchmarks.run import benchmark
from drivecl.research.benchmarks.settings import BenchmarkConfig
from drivecl.research.studies.corner_case import corner_case
from drivecl.research.studies.gauntlet import gauntlet
from drivecl.research.studies.long_tail import long_tail
from drivecl.research.studies.settings import (
    CornerCaseConfig,
    GauntletConfig,
    LongTailConfig,
    StudyConfig,
    TwinConfig,
)
from drivecl.research.studies.twin.study import twin
from drivecl.runtime.fingerprint import digest
from drivecl.store.workspace import Store


def run_study(
    workspace: Store, name: str, config: StudyConfig, reproduction: Reproduction, executor: Executor
) -> tuple[Study, dict[str, Path]]:
    workspace.require_writable()
    if isinstance(config, CornerCaseConfig):
        study = corner_case(workspace.studies, config, executor)
    elif isinstance(config, GauntletConfig):
        study = gauntlet(workspace.studies, config, executor)
    elif isinstance(config, LongTailConfig):
        study = long_tail(workspace.studies, config, executor)
    elif isinstance(config, TwinConfig):
        study = twin(workspace.studies, config, executor)
    else:
        assert isinstance(config, BenchmarkConfig)
        study = benchmark(workspace, name, config, executor)
    stem = f"{study.name}-{digest(replace(config, jobs=None))[:6]}"
    files = {
        "rows_csv": (f"{stem}.csv", csv_text(study.rows)),
        f"{study.unit}_csv": (f"{stem}-{study.unit}.csv", csv_text(study.details)),
        "report": (f"{stem}.html", study_report(study, reproduction)),
    }
    for file, text in files.values():
        workspace.staging.write(workspace.reports / file, text.encode())
    return study, {key: workspace.reports.resolve() / file for key, (file, _) in files.items()}
