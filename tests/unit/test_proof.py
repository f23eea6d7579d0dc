"""A patch is proven only by a run that could have shown the trouble, and did not."""

import pytest
from harness import MIB

from tensormedic.analysis.finding import Pace, Report, RunFigures
from tensormedic.analysis.run.proof import judge
from tensormedic.analysis.run.same_work import missed_loop
from tensormedic.recording.model import Place, Process, Recording, Spot, TrailPoint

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
        (report("healthy", drift_bytes_per_s=1.5 * MIB), "inconclusive"),
        (report("healthy", drift_bytes_per_s=3 * MIB), "did-not-help"),
        (report("healthy", steps=10), "inconclusive"),
        (report("inconclusive", observed_s=2), "inconclusive"),
        (report("healthy", exit_status=1), "crashed"),
        (leaking(290), "did-not-help"),
        (leaking(100), "partly"),
    ],
)
def test_a_leak(after, outcome):
    assert judge(leaking(300), after, CAP)[0] == outcome


@pytest.mark.parametrize(
    ("figures", "outcome"),
    [
        ({}, "proven"),
        ({"steps": 440}, "proven"),
        ({"peak_bytes": 450 * MIB}, "inconclusive"),
        ({"steps": 20}, "inconclusive"),
        ({"exit_status": None}, "inconclusive"),
    ],
)
def test_a_job_that_the_cure_makes_too_quick_for_a_trend_is_judged_by_its_peak(figures, outcome):
    before = leaking(300, observed_s=60, peak_bytes=600 * MIB)
    assert judge(before, report("inconclusive", observed_s=3, **figures), CAP)[0] == outcome


@pytest.mark.parametrize(("is_cause_sure", "outcome"), [(False, "proven"), (True, "partly")])
def test_a_rise_in_such_a_job_counts_only_if_its_cause_is_known(is_cause_sure, outcome):
    before = leaking(300, observed_s=60, peak_bytes=600 * MIB)
    after = leaking(100, observed_s=6, is_cause_sure=is_cause_sure)
    assert judge(before, after, CAP)[0] == outcome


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


RESUMES = """\
def step():
    kept.append(load())
if finished:
    while True:
        serve()
for epoch in range(9):
    step()
"""


@pytest.mark.parametrize(
    ("lines", "repeats", "missed"),
    [
        ([6], False, 6),
        ([7, 2], False, None),
        ([8], False, None),
        ([], False, None),
        ([6], True, None),
    ],
)
def test_a_job_that_skips_its_training_has_missed_the_loop(lines, repeats, missed):
    stack = Place("train.py", 2, "step"), Place("train.py", 7, "<module>")
    process = Process(1, 0.0, trail=[TrailPoint(1.0, MIB, Spot(stack, repeats=repeats))])
    recorded = Recording("", sources={"train.py": RESUMES}, processes=[process])
    patched = {"train.py": RESUMES.replace("load())\n", "load())\n    del kept[:-1]\n")}
    loop = missed_loop(recorded, 20, patched, {Place("train.py", each, "") for each in lines})
    assert (loop and loop.line) == missed
