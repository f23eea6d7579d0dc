"""A patch is proven only by a run that could have shown the trouble, and did not."""

import pytest
from harness import MIB

from tensormedic.analysis.finding import Pace, Report, RunFigures
from tensormedic.analysis.run.proof import judge

CAP = 1024 * MIB


def report(verdict, **figures):
    usual = {"observed_s": 15, "exit_status": 0, "steps": 500, "peak_bytes": 300 * MIB}
    usual["smallest_visible_bytes_per_s"] = 14 * MIB / (usual | figures)["observed_s"]
    return Report(verdict, "", "it failed", figures=RunFigures(**usual | figures))


def leaking(mib_a_minute, **figures):
    pace = Pace(mib_a_minute * MIB, mib_a_minute * MIB // 2000)
    return report("leak", pace=pace, leaks={"host": pace}, **figures)


@pytest.mark.parametrize(
    ("after", "outcome"),
    [
        (report("healthy"), "proven"),
        (report("healthy", exit_status=None), "proven"),
        (report("healthy", drift_bytes_per_s=4 * MIB, is_filling=True), "proven"),
        (report("healthy", drift_bytes_per_s=1.5 * MIB), "did-not-help"),
        (report("healthy", steps=10), "inconclusive"),
        (report("inconclusive", observed_s=2), "inconclusive"),
        (report("healthy", exit_status=1), "crashed"),
        (leaking(290), "did-not-help"),
        (leaking(100), "partly"),
    ],
)
def test_a_leak(after, outcome):
    assert judge(leaking(300), after, CAP)[0] == outcome


@pytest.mark.parametrize(("seconds", "outcome"), [(15, "inconclusive"), (300, "proven")])
def test_a_slow_leak_needs_a_long_run(seconds, outcome):
    after = report("healthy", observed_s=seconds)
    assert judge(leaking(4, observed_s=300), after, CAP)[0] == outcome


@pytest.mark.parametrize(
    ("after", "outcome"),
    [
        (report("inconclusive", observed_s=1), "proven"),
        (leaking(100), "proven"),
        (report("healthy", exit_status=None), "proven"),
        (report("inconclusive", exit_status=None), "inconclusive"),
        (report("healthy", peak_bytes=2 * CAP), "partly"),
        (report("out-of-memory", ran_out=True), "did-not-help"),
        (report("inconclusive", exit_status=1), "crashed"),
    ],
)
def test_a_peak(after, outcome):
    before = report("out-of-memory", ran_out=True, exit_status=130, steps=0, peak_bytes=CAP)
    assert judge(before, after, CAP)[0] == outcome
