import numpy as np
import pytest

from drivecl.metrics.evidence import OpenLoopErrors
from drivecl.metrics.pairs import Pair
from drivecl.metrics.recordings_verdict import Recording, recordings_verdict


def open_loop_verdict(old, new):
    return recordings_verdict({name: Recording((old[name], new[name])) for name in old})


def errors(factor, blocks=10, **facts):
    noise = np.random.default_rng(0).normal(size=300)
    return OpenLoopErrors(factor * noise, np.arange(300) * blocks // 300, **facts)


@pytest.mark.parametrize(
    ("factor", "blocks", "word"),
    [
        (1, 10, "no change"),
        (1.05, 10, "no change"),
        (1.63, 5, "regression"),
        (0.5, 10, "improved"),
        *((factor, 1, "inconclusive") for factor in (0.5, 1, 2)),
        (0.5, 3, "inconclusive"),
    ],
)
def test_open_loop_counts_blocks_not_frames(factor, blocks, word):
    assert open_loop_verdict({"lake": errors(1, blocks)}, {"lake": errors(factor, blocks)}).word == word


def test_a_small_rise_in_error_passes_only_if_it_is_shown_to_be_small():
    old = errors(1)
    uneven = old._replace(errors=old.errors * np.where(old.blocks == 0, 1.6, 1))
    verdict = open_loop_verdict({"lake": old}, {"lake": uneven})
    assert (verdict.word, verdict.unproven) == ("inconclusive", ["lake"])
    assert "Record about" in verdict.remedy


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        (errors(1), errors(0.1, trained_on=True), "no change"),
        (errors(1, trained_on=True), errors(2, trained_on=True), "regression"),
        (errors(1, trained_on=True, held_out_rmse=2), errors(2, trained_on=True), "no change"),
        (errors(1, trained_on=True), errors(2), "inconclusive"),
    ],
    ids=["learned", "forgotten", "no longer memorised", "only the old one learned it"],
)
def test_training_error_is_never_a_gain_and_never_a_pass(old, new, word):
    assert (
        open_loop_verdict({"laps": errors(1), "corner": old}, {"laps": errors(1), "corner": new}).word == word
    )
    assert not open_loop_verdict({"corner": old}, {"corner": new}).passes


def driven(*groups, error_factor=1, seen=(False, False)):
    """Each group is a number of drives, with the old and the new model's disengagements on each."""
    drives = [
        Pair("any", "any", (old > 0, new > 0), (20, 20), (0, 0), (old, new), seen)
        for count, old, new in groups
        for _ in range(count)
    ]
    return recordings_verdict({"laps": Recording((errors(1), errors(error_factor)), None, drives)})


@pytest.mark.parametrize(
    ("groups", "error_factor", "word"),
    [
        ([(5, 0, 0)], 1, "no change"),
        ([(5, 0, 1)], 0.5, "regression"),
        ([(4, 0, 0), (1, 0, 1)], 1, "inconclusive"),
        ([(5, 1, 0)], 1.5, "improved"),
        ([(5, 0, 0)], 0.5, "no change"),
        ([(5, 0, 0)], 1.5, "inconclusive"),
        ([(4, 0, 0), (1, 2, 1)], 1.5, "inconclusive"),
        ([(80, 0, 0)], 1.5, "no change"),
        ([(5, 1, 1)], 1, "no change"),
        ([(5, 1, 6)], 1, "inconclusive"),
    ],
    ids=[
        "alike",
        "a lower error excuses no failure",
        "one new failure",
        "driving overrules a higher error",
        "a lower error is no gain",
        "few drives cannot overrule a higher error",
        "nor can a lucky one",
        "many can",
        "both fail alike",
        "both fail, the new one more often",
    ],
)
def test_driving_decides(groups, error_factor, word):
    assert driven(*groups, error_factor=error_factor).word == word


@pytest.mark.parametrize(
    ("seen", "lost"),
    [((True, True), "regression"), ((False, True), "regression"), ((True, False), "inconclusive")],
)
def test_seen_drives_are_never_a_gain_or_a_proof(seen, lost):
    mended = driven((100, 1, 0), seen=seen)
    assert (mended.word, mended.unproven) == ("no change", ["laps (seen in training)"])
    assert driven((20, 0, 1), seen=seen).word == lost
