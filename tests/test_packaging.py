import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
def test_the_wheel_holds_the_configs_and_the_template_and_runs_elsewhere(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    for folder in ("drivecl", "configs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", installed, source], check=True)
    for pattern in ("*.html", "*.css"):
        assert len(list(installed.glob(f"drivecl/report/{pattern}"))) == len(
            list(ROOT.glob(f"drivecl/report/{pattern}"))
        )
    configs = {path.relative_to(ROOT) for path in ROOT.glob("configs/**/*.yaml")}
    assert {path.relative_to(installed / "drivecl") for path in installed.rglob("*.yaml")} == configs
    code = """
import drivecl.configs
import pytest
from drivecl.api.config import compose
from drivecl.loop.settings import DemoConfig
print(drivecl.configs.__file__, compose(DemoConfig, ["memory=paper"]).memory.method)
"""
    environment = {**os.environ, "PYTHONPATH": str(installed)}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert printed.strip() == f"{installed / 'drivecl/configs/__init__.py'} paper"
