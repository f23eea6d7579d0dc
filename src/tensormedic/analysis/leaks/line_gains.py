"""Turns the line samples' totals into the lines on which memory is gained and never lost."""

import ast
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import median

from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import LineSample, LineTotals, Place
from tensormedic.runtime.shared.terms import FRAMEWORKS

ALLOCATORS = ("malloc", "calloc", "realloc", "strdup", "aligned_alloc")
LOOP_CALLS = ("fit", "fit_generator")

_IDLE_CALLS = ("sleep", "wait", "result")
_UNPAIRED_SLACK = 1.02
_SHORTEST_SAMPLE_S = 0.1
_NEAR_TIE = 0.02
_EVEN_FACTOR = 1.5  # no run of an even line gains more than this many times its mean
_STEADY_SHARE = 0.2  # of its median gain, which a steady line has in every sample
_VARIED_SHARE = 0.4  # of the calls; a few bucket sizes give far fewer distinct shapes


@dataclass
class LineGain:
    """A line's lasting gain in bytes a second. The place is None for work on other threads."""

    place: Place | None
    rate: float = 0.0
    steady: bool = False  # it gained in every sample that ran it, and more than once
    even: bool = True  # it gained about the same on every run of it
    calls: set[str] = field(default_factory=set)
    ties: set[Place] = field(default_factory=set)
    bytes_per_hit: float = 0.0

    @property
    def calls_framework(self) -> bool:
        return not FRAMEWORKS.isdisjoint(self.calls)


def surviving(
    samples: list[LineSample], held_rates: list[float], sources: Sources
) -> list[LineGain]:
    """Returns the lines that gain, largest first, less the `held_rates` that holders explain."""
    samples = _with_one_name_a_line([w for w in samples if w.seconds >= _SHORTEST_SAMPLE_S])
    by_place: dict[Place | None, LineGain] = {}
    rates: dict[Place | None, list[float]] = {}
    hits: dict[Place | None, int] = {}
    for sample in samples:
        ledger = _Ledger(_without_waits(sample, sources), sources)
        for rate in held_rates:
            ledger.cancel(rate * sample.seconds, None)
        for place, line in ledger.lines.items():
            found = by_place.setdefault(place, LineGain(place))
            gain = ledger.gains.get(place, 0.0)
            found.calls.update(line.calls)
            found.ties |= ledger.ties.get(place, set())
            found.bytes_per_hit += gain
            found.even &= line.most_gained * line.hits <= _EVEN_FACTOR * line.net_bytes
            rates.setdefault(place, []).append(gain / sample.seconds)
            hits[place] = hits.get(place, 0) + line.hits
    for place, found in by_place.items():
        seen = rates[place]
        # The median drops a one-off; a line that runs once an epoch may be in one sample only.
        found.rate = median(seen) * len(seen) / len(samples)
        found.steady = min(seen) >= _STEADY_SHARE * median(seen) > 0 and hits[place] >= 3
        found.bytes_per_hit /= max(1, hits[place])
    gaining = [each for each in by_place.values() if each.rate > 0]
    return sorted(gaining, key=lambda each: -each.rate)


def _with_one_name_a_line(samples: list[LineSample]) -> list[LineSample]:
    """Gives each line one function name. A sample keeps the first, which may be a lambda's."""
    places = [line.place for sample in samples for line in sample.lines if line.place]
    named = {e[:2]: e for e in sorted(places, key=lambda each: each.function[:1] != "<")}

    def renamed(line: LineTotals) -> LineTotals:
        return replace(line, place=named[line.place[:2]]) if line.place else line

    return [replace(sample, lines=tuple(map(renamed, sample.lines))) for sample in samples]


def _without_waits(sample: LineSample, sources: Sources) -> list[LineTotals]:
    """Pools the totals of the lines that only wait, since other threads did that work."""
    waiting = [
        line
        for line in sample.lines
        if line.place is None
        or sources.calls_any(line.place, _IDLE_CALLS)
        or (not line.hits and _is_entry(line.place, sources))
    ]
    pooled = LineTotals(None, 0, sum(line.net_bytes for line in waiting), 0, 0, {}, (), 0, 0)
    return [pooled, *(line for line in sample.lines if line not in waiting)]


def _is_entry(place: Place, sources: Sources) -> bool:
    """Returns whether it is a `def` line, or a `fit` that was running all along."""
    is_def = isinstance(sources.file(place.file).statement(place.line), ast.FunctionDef)
    return is_def or sources.calls_any(place, LOOP_CALLS)


class _Ledger:
    """Cancels each loss against the nearest gain, since one line frees what another allocated."""

    def __init__(self, lines: list[LineTotals], sources: Sources) -> None:
        self.lines = {line.place: line for line in lines}
        self.gains = {line.place: float(line.net_bytes) for line in lines if line.net_bytes > 0}
        self.ties: dict[Place | None, set[Place]] = {}
        self._sources = sources
        for line in sorted(lines, key=lambda each: each.net_bytes):
            self.cancel(-line.net_bytes, line)

    def cancel(self, loss: float, loser: LineTotals | None) -> None:
        while loss > 0 and self.gains:
            place, *rivals = sorted(self.gains, key=partial(self._mismatch, loss, loser))
            gain = self.gains.pop(place)
            for rival in rivals[:1]:
                alike = abs(self.gains[rival] - gain) <= _NEAR_TIE * gain
                if place and alike and not self._allocates_by_hand(rival):
                    self.ties.setdefault(rival, set()).add(place)
            # A sample opens and closes in mid-step, which leaves one allocation without its free.
            unpaired = loser.most_lost if loser and loser.hits > 1 and loss >= gain / 2 else 0
            if gain - loss > _UNPAIRED_SLACK * unpaired:
                self.gains[place] = gain - loss
            loss -= gain
            line = self.lines[place]
            if loser and line.hits > 1 and loss <= _UNPAIRED_SLACK * line.most_gained:
                return

    def _mismatch(self, loss: float, loser: LineTotals | None, place: Place | None) -> float:
        gain = self.gains[place]
        if loser and loser.most_lost == self.lines[place].most_gained > 0 and gain >= loss / 2:
            return 0.0  # the very same block
        # Python frees its own objects by itself; a block from malloc needs somebody to.
        return abs(gain - loss) + (loss / 2 if self._allocates_by_hand(place) else 0.0)

    def _allocates_by_hand(self, place: Place | None) -> bool:
        return place is not None and self._sources.calls_any(place, ALLOCATORS)


def shape_variety(samples: list[LineSample]) -> dict[Place, tuple[int, int]]:
    """Returns the lines whose tensors keep changing shape, with the shapes and calls counted."""
    varied = {}
    for sample in samples:
        for line in sample.lines:
            changing = line.distinct_shapes >= max(5, _VARIED_SHARE * line.shape_samples)
            if line.place is not None and changing:
                varied[line.place] = line.distinct_shapes, line.shape_samples
    return varied
