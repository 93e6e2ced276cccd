"""Each page's commands, in its order and at a small size, in the folder that the demo leaves.

The drivers, Unity and the Udacity simulator are stand-ins. The Donkeycar page has a test of its own.
"""

import re
import shlex
import shutil
from contextlib import ExitStack, chdir
from pathlib import Path

import pytest
from distributed import LocalCluster

from drivecl.cli.dispatch import run
from keyboard_driver import KeyboardDriver
from made_up import write_signs

ROOT = Path(__file__).parent.parent
PATHS = {path.name: path for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))}
PAGES = {name: path.read_text(encoding="utf-8") for name, path in PATHS.items()}

LOOP = "weather=[day,fog] record_drives=2 train.updates=8 retrain.updates=2 cyclegan.updates=1 drives=1"
DRIVING_STUDY = f"{LOOP} seeds=1 weather=day methods=submodular"
BENCHMARK = "seeds=1 jobs=1 data.root=~/data"
SMALL = {
    "demo": f"{LOOP} clips=0",
    "record": "drives=2 weather=[day,fog] scenario.length_m=30",
    "train": "train.updates=8",
    "capture": "side_views_every=0",
    "augment": "cyclegan.updates=1",
    "retrain": "train.updates=2 cyclegan.updates=1",
    "evaluate": "drives=1 report=false",
    "compare": "drives=1 report=false",
    "hunt": "drives=2 causes=0",
    "improve": "rounds=1 search_drives=1 takeovers=1 retrain.updates=2 drives=1 report=false",
    "check": "seconds=6",
    "corner_case": f"{DRIVING_STUDY} augmentations=cyclegan budgets=[0.1]",
    "gauntlet": f"{DRIVING_STUDY} scenarios=sharp_bend learned_drives=1",
    "long_tail": f"{DRIVING_STUDY} scenarios=sharp_bend rare_drives=1",
    "twin": "size=quick drives=1 record_drives=3 footage_drives=3 train.updates=2 retrain.updates=1",
    "permuted_mnist": f"{BENCHMARK} protocol.sessions=2 protocol.updates=2",
    "ewc_replay": f"{BENCHMARK} protocol.updates=2",
    "generative_replay": f"{BENCHMARK} protocol.updates=5 protocol.generator_updates=2",
    "traffic_signs": f"{BENCHMARK} protocol.first_updates=2 protocol.updates=2 methods=submodular",
    "online_stream": f"{BENCHMARK} protocol.pretrained=false protocol.image_px=16 methods=finetune",
}


def commands(text):
    lines = re.findall(r"^ {4,}drivecl (?!COMMAND)(.*)", text.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def small(words):
    if "--on" in words:
        return words
    if "sim=gymnasium" in words:
        return [*words, *["drives=2"] * (words[0] != "check")]
    if "--watch" in words:
        return [*words, "drives=1", "scenario=normal", "scenario.length_m=30"]
    return [*words, *SMALL.get(words[1] if words[0] == "study" else words[0], "").split()]


@pytest.fixture(scope="module")
def after_the_demo(tmp_path_factory, shared_data):
    folder = tmp_path_factory.mktemp("demo")
    with chdir(folder):
        assert run(small(["demo"])) == 0
    # Several pages run the same studies, which reuse their steps.
    (folder / "workspace/studies").symlink_to(tmp_path_factory.mktemp("studies"))
    write_signs(folder / "data")
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "data/MNIST").symlink_to(shared_data / "MNIST")
    for name in ("lake", "recording"):
        shutil.make_archive(folder / name, "zip", shared_data / "recordings/udacity_mac")
    for name in ("jungle", "FOLDER"):
        (folder / name).symlink_to(shared_data / "recordings/udacity_mac")
    (folder / "short_chicane.yaml").write_text(
        re.search(r"```yaml\n(.*?)```", PAGES["scenarios.md"], re.DOTALL)[1]
    )
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(name for name, text in PAGES.items() if commands(text)))
def test_a_pages_commands_run(page, after_the_demo, tmp_path, monkeypatch, stand_in, capsys):
    async def no_simulator_comes(_):
        raise KeyboardInterrupt

    monkeypatch.chdir(shutil.copytree(after_the_demo, tmp_path / "new user", symlinks=True))
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("drivecl.cockpit.person.Window", KeyboardDriver)
    monkeypatch.setattr("drivecl.deploy.pilot._Server.run", no_simulator_comes)
    for words in commands(PAGES[page]):
        with ExitStack() as stack:
            own = [f"sim.executable={stand_in()}"] if "sim=unity" in words else []
            if any(word.startswith("cluster.address=") for word in words):
                dask = LocalCluster(
                    n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
                )
                own.append(f"cluster.address={stack.enter_context(dask).scheduler_address}")
            status = run([*small(words), *own])
        printed = capsys.readouterr()
        # Models this small may well fail a gate.
        gate = words[0] in ("compare", "improve") or any(word.startswith("max_failed=") for word in words)
        assert status in ((0, 1, 4) if gate else (0,)), (words, printed.err)
        assert printed.out


@pytest.mark.parametrize("page", sorted(PAGES))
def test_what_a_page_points_to_exists(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (PATHS[page].parent / (path or page)).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[Path(path or page).name], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
    assert all(
        (ROOT / path).exists()
        for path in re.findall(r"\b(?:examples|scripts|tests)/[\w/.]*[\w/]", PAGES[page])
    )
