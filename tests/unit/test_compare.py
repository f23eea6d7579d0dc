"""The verdicts of `compare`. replay/test_causes.py has it on real fixes."""

import pytest
from generated import FORMAT_1
from harness import MIB

from tensormedic.analysis.finding import Pace, Report, RunFigures
from tensormedic.analysis.run.comparison import compare


def leak(mib_a_minute, bytes_per_step=None, memories=("host",)):
    pace = Pace(mib_a_minute * MIB, bytes_per_step)
    return Report("leak", "", figures=RunFigures(pace=pace, leaks=dict.fromkeys(memories, pace)))


def healthy(peak_mib=500, **figures):
    seen = {"observed_s": 60, "smallest_visible_bytes_per_s": 14 * MIB / 60}
    return Report("healthy", "", figures=RunFigures(peak_bytes=peak_mib * MIB, **seen, **figures))


def ran_out(steps):
    return Report("out-of-memory", "", figures=RunFigures(steps=steps))


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (leak(100), healthy(), "fixed"),
        (leak(5), healthy(), "inconclusive"),
        (leak(100), healthy(exit_status=1), "inconclusive"),
        (leak(100), leak(40), "better"),
        (leak(100), leak(120), "same"),
        (leak(100), leak(200), "worse"),
        (leak(100, bytes_per_step=9), leak(40, bytes_per_step=9), "same"),
        (healthy(), leak(100), "worse"),
        (healthy(500), healthy(540), "same"),
        (healthy(500), healthy(300), "better"),
        (ran_out(90), healthy(steps=200), "fixed"),
        (ran_out(90), healthy(steps=20), "inconclusive"),
        (leak(100), Report("inconclusive", ""), "inconclusive"),
        (leak(100, memories=["gpu"]), healthy(), "inconclusive"),
        (leak(100, memories=["gpu"]), healthy(uses_gpu=True), "fixed"),
        (leak(100, memories=["gpu", "host"]), leak(100), "better"),
        (leak(100), leak(100, memories=["gpu", "host"]), "worse"),
    ],
)
def test_verdicts(before, after, verdict):
    assert compare(before, after).verdict == verdict


def peaked(verdict, status=0, **mib):
    peaks = {name.replace("_", " "): size * MIB for name, size in mib.items()}
    return Report(verdict, "", figures=RunFigures(exit_status=status, peaks=peaks))


@pytest.mark.parametrize(
    ("before", "after", "verdict", "words"),
    [
        (peaked("healthy", RAM=2726), peaked("healthy", RAM=513), "better", "2.7 GiB to 513 MiB"),
        (peaked("healthy", RAM=900), peaked("inconclusive", RAM=300), "better", "too short"),
        (peaked("out-of-memory", 137, RAM=900), peaked("inconclusive", RAM=300), "fixed", "fell"),
        (peaked("healthy", RAM=900), peaked("inconclusive", 1, RAM=300), "inconclusive", "short"),
        (peaked("healthy", GPU_0=300), peaked("healthy", GPU_0=900), "worse", "GPU 0 rose"),
        (
            peaked("healthy", RAM=300, GPU_0=900),
            peaked("healthy", RAM=900, GPU_0=300),
            "inconclusive",
            "GPU 0 fell",
        ),
    ],
)
def test_peaks(before, after, verdict, words):
    result = compare(before, after)
    assert (result.verdict, words in result.summary) == (verdict, True)


def test_each_kind_of_memory_is_compared_with_itself():
    result = compare(leak(100, memories=["gpu"]), leak(100, memories=["host"]))
    assert result.verdict == "inconclusive"
    assert result.summary == "on the GPU, the leak is gone; on the host, there is a new leak"


def test_the_table_sets_the_two_side_by_side(tool):
    lines = tool.call("compare", FORMAT_1, FORMAT_1).stdout.splitlines()
    assert lines[0].startswith("same: it still leaks")
    rows = {line.split()[0]: line.split()[1:] for line in lines[2:] if line.strip()}
    assert rows["verdict"] == ["leak", "leak"]
    assert rows["traces"][0] == rows["traces"][1]
    assert tool.call("compare", FORMAT_1, "missing").status == 2
