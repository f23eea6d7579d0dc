"""The parts of a peak, as the rows of a table."""

from collections.abc import Callable
from typing import NamedTuple

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding

PEAK_ID = "peak-memory"


class Row(NamedTuple):
    size: str
    share: float
    name: str
    kind: str


def rows(finding: Finding, spell: Callable[[str], str] = str) -> list[Row]:
    parts = finding.facts.get("parts")
    if not isinstance(parts, list):
        return []
    total = sum(each["bytes"] for each in parts)
    return [
        Row(words.size(e["bytes"]), e["bytes"] / total, spell(e["name"]), e["kind"]) for e in parts
    ]
