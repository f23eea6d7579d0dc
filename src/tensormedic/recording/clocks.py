"""Puts a recording's records on one steady time line, whatever the wall clock did meanwhile.

Time starts at the wall clock's reading as the run began. A record has the monotonic clock beside
the wall clock, so a step shows exactly. Older ones do not, and `clock_steps` guesses for them.
"""

from dataclasses import dataclass

from tensormedic.recording.probe_records import Record

# The two clocks are read one after the other, and on Windows one of them ticks coarsely.
_SAME_S = 0.05


@dataclass
class _Era:
    """A time in which the wall clock did not step."""

    origin: float  # the wall clock, less the monotonic one
    first: float
    last: float


class Clock:
    """The time of one file's records. A probe's clock is set by that of run.jsonl, its `leader`."""

    def __init__(self, leader: "Clock | None" = None) -> None:
        self._leader = leader
        self._eras: list[_Era] = []
        self._origin = self._skew = 0.0

    def time(self, record: Record, guessed_skew: float) -> float:
        wall = float(record["t"])
        if "mono" not in record:
            return wall - (self._skew if self._eras else guessed_skew)
        origin = wall - record["mono"]
        if not self._eras:
            self._origin = self._leader._origin_for(wall, origin) if self._leader else origin
        if not self._eras or abs(origin - self._eras[-1].origin) > _SAME_S:
            self._eras.append(_Era(origin, wall, wall))
            self._skew = origin - self._origin if abs(origin - self._origin) > _SAME_S else 0.0
        self._eras[-1].last = wall
        return wall - self._skew

    def _origin_for(self, wall: float, origin: float) -> float:
        """Returns the steady origin of a file that starts with these readings."""
        if not self._eras:
            return origin
        if any(abs(origin - each.origin) <= _SAME_S for each in self._eras):
            return self._origin
        # Its monotonic clock is not ours, as on another machine or with an old Python on macOS.
        era = min(self._eras, key=lambda each: max(each.first - wall, wall - each.last))
        return origin - (era.origin - self._origin)
