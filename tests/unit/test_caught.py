"""Runs on a busy machine that once got a wrong report, and that cannot be made again at will."""

import pytest
import saved_runs
from harness import assert_healthy, only_problem


def caught(tool, name):
    (tool.recording,) = saved_runs.unpack(saved_runs.CAUGHT / f"{name}.tar.gz", tool.folder)
    return tool.report()


@pytest.mark.parametrize("name", ["refilled-list", "slow-one-off", "tooth-that-did-not-fall"])
def test_a_sawtooth_and_a_one_off_are_healthy(tool, name):
    assert_healthy(caught(tool, name))


def test_a_list_that_is_refilled_gets_no_share_of_a_leak_beside_it(tool):
    finding = only_problem(caught(tool, "leak-beside-a-refilled-list"))
    assert (finding["holder"], finding["facts"]["share"]) == ("kept", 1)


@pytest.mark.parametrize("name", ["arenas-filling", "arenas-filling-unexplained"])
def test_a_fit_whose_threads_fill_their_malloc_arenas_is_healthy(tool, name):
    """Recorded from benchmarks/corpus/slow_fit.py, which levels off after about 30 seconds."""
    assert_healthy(caught(tool, name))


def test_a_blip_in_a_level_process_does_not_end_the_judging_of_its_shared_memory(tool):
    report = caught(tool, "segments-beside-a-level-process")
    assert report["verdict"] == "leak"
    assert "shared-memory-leak" in [each["id"] for each in report["findings"]]


def test_a_list_that_starts_late_is_not_diluted_by_a_census_from_before(tool):
    """Recorded from benchmarks/corpus/two_phase.py, with three censuses during the growth."""
    (finding,) = [e for e in caught(tool, "late-list")["findings"] if e["severity"] != "normal"]
    assert (finding["holder"], finding["facts"]["share"]) == ("snapshots", 1)


def test_a_cache_is_blamed_although_mallocs_totals_were_read_only_afterwards(tool):
    """Recorded from benchmarks/styles/second/glacier, whose heap had too many holes to be read."""
    finding = only_problem(caught(tool, "cache-while-malloc-was-unread"))
    assert (finding["id"], finding["location"]["source"].strip()) == ("dataset-buffer", ".cache()")


def test_the_first_steps_and_traces_of_one_short_fit_are_no_leak(tool):
    """Recorded from benchmarks/peaks/digits_mlp.py, whose first step took a third of its fit."""
    assert_healthy(caught(tool, "slow-first-steps"))


def test_one_long_line_just_after_a_predict_is_no_leak(tool):
    """Recorded from benchmarks/peaks/metric_learning.py, whose last steps were recorded late."""
    report = caught(tool, "line-after-steps")
    assert (report["verdict"], report["findings"][0]["location"]["line"]) == ("out-of-memory", 21)


@pytest.mark.parametrize(
    ("name", "verdict", "line"),
    [
        ("wafer_defects_job-capped", "out-of-memory", 31),
        ("wafer_defects_job-free", "healthy", 31),
        ("satellite_crops_job-capped", "out-of-memory", 15),
        ("lidar_points_job-capped", "out-of-memory", 13),
        ("dna_promoter_job-capped", "out-of-memory", 30),
    ],
)
def test_a_peak_amid_training_steps_is_no_leak(tool, name, verdict, line):
    """Recorded from the programs of those names in benchmarks/peaks."""
    report = caught(tool, name)
    assert (report["verdict"], report["findings"][0]["location"]["line"]) == (verdict, line)
