"""A damaged log is refused, or gives the right steering for every row that the damage did not touch."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivecl.errors import InputError
from drivecl.store.importing.importer import import_recording
from drivecl.store.importing.settings import ImportConfig
from made_up import write_tub

pytestmark = pytest.mark.slow

ROWS = 8
STEERING = [(row % 9 - 4) / 5 for row in range(ROWS)]
JUNK = st.binary(max_size=4) | st.sampled_from(
    [
        *(bytes([mark]) for mark in b"\0\n\r\t,;.\"'-[]{}"),
        b"nan",
        b"1e999",
        b"9" * 5000,
        b"null",
        b"../",
        b"\xff\xfe",
    ]
)
EDITS = st.lists(
    st.tuples(st.integers(0, ROWS - 1), st.integers(0, 250), st.integers(0, 9), JUNK), max_size=3
)
LOGS = {
    "driving_log.csv": "IMG/{image},,,{steering},0.5,0,30.1\n",
    "data.txt": "{image} {steering},2018-07-01 17:09:44:{row}00\n",
    "2017.txt": "{image} {steering:f}\n",
    "catalog_0.catalog": None,
}


@pytest.fixture(scope="module", params=LOGS)
def recording(request, tmp_path_factory):
    """A log's path, its lines, and each image's row by its hash."""
    tub = write_tub(tmp_path_factory.mktemp("source"), ROWS, per_catalog=ROWS)
    images = [tub / f"images/{row}_cam_image_array_.jpg" for row in range(ROWS)]
    log = tub / request.param
    if form := LOGS[request.param]:
        log = tub / "images" / request.param
        log.write_text(
            "".join(
                form.format(image=images[row].name, steering=STEERING[row], row=row) for row in range(ROWS)
            )
        )
    return (
        log,
        log.read_bytes().splitlines(),
        {hash(image.read_bytes()): row for row, image in enumerate(images)},
    )


def imported(workspace, log, rows_by_image):
    session = import_recording(workspace, log, "mutant", ImportConfig())
    found = {
        rows_by_image[hash(image)]: frame.label for frame, image in session.read(range(len(session.index)))
    }
    workspace.remove("mutant")
    return found


@settings(max_examples=120)
@given(edits=EDITS)
def test_edits_spoil_only_their_own_rows(workspace, recording, edits):
    log, lines, rows_by_image = recording
    lines = list(lines)
    for row, place, cut, junk in edits:
        place %= len(lines[row]) + 1
        lines[row] = lines[row][:place] + junk + lines[row][place + cut :]
    log.write_bytes(b"\n".join(lines))
    try:
        found = imported(workspace, log, rows_by_image)
    except InputError as error:
        found = str(error)
    if isinstance(found, str):
        assert edits
        assert log.name in found
        assert not workspace.session_names()
    else:
        untouched = set(range(ROWS)) - {row for row, *_ in edits}
        assert {row: found.get(row) for row in untouched} == {row: STEERING[row] for row in untouched}


@settings(max_examples=60)
@given(share=st.floats(0.3, 1))
def test_a_log_that_is_cut_short_keeps_its_whole_rows(workspace, recording, share):
    log, lines, rows_by_image = recording
    whole = b"\n".join(lines) + b"\n"
    log.write_bytes(kept := whole[: round(share * len(whole))])
    found = imported(workspace, log, rows_by_image)
    assert found == {row: STEERING[row] for row in found}
    assert len(found) >= kept.count(b"\n")
