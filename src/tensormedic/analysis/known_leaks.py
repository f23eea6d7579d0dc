"""The calls that leak within TensorFlow. known_leaks.json holds what was measured or reported.

`benchmarks/leaking_calls.py` writes the measurements, and runs each cure.
"""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path

from tensormedic.analysis import words

Version = tuple[int, ...]
# The packages that are TensorFlow itself, and not an add-on such as tensorflow-datasets.
PACKAGE = (
    r"(?:tensorflow|tf[-_]nightly)"
    r"(?:[-_](?:gpu|cpu(?:[-_]aws)?|intel|macos|rocm|aarch64|directml))?"
)
_HARMLESS_BYTES = 16 * 1024  # for each call of a cure; less can be its warm-up
TABLE = Path(__file__).with_suffix(".json")


@dataclass(frozen=True)
class PublicReport:
    link: str
    first: str = ""  # the versions that it names, if any
    last: str = ""
    fixed_in: str | None = None
    python_from: str = ""

    def covers(self, version: Version, python: Version = ()) -> bool:
        is_within = bool(self.first) and parse_version(self.first) <= version <= parse_version(
            self.last
        )
        return is_within and (not python or python >= parse_version(self.python_from))


@dataclass(frozen=True)
class LeakingCall:
    """One row of the table. `call` is the name under which the probe counts it."""

    call: str
    trigger: str
    workaround: str
    reports: list[PublicReport]
    names: list[str] = field(default_factory=list)  # a line that calls one of these can set it off
    grows_with: str = ""  # the costs are of a tiny case, and rise with this
    bytes_per_call: dict[str, int] = field(default_factory=dict)  # by version; 0 if it is level
    cured_bytes_per_call: dict[str, int] = field(default_factory=dict)

    def cost(self, version: Version) -> int | None:
        """Returns the bytes that a call kept on this version, or None if it was not measured."""
        return self.bytes_per_call.get(".".join(map(str, version)))

    @property
    def _costs(self) -> list[tuple[Version, int]]:
        return sorted((parse_version(name), cost) for name, cost in self.bytes_per_call.items())

    def leaks_on(self, version: Version, python: Version = ()) -> bool:
        """Returns whether it was measured to, or else reported to, or lies between two that do."""
        if (cost := self.cost(version)) is not None:
            return cost > 0
        is_between = any(
            one[0] < version < other[0] and one[1] and other[1]
            for one, other in pairwise(self._costs)
        )
        return is_between or any(each.covers(version, python) for each in self.reports)

    def has_worse_cure(self, version: Version) -> bool:
        cured = self.cured_bytes_per_call.get(".".join(map(str, version)), 0)
        return cured > max(self.cost(version) or 0, _HARMLESS_BYTES)

    def report_for(self, version: Version) -> PublicReport:
        return next((each for each in self.reports if each.covers(version)), self.reports[-1])

    def fixed_in(self, version: Version) -> str | None:
        """Returns the later release from which on it measured level, or else the reported one."""
        costs = self._costs
        last_leaking = max([version, *(each for each, cost in costs if cost)])
        level = [f"{each[0]}.{each[1]}" for each, _ in costs if each > last_leaking]
        return level[0] if level else self.report_for(version).fixed_in

    def sentence(self, version: Version) -> str:
        cost, fixed_in = self.cost(version), self.fixed_in(version)
        least = " or more" if self.grows_with else ""
        measured = f" keeps {words.size(cost)}{least} a call" if cost else ""
        fixed = f"Fixed in {fixed_in}" if fixed_in else "No fixed release is known"
        link = self.report_for(version).link
        return f"{self.trigger}{measured}: {self.workaround}. {fixed}; {link}"


def parse_version(text: str) -> Version:
    """Returns the major and minor numbers of a version."""
    return tuple(map(int, re.findall(r"\d{1,4}", text)[:2]))


def tensorflow_version(packages: dict[str, str]) -> Version:
    found = [v for name, v in packages.items() if re.fullmatch(PACKAGE, name)]
    return parse_version(found[0]) if found else ()


@cache
def table() -> dict[str, LeakingCall]:
    rows = json.loads(TABLE.read_text(encoding="utf-8"))
    return {
        row["call"]: LeakingCall(**row | {"reports": [PublicReport(**e) for e in row["reports"]]})
        for row in rows
    }


def of(version: Version, python: Version = ()) -> list[LeakingCall]:
    """Returns the calls that leak on a TensorFlow version, on that Python or on any."""
    return [each for each in table().values() if each.leaks_on(version, python)]
