"""Finds a variable that grows only because more and more threads each have one."""

import ast
from dataclasses import dataclass, replace

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Wording
from tensormedic.analysis.finding import Location
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence
from tensormedic.analysis.source.files import Sources, last_name
from tensormedic.recording.model import Holder


@dataclass(frozen=True)
class PilingThreads(LeakEvidence):
    def word(self) -> Wording:
        return Wording(
            f"threads that this line makes do not end, and each keeps its {self.holder}",
            {"held_bytes": self.held_bytes},
            [f"the process had {words.counted(self.count, 'thread')} when last counted"],
            "let each thread return when its work is done, or make a few before the loop and "
            "feed them through a queue.Queue with a maxsize",
        )


def behind(case: GrowthCase, holder: Holder, found: LeakEvidence) -> PilingThreads | None:
    """Takes the evidence of a holder that no line was seen to add to."""
    threads = case.probe.counters.get("threads")
    if found.location is not None or threads is None or not case.keeps_rising([threads]):
        return None
    where = _starter(holder, case.sources)
    piling = PilingThreads(location=where, holder=found.holder, count=round(threads.values[-1]))
    sized = replace(piling, bytes_per_s=found.bytes_per_s, held_bytes=found.held_bytes)
    return sized if where else None


def _starter(holder: Holder, sources: Sources) -> Location | None:
    """Returns the one line that makes a thread of the function whose variable the holder is."""
    function, is_local, _ = holder.path.partition(".<locals>.")
    places = [
        file.place(node)
        for file, node in sources.nodes()
        if is_local and isinstance(node, ast.Call)
        if any(e.arg == "target" and last_name(e.value) == function for e in node.keywords)
    ]
    return sources.location(places[0], "inferred") if len(places) == 1 else None
