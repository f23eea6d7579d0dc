"""What leads up to a peak: the trail that is kept, and when the probe takes an inventory."""

import random
from collections import Counter

import pytest
from harness import MIB

from tensormedic.analysis.peak import rises
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Place, Process, Spot, TrailPoint
from tensormedic.runtime.probe.inventory import Schedule
from tensormedic.runtime.shared import spots
from tensormedic.supervisor.trail import Point, Trail


def held_by_line(points, doing=lambda line: ""):
    at = {e.spot: Spot((Place("a.py", e.spot, "f"),), doing(e.spot)) for e in points if e.spot}
    trail = [TrailPoint(each.time, each.bytes, at.get(each.spot)) for each in points]
    every = rises.of_process(Process(1, 0, trail=trail), Sources({}))
    held = Counter()
    for each in rises.still_held(every, points[-1].time, points[-1].bytes):
        held[each.place and each.place.line] += each.bytes
    return held


@pytest.mark.parametrize("seed", range(50))
def test_the_kept_points_tell_what_all_readings_would(seed):
    rng, trail, every, kept = random.Random(seed), Trail(), [], []
    for time in range(200):
        size = max(1, trail.level + rng.randint(-60, 70))
        every.append(Point(time, size, rng.randint(1, 3) if size > trail.level else None))
        trail.add(every[-1])
        kept += trail.take() if time == 199 or rng.random() < 0.03 else []
    assert held_by_line(kept) == held_by_line(every)
    assert held_by_line(kept).total() == every[-1].bytes
    assert len(kept) < len(every) / 2


def test_a_fall_takes_nothing_from_an_import():
    points = [Point(0, 500, 1), Point(1, 700, 2), Point(2, 200, None)]
    assert held_by_line(points, lambda line: "import" * (line == 2)) == {2: 200}


def test_the_end_of_a_jump_is_not_charged_to_the_next_line():
    points = [Point(0, 100, 1), Point(0.02, 200, 1), Point(0.04, 250, 2), Point(5, 300, 3)]
    assert held_by_line(points) == {1: 250, 3: 50}


def inventories(sizes_mib, interval_s):
    schedule, count = Schedule(0.0), 0
    for step, mib in enumerate(sizes_mib):
        if schedule.is_due(step * interval_s, [mib * MIB], lambda: True):
            schedule.note_taken(step * interval_s, [mib * MIB], 0.002)
            count += 1
    return count


def test_inventories_follow_a_climb_and_grow_rare_in_a_steady_loop():
    assert inventories([500] * 1000, 1) == 2  # the second, once the line has ended
    assert 40 <= inventories(range(500, 5000), 1) <= 100
    # A leak that is read seldom rises by much each time, but that is no jump.
    schedule = Schedule(0.0)
    for step in range(1, 5):
        schedule.is_due(5.0 * step, [(500 + 20 * step) * MIB], lambda: True)
    assert not schedule.is_jumping(20.0)
    assert inventories([500, 900] * 20000, 2) < 200  # in a day


@pytest.mark.parametrize(
    ("library", "file", "repeats"),
    [
        ("absl", "/env/absl/app.py", False),
        ("python", "/lib/multiprocessing/process.py", False),
        ("python", "/lib/multiprocessing/pool.py", True),
        ("optuna", "/env/optuna/study.py", True),
    ],
)
def test_a_library_between_two_of_the_users_lines_may_be_a_loop(library, file, repeats):
    frames = [("", "a.py", 3, "main"), (library, file, 1, "run"), ("", "a.py", 9, "<module>")]
    assert spots.describe(frames)["repeats"] is repeats


def test_a_call_that_assert_no_leak_repeats_is_a_loop():
    predict = ("keras", "/env/keras/trainer.py", 1, "predict")
    ours = ("tensormedic", "/env/tensormedic/leak_assertion.py", 1, "assert_no_leak")
    user = ("", "a.py", 9, "test")
    assert spots.describe([predict, user]) == {
        "stack": [user[1:]],
        "doing": "predict",
        "repeats": False,
    }
    assert spots.describe([predict, ours, user])["repeats"] is True
