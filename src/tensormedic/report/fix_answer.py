"""What `tensormedic fix` prints: the patch, and what came of trying it."""

import json
import os
from dataclasses import dataclass, field
from typing import TextIO

from tensormedic.analysis import words
from tensormedic.analysis.finding import Report
from tensormedic.analysis.patch import Patch
from tensormedic.analysis.patches import diffs
from tensormedic.host.source_file import SourceFile
from tensormedic.report import terminal
from tensormedic.report.as_json import SCHEMA


@dataclass(frozen=True)
class Change:
    """A patch as it bears on the user's files. Their names in the diff start from `folder`."""

    patch: Patch
    files: dict[SourceFile, str]
    cells: dict[str, str]
    folder: str

    @property
    def diff(self) -> str:
        return "".join(
            diffs.unified(diffs.name(file.path, self.folder), file.saved, file.as_saved(text))
            for file, text in self.files.items()
        )

    @property
    def diff_bytes(self) -> bytes:
        """Has each file's lines in that file's encoding, or `git apply` would not find them."""
        parts = []
        for file, text in self.files.items():
            name = os.fsencode(diffs.name(file.path, self.folder))
            sides = name, file.encoded(file.saved), file.encoded(file.as_saved(text))
            parts.append(diffs.unified(*(each.decode("latin-1") for each in sides)))
        return "".join(parts).encode("latin-1")


@dataclass
class Answer:
    before: Report
    message: str = ""
    change: Change | None = None
    attempts: list[tuple[Change, str, str, Report]] = field(default_factory=list)
    is_proven: bool = False
    is_applied: bool = False


def dumps(answer: Answer) -> str:
    change = answer.change
    fields = {
        "schema": SCHEMA,
        "message": answer.message,
        "proven": answer.is_proven,
        "applied": answer.is_applied,
        **_described(change),
        "directory": change and change.folder,
        "cells": change.cells if change else {},
        "before": _figures(answer.before),
        "after": _figures(answer.attempts[-1][-1]) if answer.is_proven else None,
        "attempts": [
            {"outcome": outcome, "message": told, **_described(tried), "after": _figures(after)}
            for tried, outcome, told, after in answer.attempts
        ],
    }
    return json.dumps(fields, indent=2)


def _described(change: Change | None) -> dict[str, object]:
    told = {each: change and getattr(change.patch, each) for each in ("summary", "safe", "changes")}
    return {**told, "diff": change.diff if change else ""}


def _figures(report: Report) -> dict[str, object]:
    pace, drift = report.figures.pace, report.figures.drift_bytes_per_s * words.MINUTE
    return {
        "verdict": report.verdict,
        "growth_bytes_per_minute": pace.bytes_per_minute if pace else round(drift),
        "peak_bytes": report.figures.peak_bytes,
    }


def show(change: Change, stream: TextIO) -> None:
    """Prints the diff exactly, unless it goes to a terminal, on which its text must not act."""
    if stream.isatty():
        terminal.show_diff(change.diff, stream)
    else:
        stream.buffer.write(change.diff_bytes)
        stream.buffer.flush()
    for name, text in change.cells.items():
        terminal.show_code(f"# {name}\n{text}", stream)
