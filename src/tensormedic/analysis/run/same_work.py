"""Finds whether a patched job got to the loop in which the recorded one grew.

A script that finds an earlier run's files may skip its training, and would then be flat unpatched.
"""

import ast
import difflib
from collections import Counter

from tensormedic.analysis.finding import Location
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Place, Recording, Spot

_LAST_RISES = 10


def missed_loop(
    recorded: Recording, first_s: float, patched: dict[str, str], seen: set[Place]
) -> Location | None:
    """Returns the loop, unless the patched job was seen in it, or its lines could not be read."""
    sources, until = Sources(recorded.sources), recorded.started + first_s
    points = sorted((e for each in recorded.processes for e in each.trail), key=lambda e: e.time)
    rises = [each.spot for each in points if each.spot and each.time <= until][-_LAST_RISES:]
    loops = Counter(_outermost_loop(sources, each) for each in rises).most_common(1)
    if not seen or not loops or loops[0][0] is None:
        return None
    path, loop = loops[0][0]
    file = sources.file(path)
    lines = _lines_now(loop, file.text, patched.get(path, file.text))
    is_seen = any(each.file == path and each.line in lines for each in seen)
    return None if is_seen else sources.location(file.place(loop))


def _outermost_loop(sources: Sources, spot: Spot) -> tuple[str, ast.stmt] | None:
    """Code that a library calls back may be too brief to be seen again, so it does not count."""
    for place in () if spot.repeats else reversed(spot.stack):
        file = sources.file(place.file)
        statement = file.statement(place.line)
        around = [statement, *file.loops_around(statement)] if statement else []
        for loop in (each for each in reversed(around) if isinstance(each, ast.For | ast.While)):
            return place.file, loop
    return None


def _lines_now(statement: ast.stmt, old: str, new: str) -> set[int]:
    """Returns the lines of the new text that stand for a statement of the old."""
    own, found = range(statement.lineno - 1, statement.end_lineno or 0), set[int]()
    matcher = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"), autojunk=False)
    for kind, old_start, old_end, start, end in matcher.get_opcodes():
        if kind == "equal":
            found |= {e + start - old_start + 1 for e in own if old_start <= e < old_end}
        elif old_start <= own.stop and own.start < old_end:
            found |= set(range(start + 1, end + 1))
    return found
