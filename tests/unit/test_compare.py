"""The verdicts of `compare`. replay/test_causes.py has it on real fixes."""

import pytest
from generated import FORMAT_1
from harness import MIB

from tensormedic.analysis.finding import Report
from tensormedic.analysis.run.comparison import compare


def leak(mib_a_minute, **facts):
    return Report("leak", "", facts={"growth_bytes_per_minute": mib_a_minute * MIB, **facts})


def healthy(peak_mib=500, **facts):
    seen = {"observed_seconds": 60, "smallest_visible_bytes_per_minute": 14 * MIB}
    return Report("healthy", "", facts={"peak_bytes": peak_mib * MIB, **seen, **facts})


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (leak(100), healthy(), "fixed"),
        (leak(5), healthy(), "inconclusive"),
        (leak(100), healthy(exit_status=1), "inconclusive"),
        (leak(100), leak(40), "better"),
        (leak(100), leak(120), "same"),
        (leak(100), leak(200), "worse"),
        (leak(100, growth_bytes_per_step=9), leak(40, growth_bytes_per_step=9), "same"),
        (healthy(), leak(100), "worse"),
        (healthy(500), healthy(540), "same"),
        (healthy(500), healthy(300), "better"),
        (Report("out-of-memory", "", facts={"steps": 90}), healthy(steps=200), "fixed"),
        (Report("out-of-memory", "", facts={"steps": 90}), healthy(steps=20), "inconclusive"),
        (leak(100), Report("inconclusive", ""), "inconclusive"),
    ],
)
def test_verdicts(before, after, verdict):
    assert compare(before, after).verdict == verdict


def test_the_table_sets_the_two_side_by_side(tool):
    lines = tool.call("compare", FORMAT_1, FORMAT_1).stdout.splitlines()
    assert lines[0].startswith("same: it still leaks")
    rows = {line.split()[0]: line.split()[1:] for line in lines[2:] if line.strip()}
    assert rows["verdict"] == ["leak", "leak"]
    assert rows["traces"][0] == rows["traces"][1]
    assert tool.call("compare", FORMAT_1, "missing").status == 2
