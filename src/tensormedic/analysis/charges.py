"""Turns the windows' per-line totals into the lines on which memory is gained and never lost."""

from dataclasses import dataclass, field
from statistics import median

from tensormedic.inside.usercode import FRAMEWORKS
from tensormedic.recording.model import LineCharge, Place, Window

_SHORTEST_WINDOW_S = 0.1
_NEAR_TIE = 0.02


@dataclass
class Charge:
    """A line's lasting gain in bytes a second. The place is None for the frameworks' threads."""

    place: Place | None
    rate: float = 0.0
    steady: bool = False  # it gained in every window that ran it, and more than once
    calls: set[str] = field(default_factory=set)
    ties: set[Place] = field(default_factory=set)
    bytes_per_hit: float = 0.0

    @property
    def calls_framework(self) -> bool:
        return not FRAMEWORKS.isdisjoint(self.calls)


def surviving(windows: list[Window], held_rates: list[float]) -> list[Charge]:
    """The lines that gain, largest first. `held_rates` are the gains that known holders explain."""
    windows = [each for each in windows if each.seconds >= _SHORTEST_WINDOW_S]
    charges: dict[Place | None, Charge] = {}
    rates: dict[Place | None, list[float]] = {}
    hits: dict[Place | None, int] = {}
    for window in windows:
        left, ties = _cancel_mirrors(window, held_rates)
        for line in window.lines:
            charge = charges.setdefault(line.place, Charge(line.place))
            gain = left.get(line.place, 0.0)
            charge.calls.update(line.calls)
            charge.ties |= ties.get(line.place, set())
            charge.bytes_per_hit += gain
            rates.setdefault(line.place, []).append(gain / window.seconds)
            hits[line.place] = hits.get(line.place, 0) + line.hits
    for place, charge in charges.items():
        seen = rates[place]
        # The median drops a one-off; a line that runs once an epoch may be in one window only.
        charge.rate = median(seen) * len(seen) / len(windows)
        charge.steady = min(seen) >= 0.2 * median(seen) > 0 and hits[place] >= 3
        charge.bytes_per_hit /= max(1, hits[place])
    return sorted((each for each in charges.values() if each.rate > 0), key=lambda each: -each.rate)


def _cancel_mirrors(
    window: Window, held_rates: list[float]
) -> tuple[dict[Place | None, float], dict[Place | None, set[Place]]]:
    """One line frees what another allocated, so each loss cancels the gain nearest in size."""
    lines = {line.place: line for line in window.lines}
    gains = {line.place: float(line.net_bytes) for line in window.lines if line.net_bytes > 0}
    losses: list[tuple[float, LineCharge | None]] = [
        (-line.net_bytes, line) for line in window.lines if line.net_bytes < 0
    ]
    losses.sort(key=lambda each: -each[0])
    ties: dict[Place | None, set[Place]] = {}
    for loss, loser in [*losses, *((rate * window.seconds, None) for rate in held_rates)]:
        while loss > 0 and gains:
            ranked = sorted(
                gains, key=lambda place: _mismatch(lines[place], gains[place], loser, loss)
            )
            place = ranked[0]
            gain = gains.pop(place)
            for rival in ranked[1:2]:
                if place and abs(gains[rival] - gain) <= _NEAR_TIE * gain:
                    ties.setdefault(rival, set()).add(place)
            # A window opens and closes in mid-step, which leaves one allocation without its free.
            unpaired = loser.most_lost if loser and loser.hits > 1 and loss >= gain / 2 else 0
            if gain - loss > 1.02 * unpaired:
                gains[place] = gain - loss
            loss -= gain
            if loser and 0 < loss <= 1.02 * lines[place].most_gained and lines[place].hits > 1:
                break
    return gains, ties


def _mismatch(
    line: LineCharge, gain: float, loser: LineCharge | None, loss: float
) -> tuple[bool, float]:
    same_block = loser is not None and line.most_gained == loser.most_lost and gain >= loss / 2
    return not same_block, abs(gain - loss)


def shape_variety(windows: list[Window]) -> dict[Place, tuple[int, int]]:
    """Lines whose tensors keep changing shape, with the distinct shapes and the calls seen."""
    varied = {}
    for window in windows:
        for line in window.lines:
            changing = line.distinct_shapes >= max(5, 0.4 * line.shape_samples)
            if line.place is not None and changing:
                varied[line.place] = line.distinct_shapes, line.shape_samples
    return varied
