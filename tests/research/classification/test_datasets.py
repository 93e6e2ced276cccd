import gzip
import hashlib
import json
import shutil
import struct
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch
from PIL import Image

from drivecl.errors import InputError
from drivecl.research.classification.datasets import gtsrb
from drivecl.research.classification.datasets.clad import read_clad, square_around
from drivecl.research.classification.datasets.gtsrb import read_gtsrb
from drivecl.research.classification.datasets.mnist import read_mnist
from drivecl.research.classification.datasets.sign_stream import drifting_segments
from drivecl.research.classification.examples import Examples, joined


@pytest.fixture
def served(tmp_path):
    """A folder, and its address on loopback."""
    folder = tmp_path / "served"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_mnist_is_downloaded_when_absent_and_equals_torchvisions(
    shared_data, served, tmp_path, monkeypatch, capsys
):
    from torchvision.datasets import MNIST

    folder, address = served
    monkeypatch.setattr(MNIST, "mirrors", [f"{address}/"])
    with pytest.raises(InputError, match=r"(?s)could not be downloaded.*404.*data\.root="):
        read_mnist(tmp_path / "data", False)
    assert not (tmp_path / "data/MNIST/raw").exists()

    for archive in shared_data.glob("MNIST/raw/*.gz"):
        shutil.copy(archive, folder)
    ours, theirs = read_mnist(tmp_path / "data", False), MNIST(tmp_path / "data", train=False)
    assert capsys.readouterr().out == ""
    assert ours.train.labels.bincount()[:3].tolist() == [5923, 6742, 5958]
    assert torch.equal(ours.scored.images[:, 0], theirs.data)
    assert torch.equal(ours.scored.labels, theirs.targets)


@pytest.fixture
def mnist(tmp_path):
    (raw := tmp_path / "MNIST/raw").mkdir(parents=True)
    for split in ("train", "t10k"):
        (raw / f"{split}-labels-idx1-ubyte").write_bytes(
            struct.pack(">2I", 0x801, 100) + bytes(range(10)) * 10
        )
        pixels = np.arange(100, dtype=np.uint8).repeat(784).tobytes()
        images = gzip.compress(struct.pack(">4I", 0x803, 100, 28, 28) + pixels)
        (raw / f"{split}-images-idx3-ubyte.gz").write_bytes(images)
    return raw


def test_validation_digits_are_a_fifth_of_each_class_and_are_not_trained_on(mnist, tmp_path):
    data = read_mnist(tmp_path, True)
    assert data.scored.labels.bincount().tolist() == [2] * 10
    assert sorted(joined([data.train, data.scored]).images[:, 0, 0, 0].tolist()) == list(range(100))


@pytest.mark.parametrize("name", ["train-labels-idx1-ubyte", "t10k-images-idx3-ubyte.gz"])
@pytest.mark.parametrize(
    "damage", [lambda whole: whole[:-20], lambda whole: b"", lambda whole: b"<html>" * 9]
)
def test_a_damaged_mnist_file_is_named(mnist, tmp_path, name, damage):
    (mnist / name).write_bytes(damage((mnist / name).read_bytes()))
    with pytest.raises(InputError, match=name):
        read_mnist(tmp_path, False)


@pytest.mark.slow
def test_the_real_gtsrb_is_the_final_training_set(shared_data):
    data = read_gtsrb(shared_data, False)
    assert (len(data.train), len(data.groups.unique()), len(data.scored)) == (39_209, 1307, 12_630)
    assert (data.train.labels < 40).sum() == 38_369
    assert data.scored.labels[:2].tolist() == [16, 1]


def test_no_physical_sign_is_on_both_sides_of_the_validation_split(made_up_signs):
    data = read_gtsrb(made_up_signs, True)
    # Its red is a sign's class, and its green is its track.
    train, held = (
        {tuple(image[:2, 0, 0].tolist()) for image in one.images} for one in (data.train, data.scored)
    )
    assert len(held) == len(data.scored.labels.unique()) == 43
    assert len(train) == 86
    assert not train & held


def test_gtsrb_is_downloaded_and_checked(made_up_signs, served, tmp_path, monkeypatch):
    folder, address = served
    monkeypatch.setattr(gtsrb, "SOURCE", address)
    for part, (name, _) in gtsrb.ARCHIVES.items():
        shutil.make_archive(folder / name.removesuffix(".zip"), "zip", made_up_signs / "gtsrb", part)
    with pytest.raises(InputError, match="corrupted"):
        read_gtsrb(tmp_path / "data", False)
    for part, (name, _) in gtsrb.ARCHIVES.items():
        monkeypatch.setitem(
            gtsrb.ARCHIVES, part, (name, hashlib.md5((folder / name).read_bytes()).hexdigest())
        )
    fetched = read_gtsrb(tmp_path / "data", False)
    assert torch.equal(fetched.train.images, read_gtsrb(made_up_signs, False).train.images)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "\ufeff" + text.replace("\n", "\r\n") + ";;\r\n\r\n", None),
        (lambda text: text.replace(";", ",").replace("Filename,ClassId", '"FILENAME", classid'), None),
        (lambda text: text.replace("ClassId", "Class"), "must name the columns"),
        (lambda text: text.replace(";42\n", ";43\n"), "not 0 to 42"),
        (lambda text: text.replace(";42\n", ";\n"), "GT-final_test.csv, line 44"),
        (lambda text: text + "gone.ppm;1\n", "gone.ppm"),
    ],
)
def test_a_resaved_table_reads_the_same_or_is_refused(made_up_signs, tmp_path, change, cause):
    root = shutil.copytree(made_up_signs, tmp_path / "copy")
    table = root / "gtsrb/GT-final_test.csv"
    table.write_bytes(change(table.read_text()).encode())
    if cause:
        with pytest.raises(InputError, match=cause):
            read_gtsrb(root, False)
    else:
        assert read_gtsrb(root, False).scored.labels.tolist() == list(range(43))


def test_the_sign_stream_has_whole_tracks_in_order_dark_nights_and_drifting_classes():
    labels = torch.arange(20).repeat_interleave(torch.tensor([40, 8] * 10)).repeat_interleave(10)
    tracks, frames = torch.arange(4800) // 10, torch.arange(4800) % 10
    brightness = torch.from_numpy(np.random.default_rng(0).permutation(480))[tracks] * 1000
    signs = Examples(torch.stack([tracks, frames, brightness], 1), labels)
    segments = drifting_segments(signs, tracks, 2405, np.random.default_rng(0))

    assert joined(segments).labels.bincount().tolist() == [200, 40] * 10
    for segment in segments:
        for track in segment.images[:, 0].unique():
            assert segment.images[segment.images[:, 0] == track, 1].tolist() == list(range(10))
    for day, night in zip(segments[::2], segments[1::2], strict=True):
        assert night.images[:, 2].max() < day.images[:, 2].min()
    first, last = (
        segments[number].labels.bincount(minlength=20) / len(segments[number]) for number in (0, 4)
    )
    assert (first - last).abs().sum() / 2 > 0.5


def test_clad_streams_by_segment_time_and_frame_without_small_or_dropped_objects(made_up_clad):
    data = read_clad(made_up_clad, False)
    # Its red is a frame's place in the true order.
    assert data.train.images[:, 0, 32, 32].tolist() == pytest.approx(np.arange(18).repeat(2) * 10, abs=3)
    assert data.groups.tolist() == np.arange(6).repeat(6).tolist()
    assert (data.train.images.shape[1:], data.classes, len(data.scored)) == ((3, 64, 64), 6, 6)


def test_clads_validation_set_is_the_other_days_and_the_rare_objects_of_train(made_up_clad):
    assert read_clad(made_up_clad, True).scored.labels.tolist() == [2, 2, 1, 5]


@pytest.mark.parametrize(
    ("box", "square"),
    [
        ((100, 200, 40, 81), (75, 195, 165, 285)),
        ((0, 1040, 60, 40), (0, 1009, 70, 1079)),
        ((700, 0, 1220, 1080), (771, 1, 1849, 1079)),
    ],
)
def test_a_crop_is_a_square_moved_inside_the_picture(box, square):
    assert square_around(box, (1920, 1080)) == square


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda listed: [frame.pop("time") for frame in listed["images"]], "time_annotations.zip"),
        (lambda listed: listed["annotations"][1].update(category_id=9), "annotations.1.category_id"),
        (lambda listed: listed["images"][2].update(period="night"), "images.2.period"),
        (lambda listed: listed["images"].pop(), "does not list"),
        (lambda listed: listed["annotations"].clear(), "no objects"),
    ],
)
def test_faulty_annotations_are_explained(made_up_clad, damage, cause):
    path = made_up_clad / "SSLAD-2D/labeled/annotations/instance_val.json"
    damage(listed := json.loads(path.read_text()))
    path.write_text(json.dumps(listed))
    with pytest.raises(InputError, match=cause):
        read_clad(made_up_clad, False)


def test_a_picture_that_is_not_one_is_named(made_up_clad):
    Image.new("RGB", (9, 9)).save(path := made_up_clad / "SSLAD-2D/labeled/test/0.jpg")
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match=r"0\.jpg"):
        read_clad(made_up_clad, False)
