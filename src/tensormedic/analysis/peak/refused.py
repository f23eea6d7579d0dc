"""Finds the remedy for a request that was refused, and so never became part of a peak."""

from tensormedic.analysis.peak.peak import Origin, Part, Peak, Remedy
from tensormedic.analysis.peak.remedies import arrays
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Place, ProbeData, Recording


def remedy(recording: Recording, place: Place, size: int) -> Remedy | None:
    origin, sources = Origin(place, True), Sources(recording.sources)
    probe = max(recording.probes, key=lambda each: each.last_seen, default=ProbeData())
    parts = [Part("", "temporaries", size, (origin,))]
    wanted = Peak("host", "RAM", size, recording.last_seen, 0, None, origin, parts, sources, probe)
    named = (each for each in arrays.remedies(wanted) if not each.is_general)
    return max(named, key=lambda each: each.saved_bytes, default=None)
