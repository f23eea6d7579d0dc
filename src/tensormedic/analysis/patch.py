"""A change to the user's source, as data."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise


@dataclass(frozen=True)
class Edit:
    """Puts `text` in the place of a span. Lines count from 1, and columns from 0, in characters."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str

    @property
    def span(self) -> tuple[tuple[int, int], tuple[int, int]]:
        return (self.line, self.column), (self.end_line, self.end_column)


@dataclass(frozen=True)
class Patch:
    """One way to cure a finding. It is safe unless `changes` says how the results can differ."""

    summary: str
    safe: bool
    changes: str | None
    edits: tuple[Edit, ...]
    diff: str = ""


# A writer gives None where it is not sure of its edit.
Patches = Iterable[Patch | None]


def applied(edits: Iterable[Edit], texts: dict[str, str]) -> dict[str, str]:
    """Returns the new text of each file that is edited. Insertions at one spot keep their order."""
    changed = {}
    for file, own in _by_file(edits).items():
        text, parts, done = texts[file], [], 0
        starts = [0, 0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        for edit in own:
            parts += [text[done : starts[edit.line] + edit.column], edit.text]
            done = starts[edit.end_line] + edit.end_column
        changed[file] = "".join(parts) + text[done:]
    return changed


def overlap(edits: Iterable[Edit]) -> bool:
    return any(a.span[1] > b.span[0] for own in _by_file(edits).values() for a, b in pairwise(own))


def joined(first: Patch | None, second: Patch | None) -> Patch | None:
    """Returns both as one patch, unless one is missing or they edit the same code."""
    if first is None or second is None:
        return None
    edits = tuple(dict.fromkeys(first.edits + second.edits))
    return None if overlap(edits) else told_as_one([first, second], edits)


def told_as_one(patches: list[Patch], edits: tuple[Edit, ...] = ()) -> Patch:
    summary = "; ".join(dict.fromkeys(each.summary for each in patches))
    changes = "; ".join(dict.fromkeys(each.changes for each in patches if each.changes))
    return Patch(summary, not changes, changes or None, edits)


def _by_file(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    found: dict[str, list[Edit]] = {}
    for edit in sorted(edits, key=lambda each: each.span):
        found.setdefault(edit.file, []).append(edit)
    return found
