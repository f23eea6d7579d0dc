"""Bounds the memory of a recording that is followed for days. The files keep everything."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from tensormedic.recording.model import Recording, Series

_MOST_POINTS, _BUCKETS, _UNTOUCHED = 3000, 1500, 200

Pick = Callable[[Sequence[float]], float]


def _last(values: Sequence[float]) -> float:
    return values[-1]


def thin(recording: Recording) -> None:
    for series, pick in _all_series(recording):
        if len(series) > _MOST_POINTS:
            _thin(series, pick)


def _all_series(recording: Recording) -> Iterator[tuple[Series, Pick]]:
    """Yields each series with a way to merge readings, so floors stay floors and peaks peaks."""
    yield recording.headroom, min
    yield from ((recording.shared.made, min), (recording.shared.apart, min))
    for card in recording.cards.values():
        yield from ((each, max) for each in (card.used, *card.by_pid.values()))
    for process in recording.processes:
        yield from ((process.held, min), (process.peak, max))
        if probe := process.probe:
            floors = [probe.held, probe.malloc_in_use, probe.malloc_free]
            yield from ((each, min) for each in floors + [pool.in_use for pool in probe.pools])
            yield from ((pool.peak, max) for pool in probe.pools)
            yield from ((each, _last) for each in probe.counters.values())


def _thin(series: Series, pick: Pick) -> None:
    times, values = series.times, series.values
    width = (times[-1] - times[0]) / _BUCKETS or 1.0
    old = range(1, len(series) - _UNTOUCHED)
    buckets = [list(each) for _, each in groupby(old, lambda i: (times[i] - times[0]) // width)]
    kept_times = array("d", (times[each[-1]] for each in buckets))
    kept_values = array("d", (pick(values[each[0] : each[-1] + 1]) for each in buckets))
    series.times = times[:1] + kept_times + times[-_UNTOUCHED:]
    series.values = values[:1] + kept_values + values[-_UNTOUCHED:]
