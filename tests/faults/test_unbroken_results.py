"""After kills or a full disk, what is finished is whole, and a rerun gives an unbroken run's very result.

DRIVECL_TEST_ROUNDS repeats each fault at that many other moments.
"""

import hashlib
import os
import random
import shutil
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from drivecl.store.workspace import Store
from forked import Command, offline, on_own_disk, saving_often
from made_up import write_tub

pytestmark = pytest.mark.slow

SMALL_LOOP = "record_drives=2 train.updates=8 retrain.updates=4 cyclegan.updates=2 drives=1"
COMMANDS = {
    "record": "record new drives=8 scenario.length_m=60",
    "import": "import {tub} new",
    "capture": "capture fixed new",
    "train": "train new correction train.updates=40 memory.budget=20",
    "augment": "augment correction new --like dusk cyclegan.updates=20",
    "retrain": "retrain fixed new correction train.updates=30 cyclegan.updates=8",
    "demo": f"demo {SMALL_LOOP} weather=[day,fog] clips=0",
    "study": f"study corner_case size=quick seeds=1 methods=random weather=day {SMALL_LOOP}",
}
ROUNDS = range(int(os.environ.get("DRIVECL_TEST_ROUNDS", "1")))


def rows(session):
    return [
        (frame, hashlib.sha256(image).digest()) for frame, image in session.read(range(len(session.index)))
    ]


def contents(root):
    """Every item, read to its end. That of an unfinished session is under `begun`."""
    found = {}
    for workspace in map(Store, [root, *root.glob("studies/seed-*")]):
        for session in map(workspace.session, workspace.session_names()):
            found[session.name if session.info.finished else "begun"] = rows(session)
        for model in map(workspace.model, workspace.model_names()):
            found[model.name] = model.weights().read_bytes(), model.memory() and rows(model.memory())
    return found


def size_bytes(root):
    return sum(
        path.stat().st_size for path in root.rglob("*") if path.is_file() and "cache" not in path.parts
    )


@pytest.fixture(scope="module", params=COMMANDS)
def unbroken(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    tub = write_tub(folder / "tub", 1000 if request.param == "import" else 0, per_catalog=1000)
    words, root = [word.format(tub=tub) for word in COMMANDS[request.param].split()], folder / "workspace"

    def afresh():
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(Path(__file__).parent.parent / "stored/format_1", root)
        for name in ("killed", *["correction", "fixed"] * (request.param == "demo")):
            Store(root).remove(name)
        return contents(root)

    afresh()
    before_bytes, command, start_s = size_bytes(root), Command(root, words, [offline]), time.monotonic()
    result = command.result()
    return SimpleNamespace(
        afresh=afresh,
        root=root,
        words=words,
        result=result,
        took_s=time.monotonic() - start_s,
        needs_bytes=size_bytes(root) - before_bytes,
        contents=contents(root),
    )


def require_whole(unbroken, before):
    found = contents(unbroken.root)
    begun = found.pop("begun", [])
    assert not begun or begun == unbroken.contents["new"][: len(begun)]
    assert before.keys() <= found.keys()
    assert found == {name: unbroken.contents[name] for name in found}
    return found


def require_the_same_end(unbroken, before):
    if "new" not in require_whole(unbroken, before):
        assert Command(unbroken.root, unbroken.words).result() == unbroken.result
        assert not list(unbroken.root.rglob("*.part"))
    assert contents(unbroken.root) == unbroken.contents


def killed(unbroken, after_s):
    command = Command(unbroken.root, unbroken.words, [saving_often])
    command.process.join(after_s)
    command.process.kill()
    command.process.join()
    return command.process.exitcode == -signal.SIGKILL


@pytest.mark.parametrize("seed", ROUNDS)
def test_kills(unbroken, seed):
    before, rng, takes_s = unbroken.afresh(), random.Random(f"{unbroken.words[0]} {seed}"), unbroken.took_s
    while not killed(unbroken, rng.uniform(0, 0.3) * takes_s):  # the first run may have had to compile
        before, takes_s = unbroken.afresh(), takes_s / 4
    for earliest, latest in ((0.2, 0.6), (0.3, 0.9)):
        if "new" not in require_whole(unbroken, before):
            killed(unbroken, rng.uniform(earliest, latest) * takes_s)
    require_the_same_end(unbroken, before)


@pytest.mark.parametrize("seed", ROUNDS)
def test_a_full_disk(unbroken, seed):
    before, rng = unbroken.afresh(), random.Random(f"{unbroken.words[0]} {seed}")
    for share in (0, rng.uniform(0.1, 0.9)):
        disk = on_own_disk, unbroken.root, round(share * unbroken.needs_bytes)
        assert "Free some space" in Command(unbroken.root, unbroken.words, disk).result(3)["error"]
        require_whole(unbroken, before)
    require_the_same_end(unbroken, before)


def test_a_read_only_disk_is_found_before_any_work(unbroken):
    unbroken.afresh()
    command = Command(unbroken.root, unbroken.words, (on_own_disk, unbroken.root, None))
    assert command.result(3)["error"].startswith("Read-only file system")
    assert "%" not in command.said  # no progress bar
