"""Leaks of TensorFlow's own, by version. known_leaks.json holds what was reported or measured."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

Version = tuple[int, ...]
# The packages that are TensorFlow itself, and not an add-on such as tensorflow-datasets.
PACKAGE = (
    r"(?:tensorflow|tf[-_]nightly)"
    r"(?:[-_](?:gpu|cpu(?:[-_]aws)?|intel|macos|rocm|aarch64|directml))?"
)


@dataclass(frozen=True)
class KnownLeak:
    first: list[int]
    last: list[int]
    python_from: list[int]
    trigger: str
    calls: list[str]  # a line that makes one of these can set it off
    fixed_in: str | None
    workaround: str
    link: str

    def sentence(self) -> str:
        fixed = f"Fixed in {self.fixed_in}" if self.fixed_in else "No fixed release is known"
        return f"{self.trigger}: {self.workaround}. {fixed}; {self.link}"


def parse_version(text: str) -> Version:
    """Returns the major and minor numbers of a version."""
    return tuple(map(int, re.findall(r"\d{1,4}", text)[:2]))


def tensorflow_version(packages: dict[str, str]) -> Version:
    found = [v for name, v in packages.items() if re.fullmatch(PACKAGE, name)]
    return parse_version(found[0]) if found else ()


def of(version: Version, python: Version = ()) -> list[KnownLeak]:
    """Returns the known leaks of a TensorFlow version, on that Python or on any."""
    rows = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
    return [
        leak
        for leak in (KnownLeak(**row) for row in rows)
        if tuple(leak.first) <= version <= tuple(leak.last)
        and (not python or python >= tuple(leak.python_from))
    ]
