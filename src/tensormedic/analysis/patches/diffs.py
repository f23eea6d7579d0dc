"""Writes changed files as a unified diff."""

import difflib
import ntpath
import posixpath
import re
from dataclasses import replace

from tensormedic.analysis.finding import Finding
from tensormedic.analysis.patch import applied
from tensormedic.recording.model import Recording
from tensormedic.runtime.shared.terms import CELL_PREFIX

_CONTEXT_LINES = 2
_NO_NEWLINE = "\n\\ No newline at end of file\n"


def unified(name: str, old: str, new: str) -> str:
    """Only a line feed ends a line, as for git, so a carriage return stays in the diff."""
    # Without a tab after it, `patch` would end the name at its first space.
    a, b = (f"{side}/{name}" + "\t" * (" " in name) for side in "ab")
    lines = difflib.unified_diff(_lines(old), _lines(new), a, b, n=_CONTEXT_LINES)
    return "".join(each if each.endswith("\n") else each + _NO_NEWLINE for each in lines)


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [each + "\n" for each in whole] + [rest] * bool(rest)


def with_lines(diff: str, old: list[str], new: list[str]) -> str:
    """Returns the diff of one file with other text on each line of its two sides."""
    lines, before, after = _lines(diff), 0, 0
    for index, line in enumerate(lines[2:], 2):
        if line.startswith("@@"):
            before, after = (int(each) - 1 for each in re.findall(r" [-+](\d+)", line))
        elif not line.startswith("\\"):
            lines[index] = f"{line[0]}{new[after] if line[0] == '+' else old[before]}\n"
            before, after = before + (line[0] != "+"), after + (line[0] != "-")
    return "".join(lines)


def folder(recording: Recording, files: list[str], here: str = "") -> str:
    """Returns where a diff applies: `here` or the job's folder if it holds the files."""
    paths = ntpath if recording.platform == "win32" else posixpath
    real = [each for each in files if not each.startswith(CELL_PREFIX)]
    scripts = [each for each in recording.sources if not each.startswith(CELL_PREFIX)][:1]
    for choice in filter(None, [here, recording.directory, *map(paths.dirname, scripts + real)]):
        if all(each.startswith(paths.join(choice, "")) for each in real):
            return choice
    return ""


def name(file: str, within: str) -> str:
    return file.removeprefix(within).replace("\\", "/").lstrip("/")


def with_diffs(finding: Finding, recording: Recording) -> Finding:
    patches = []
    for patch in finding.patches:
        new = applied(patch.edits, recording.sources)
        within = folder(recording, list(new))
        parts = (unified(name(e, within), recording.sources[e], new[e]) for e in new)
        patches.append(replace(patch, diff="".join(parts)))
    return replace(finding, patches=patches)
