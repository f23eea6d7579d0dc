"""The job keeps making shared memory or files in /dev/shm, and does not remove them.

They are RAM that no process's figure shows, and they can outlast the job.

    segment = SharedMemory(create=True, size=batch.nbytes)
    segment.close()  # with no unlink()

Fix: `unlink()` each segment or remove each file once it has been read, or reuse a fixed few.

Facts: `held_bytes`, `items`.
"""

from dataclasses import dataclass

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Wording, fix
from tensormedic.analysis.finding import Location
from tensormedic.analysis.leaks.case import LeakEvidence
from tensormedic.analysis.leaks.shared_growth import SharedGrowth
from tensormedic.analysis.source import shared_makers
from tensormedic.recording.model import SharedMemory

_MOST_LINES = 6
_OUTLASTS = "it outlasts the job unless something removes it; look with"


@dataclass(frozen=True)
class SharedLeak(LeakEvidence):
    shared: SharedMemory
    makers: list[Location]
    is_segment: bool

    def word(self) -> Wording:
        shared, facts = self.shared, {"held_bytes": self.held_bytes, "items": self.count}
        made = words.counted(self.count, "segment" if self.is_segment else "file")
        notes = [f"the job had made {made}, which took {words.size(self.held_bytes)} of RAM"]
        if self.location is None and self.makers:
            lines = ", ".join(map(str, self.makers[:_MOST_LINES]))
            notes.append(f"the line was not seen; these can make one: {lines}")
        if shared.name.startswith("/SYSV"):
            title = "System V shared memory segments pile up, and are never removed"
            advice = "remove each when it has been read, with shmctl(id, IPC_RMID, NULL)"
            return Wording(title, facts, [*notes, f"{_OUTLASTS} `ipcs -m`"], advice)
        notes.append(f"most of it is named like {shared.name.removesuffix(' (deleted)')!r}")
        if shared.name.endswith(" (deleted)"):
            title = "files in RAM that have no name grow or pile up, and are never closed"
            return Wording(title, facts, notes, "close each when you are done with it")
        if shared.free_bytes is not None:
            left = words.size(shared.free_bytes)
            notes.append(f"/dev/shm had {left} left; when it is full, a write fails or crashes")
        notes.append(f"{_OUTLASTS} `ls -l /dev/shm`")
        if self.is_segment:
            title = "shared memory segments pile up in /dev/shm, and are never unlinked"
            advice = "close() only unmaps a segment. Once its last reader is done, also call:"
            return Wording(
                title, facts, notes, fix(advice, ["segment.unlink()"], "Or reuse a few.")
            )
        title = "what the job writes to /dev/shm piles up, and files there are kept in RAM"
        advice = "write to a disk instead, or remove each file once it has been used:"
        return Wording(title, facts, notes, fix(advice, ["os.remove(path)"]))


def check(found: SharedGrowth) -> SharedLeak:
    shared, sources = found.shared, found.sources
    places = shared_makers.places(sources, shared.name)
    makers = [sources.location(each, "inferred") for each in places]
    by_source = places and all(sources.calls_any(e, shared_makers.SEGMENTS) for e in places)
    return SharedLeak(
        shared,
        makers,
        is_segment=bool(by_source) or shared.name.startswith(shared_makers.PYTHONS_PREFIX),
        location=makers[0] if len(makers) == 1 else None,
        holder="/dev/shm" if shared.name.startswith("/dev/shm/") else None,
        bytes_per_s=found.growth.rate,
        held_bytes=shared.most_bytes,
        count=shared.count,
    )
