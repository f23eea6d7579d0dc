"""Turns a process's trail into rises by line, and says which were still held at a moment."""

from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Place, Process, Spot, TrailPoint

# The end of a jump is read once the next line has begun, at the latest this much later.
_TAIL_S = 0.15
# A trail and its peak are written one after the other, and the probe's times are its own.
SAME_MOMENT_S = 0.03
_NOWHERE = Spot(())


@dataclass(frozen=True)
class Rise:
    """A change of memory, with the main thread's place as it was read. A fall is negative."""

    time: float
    bytes: int
    spot: Spot  # each place is its statement's first line
    is_seen: bool = False  # memory rose there in two readings running

    @property
    def place(self) -> Place | None:
        return next(iter(self.spot.stack), None)


def of_process(process: Process, sources: Sources) -> list[Rise]:
    points, level, found = _points(process), 0, []
    spots = {each: by_statement(each, sources) for each in {e.spot for e in points} if each}
    for point in points:
        spot = spots[point.spot] if point.spot and point.bytes > level else _NOWHERE
        found.append(Rise(point.time, point.bytes - level, spot))
        level = point.bytes
    return _with_tails_returned(found)


def by_statement(spot: Spot, sources: Sources) -> Spot:
    return replace(spot, stack=tuple(map(sources.statement_start, spot.stack)))


def _points(process: Process) -> list[TrailPoint]:
    """Returns the supervisor's trail. Where it could not read the lines, the probe's stand in."""
    inventories = process.probe.inventories if process.probe else []
    if any(each.spot for each in process.trail) or not inventories:
        return process.trail
    first, *later = inventories
    inside = [TrailPoint(each.time, each.held_bytes, each.spot) for each in later]
    return [TrailPoint(first.time, first.held_bytes, None), *inside]


def _with_tails_returned(rises: list[Rise]) -> list[Rise]:
    found: list[Rise] = []
    for stack, group in groupby(rises, lambda each: each.spot.stack):
        run, last = list(group), found[-1] if found else None
        if len(run) == 1 and stack and last and last.is_seen and run[0].time - last.time <= _TAIL_S:
            found.append(replace(run[0], spot=last.spot))
        else:
            found += [replace(each, is_seen=bool(stack) and len(run) > 1) for each in run]
    return found


def up_to(rises: list[Rise], time: float) -> list[Rise]:
    """Returns the rises that led to a peak. Its fall can be read in the same moment as it was."""
    earlier = [each for each in rises if each.time <= time + SAME_MOMENT_S]
    levels = list(accumulate(each.bytes for each in earlier))
    moment = [index for index, each in enumerate(earlier) if each.time >= time - _TAIL_S]
    return earlier[: max(moment, key=levels.__getitem__) + 1] if moment else earlier


def still_held(rises: list[Rise], time: float, total_bytes: int) -> list[Rise]:
    """Returns what is left of each rise, which adds up to the total.

    Which bytes a fall gave back is not known. They are taken to be the latest, but no import's.
    """
    held: list[Rise] = []
    for rise in rises:
        if rise.bytes > 0:
            held.append(rise)
        else:
            held = _without(held, -rise.bytes)
    unseen = total_bytes - sum(each.bytes for each in held)
    return [*held, Rise(time, unseen, _NOWHERE)] if unseen > 0 else _without(held, -unseen)


def _without(held: list[Rise], size: int) -> list[Rise]:
    held = list(held)
    for index in sorted(range(len(held)), key=lambda i: (held[i].spot.doing == "import", -i)):
        if not size:
            break
        taken = min(size, held[index].bytes)
        held[index], size = replace(held[index], bytes=held[index].bytes - taken), size - taken
    return [each for each in held if each.bytes]
