"""A peak as evidence: how near it came to its limit, and what would lower it."""

from dataclasses import dataclass

from tensormedic.analysis.evidence import Evidence
from tensormedic.analysis.peak.peak import Peak, Remedy


@dataclass(frozen=True, kw_only=True)
class PeakEvidence(Evidence):
    peak: Peak
    remedy: Remedy | None

    @property
    def share_of_room(self) -> float:
        return self.peak.bytes / self.peak.ceiling_bytes if self.peak.ceiling_bytes else 0.0
