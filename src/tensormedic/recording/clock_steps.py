"""Guesses where the wall clock stepped, in a recording that has no other clock.

After a step back, a file's times fall. After a step forward, all files are silent for as long.
A job that was suspended looks the same, and did no work meanwhile, so that time goes as well.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

from tensormedic.runtime.store import RUN_FILE

_TIME = re.compile(rb'"t": ?(-?\d+(?:\.\d+)?)')
_NEW_PROCESS = re.compile(rb'"kind": ?"process",.*"pid": ?(\d+)')
# Threads take the time and then write, so a record can come this much too late.
_DISORDER_S = 0.05
# A silence is a step if it is this much longer than so many times the longest near it.
_SILENCE_S, _SILENCE_FACTOR, _NEAR = 1.0, 3, 30
# The gaps between records grow with the run's age, and stay under this part of it.
_AGES_PER_GAP = 100
# Two files that fall by amounts this close have seen the same step.
_SAME_STEP_S = 30.0


@dataclass
class _File:
    offsets: list[int] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    skews: list[float] = field(default_factory=list)  # how far each time is ahead
    births: dict[str, list[int]] = field(default_factory=dict)  # the index of each pid's record

    def falls(self) -> dict[int, float]:
        """Returns the size of each step back, by the index of the first record after it."""
        gaps = [after - before for before, after in pairwise(self.times)]
        return {
            index + 1: gap - _usual(_near(gaps, index))
            for index, gap in enumerate(gaps)
            if gap < -_DISORDER_S
        }

    def steady(self) -> Iterator[float]:
        return (time - skew for time, skew in zip(self.times, self.skews, strict=True))


def guess(paths: list[Path]) -> dict[str, dict[int, float]]:
    """Returns, by file and by a line's offset, how far the clock is ahead from that line on."""
    files = {path.name: _scan(path) for path in paths}
    run = files.get(RUN_FILE, _File())
    falls = run.falls()
    run.skews = list(accumulate(falls.get(index, 0.0) for index in range(len(run.times))))
    for name, file in files.items():
        if file is not run and file.times:
            _follow(file, run, falls, pid=name.split("-")[1])
    starts, totals = _silences(sorted(time for each in files.values() for time in each.steady()))
    found: dict[str, dict[int, float]] = {name: {} for name in files}
    for name, file in files.items():
        last = 0.0
        for offset, time, skew in zip(file.offsets, file.steady(), file.skews, strict=True):
            if (total := skew + totals[bisect_right(starts, time)]) != last:
                found[name][offset] = last = total
    return found


def _scan(path: Path) -> _File:
    """Reads a file's times, unless it has a monotonic clock too."""
    found, offset = _File(), 0
    with path.open("rb") as file:
        for line in file:
            if not offset and b'"mono":' in line:
                break
            if line.endswith(b"\n") and (time := _TIME.search(line)):
                if born := _NEW_PROCESS.match(line, 1):
                    found.births.setdefault(born[1].decode(), []).append(len(found.times))
                found.offsets.append(offset)
                found.times.append(float(time[1]))
            offset += len(line)
    return found


def _follow(file: _File, run: _File, run_falls: dict[int, float], pid: str) -> None:
    """Sets a probe's skews, by the supervisor's steps where it saw the same."""
    first, falls = file.times[0], file.falls()
    # After a step back a time comes twice, and the supervisor's note of the process says which.
    among = run.births.get(pid) or range(len(run.times))
    at = min(among, key=lambda index: abs(run.times[index] - first), default=0)
    skew, later = run.skews[at] if run.skews else 0.0, [k for k in run_falls if k > at]
    earlier = [run_falls[k] for k in run_falls if k <= at]
    if len(falls) > len(later) and earlier and _is_same(next(iter(falls.values())), earlier[-1]):
        # It began just before a step, and was noted just after it.
        skew, later = skew - earlier[-1], [k for k in run_falls if k <= at][-1:] + later
    for index in range(len(file.times)):
        if index in falls:
            is_shared = bool(later) and _is_same(falls[index], run_falls[later[0]])
            skew += run_falls[later.pop(0)] if is_shared else falls[index]
        file.skews.append(skew)


def _is_same(step: float, other: float) -> bool:
    return abs(step - other) <= _SAME_STEP_S


def _silences(times: list[float]) -> tuple[list[float], list[float]]:
    """Returns the first time after each step forward, and the sum of the steps before each."""
    gaps = [after - before for before, after in pairwise(times)]
    steps = {
        times[index + 1]: gap - _usual(near)
        for index, gap in enumerate(gaps[:-1])  # the job's end can come long after its last reading
        if gap > _SILENCE_S + (times[index] - times[0]) / _AGES_PER_GAP
        if (near := _near(gaps, index)) and gap > _SILENCE_S + _SILENCE_FACTOR * max(near)
    }
    return list(steps), [0.0, *accumulate(steps.values())]


def _near(gaps: list[float], index: int) -> list[float]:
    around = gaps[max(0, index - _NEAR) : index] + gaps[index + 1 : index + 1 + _NEAR]
    return [each for each in around if each > 0]


def _usual(gaps: Sequence[float]) -> float:
    """Returns the length of the gap in which a random moment falls."""
    return sum(each * each for each in gaps) / sum(gaps) if gaps else 0.0
