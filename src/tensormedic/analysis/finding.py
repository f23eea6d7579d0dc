"""The report and its findings. report/schema.json describes their JSON form."""

from dataclasses import dataclass, field
from typing import Literal, get_args

Severity = Literal["problem", "warning", "normal"]
Verdict = Literal[
    "leak", "healthy", "out-of-memory", "inconclusive",  # of a recording
    "problem", "warning", "harmless", "nothing-found",  # of a log or an environment
]  # fmt: skip
# Seen to happen on that line, or worked out from the source or by elimination.
Certainty = Literal["measured", "inferred"]


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    function: str
    source: str | None
    certainty: Certainty

    def __str__(self) -> str:
        return f"{file_name(self.file)}:{self.line}"


def file_name(path: str) -> str:
    """A recording may come from another system, so both separators count."""
    return path.replace("\\", "/").rpartition("/")[2]


@dataclass
class Finding:
    id: str
    severity: Severity
    title: str
    location: Location | None = None
    holder: str | None = None
    facts: dict[str, object] = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    fix: str | None = None

    @property
    def rate(self) -> int:
        """Bytes a minute; 0 if it is not about growth."""
        rate = self.facts.get("growth_bytes_per_minute")
        return rate if isinstance(rate, int) else 0


@dataclass
class Report:
    verdict: Verdict
    summary: str
    ending: str | None = None
    facts: dict[str, object] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    not_measured: list[str] = field(default_factory=list)
    recordings: list[str] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)


def in_order(findings: list[Finding]) -> list[Finding]:
    """Problems first: the one that ended the run, then the fastest growth, then as they came."""

    def rank(finding: Finding) -> tuple[int, bool, int]:
        explains_crash = "largest_tensors" in finding.facts
        return get_args(Severity).index(finding.severity), not explains_crash, -finding.rate

    return sorted(findings, key=rank)


def fix(*parts: str | list[str]) -> str:
    """Joins advice and code. A list is lines of code, which are indented by four spaces."""
    return "\n".join(
        part if isinstance(part, str) else "\n".join("    " + line for line in part)
        for part in parts
    )
