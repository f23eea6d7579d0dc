"""A recording as curves over time, few enough to draw."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tensormedic.analysis import timeline
from tensormedic.analysis.gpu import usage
from tensormedic.recording.model import Process, Recording, Series

_MOST_PROCESSES = 5
_SMALLEST_SHARE = 0.03


@dataclass(frozen=True)
class Grid:
    start: float
    end: float
    cells: int

    @property
    def step(self) -> float:
        return (self.end - self.start) / self.cells or 1.0

    def cell(self, time: float) -> int:
        return max(0, min(self.cells, int((time - self.start) / self.step)))

    def time(self, cell: int) -> float:
        return self.start + cell * self.step


@dataclass
class Curve:
    """The lowest and the highest bytes in each cell of a grid."""

    label: str
    cells: dict[int, tuple[float, float]]
    is_reserved: bool = False

    @property
    def highest(self) -> float:
        return max((high for _, high in self.cells.values()), default=0.0)


@dataclass(frozen=True)
class Mark:
    time: float
    kind: Literal["epoch", "trace", "crash", "restart"]
    label: str


def grid(recordings: list[Recording], cells: int) -> Grid:
    starts = [p.started for each in recordings for p in each.processes]
    starts += [each.started for each in recordings if each.started]
    end = max(each.last_seen for each in recordings)
    return Grid(min(starts, default=end), end, cells)


def _sample(lows: Series, highs: Series, on: Grid, end: float) -> dict[int, tuple[float, float]]:
    """Returns each cell's low and high. A cell with no reading keeps the one before it."""
    cells = {}
    for cell in range(on.cell(lows.times[0]), on.cell(end) + 1) if lows else ():
        after = max(1, bisect_left(lows.times, on.time(cell + 1)))
        first = min(bisect_left(lows.times, on.time(cell)), after - 1)
        cells[cell] = min(lows.values[first:after]), max(highs.values[first:after], default=0.0)
    return cells


def total(label: str, curves: list[Curve]) -> Curve:
    cells: dict[int, tuple[float, float]] = {}
    for curve in curves:
        for cell, (low, high) in curve.cells.items():
            so_far = cells.get(cell, (0.0, 0.0))
            cells[cell] = so_far[0] + low, so_far[1] + high
    return Curve(label, dict(sorted(cells.items())))


def of_process(process: Process, on: Grid) -> Curve:
    lows, highs = process.held, process.peak
    points = timeline.held_points(process)
    if len(points) > len(lows):  # the probe saw more than the supervisor
        lows, highs = Series(), Series()
        for time, value in points:
            lows.append(time, value)
            highs.append(time, max(value, process.peak.at(time)))
    cells = _sample(lows, highs, on, points[-1][0]) if points else {}
    return Curve(f"{process.name or 'process'} {process.pid}", cells)


def ram(recording: Recording, on: Grid) -> list[Curve]:
    """Returns the whole job's curve, and then its largest processes' if it has several."""
    every, apart = [of_process(each, on) for each in recording.processes], recording.shared.apart
    if apart and (ends := [each.held.times[-1] for each in recording.processes if each.held]):
        every.append(Curve("shared memory", _sample(apart, apart, on, max(ends))))
    every.sort(key=lambda each: -each.highest)
    notable = [c for c in every if c.cells and c.highest >= _SMALLEST_SHARE * every[0].highest]
    if len(notable) <= 1:
        return notable
    rest = every[min(len(notable), _MOST_PROCESSES) :]
    others = [total(f"{len(rest)} others", rest)] if len(notable) > _MOST_PROCESSES else []
    return [total("all processes", every), *notable[:_MOST_PROCESSES], *others]


def gpu(recording: Recording, on: Grid) -> list[Curve]:
    """Returns curves of what the job reserved of each card, and of what its tensors use."""
    parts: dict[tuple[str, bool], list[Curve]] = {}
    for process in recording.processes:
        end = process.gone or recording.last_seen
        for use in usage.uses(recording, process):
            if use.card is not None and use.reserved_bytes:
                series = use.card.by_pid.get(use.pid) or use.card.used
                what = "used by all" if use.is_from_totals else "reserved"
                curves = parts.setdefault((f"{use.card_name} {what}", True), [])
                if not (curves and use.is_from_totals):
                    curves.append(Curve("", _sample(series, series, on, end)))
            for pool in (each for each in use.pools if each.in_use):
                cells = _sample(pool.in_use, pool.in_use, on, use.probe.last_seen)
                parts.setdefault((f"{use.card_name} in use", False), []).append(Curve("", cells))
    return [
        Curve(label, total(label, curves).cells, is_reserved)
        for (label, is_reserved), curves in parts.items()
    ]


def ceiling(recording: Recording, whole: Curve, on: Grid, time: float) -> float | None:
    """Returns the level at which the job meets its limit, part of which other programs use."""
    if recording.limit is None or not recording.headroom or not whole.cells:
        return None
    known = list(whole.cells)
    cell = known[max(0, bisect_right(known, on.cell(time)) - 1)]
    room = recording.headroom.at(time, recording.headroom.values[0])
    return min(recording.limit.bytes, whole.cells[cell][1] + room)


def marks(recording: Recording, ran_out: bool) -> Iterator[Mark]:
    for probe in recording.probes:
        for time, count in probe.counters.get("epochs", Series()).between(0, probe.last_seen):
            yield Mark(time, "epoch", f"epoch {count:,.0f} ended")
        names = {trace.key: trace.name for trace in probe.traces}
        for key, series in probe.family("traces").items():
            for time, count in series.between(0, probe.last_seen):
                yield Mark(time, "trace", f"trace {count:,.0f} of {names.get(key, 'a function')}")
        yield from (Mark(e.time, "crash", "allocation failed") for e in probe.exhaustions[-1:])
    yield from (Mark(each.time, "crash", "stopped at the cap") for each in recording.stops)
    yield from (Mark(each, "restart", "restarted") for each in recording.restarts)
    ending = recording.ending
    if ending is not None and ending.status and not recording.stops:
        how = recording.raised or ending.signal or f"exit status {ending.status}"
        yield Mark(ending.time, "crash", "killed for lack of RAM" if ran_out else how)
    elif recording.vanished is not None:
        yield Mark(recording.vanished, "crash", "killed for lack of RAM" if ran_out else "ended")
