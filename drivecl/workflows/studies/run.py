"""`study`: run one, and write its report with its CSV files beside it."""

from dataclasses import replace
from pathlib import Path

from drivecl.report.page import study_report
from drivecl.report.study import Study, csv_text
from drivecl.report.subjects import Recipe
from drivecl.store.workspace import Workspace
from drivecl.workflows.studies.bench import digest
from drivecl.workflows.studies.corner_case import corner_case
from drivecl.workflows.studies.gauntlet import gauntlet
from drivecl.workflows.studies.settings import CornerCaseConfig, GauntletConfig


def run_study(
    workspace: Workspace, config: CornerCaseConfig | GauntletConfig, recipe: Recipe
) -> tuple[Study, dict[str, Path]]:
    studies = workspace.studies
    study = gauntlet(studies, config) if isinstance(config, GauntletConfig) else corner_case(studies, config)
    stem = f"{study.name}-{digest(replace(config, jobs=None))[:6]}"
    files = {
        "rows_csv": (f"{stem}.csv", csv_text(study.rows)),
        "drives_csv": (f"{stem}-drives.csv", csv_text(study.drives)),
        "report": (f"{stem}.html", study_report(study, recipe)),
    }
    for name, text in files.values():
        with workspace.new_file(workspace.reports / name) as staged:
            staged.write_text(text, encoding="utf-8")
    return study, {key: workspace.reports.resolve() / name for key, (name, _) in files.items()}
