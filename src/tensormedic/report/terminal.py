"""The report as people read it."""

import os
import shlex
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from typing import TextIO

from rich.console import Console, RenderableType
from rich.text import Text

from tensormedic.analysis.finding import Finding, Location, Report
from tensormedic.analysis.patch import Patch
from tensormedic.report.patch_words import advice_beside_patch, patch_label, patch_sentence
from tensormedic.report.peak_parts import PEAK_ID, rows
from tensormedic.report.text import CODE_INDENT, printable

_WIDTH = 100
_MOST_FOLDERS = 8
_NO_PEAK = "the run ended at once, or an older tensormedic recorded it"
_STYLES = {
    **dict.fromkeys(
        ["leak", "out-of-memory", "problem", "worse", "crashed", "did not help"], "bold red"
    ),
    **dict.fromkeys(["inconclusive", "warning", "better", "same", "partly"], "bold yellow"),
    **dict.fromkeys(["healthy", "fixed", "proven", "harmless", "nothing found"], "bold green"),
    "normal": "green",
}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def show(report: Report, stream: TextIO, after_output: bool = False) -> None:
    console, width = _console(stream)
    lines = [Text()] if after_output else []
    lines += paragraph(report.verdict.replace("nothing-", "nothing "), report.summary, width)
    if report.ending:
        lines += paragraph("ending", report.ending, width)
    for label, text in report.details.items():
        lines += paragraph(label, text, width)
    for finding in report.findings:
        lines += [Text(), *_finding(_briefly(finding), width)]
    if report.not_measured or report.recordings:
        lines.append(Text())
    for gap in report.not_measured:
        lines += paragraph("not measured", gap, width)
    lines += [Text(f"recording: {printable(each)}") for each in report.recordings[:_MOST_FOLDERS]]
    patches = [each for finding in report.findings for each in finding.patches[:1]]
    if patches and len(report.recordings) == 1:
        flags = " --unsafe" * (not all(each.safe for each in patches))
        command = f"tensormedic fix {shlex.quote(report.recordings[0])} --prove{flags}"
        lines.append(Text(f"to test the patch: {printable(command)}"))
    if len(report.recordings) > _MOST_FOLDERS:
        lines.append(Text(f"  and {len(report.recordings) - _MOST_FOLDERS} more"))
    _print(console, lines)


def show_peaks(report: Report, stream: TextIO) -> None:
    """Shows each peak with the table of its parts, and nothing else."""
    peaks = [each for each in report.findings if each.id == PEAK_ID]
    show_answer({} if peaks else {"no peak": _NO_PEAK}, peaks, stream)


def show_answer(told: dict[str, str], peaks: list[Finding], stream: TextIO) -> None:
    console, width = _console(stream)
    lines = [line for label, text in told.items() for line in paragraph(label, text, width)]
    for peak in peaks:
        table = (f"\n{CODE_INDENT}{e.size:>8} {e.share:>4.0%}  {e.name}" for e in rows(peak))
        whole = replace(peak, evidence=["it was made of:" + "".join(table)])
        lines += [Text()] * bool(lines) + list(_finding(whole, width))
    _print(console, lines)


def _briefly(finding: Finding) -> Finding:
    """Keeps a peak that had ample room to its title, which has the line, and its largest parts."""
    is_brief = finding.id == PEAK_ID and finding.severity == "normal"
    return replace(finding, location=None, holder=None, fix=None) if is_brief else finding


def show_early_warning(report: Report, stream: TextIO) -> None:
    console, width = _console(stream)
    lines = [Text(), *paragraph("tensormedic early warning", report.summary, width, "bold red")]
    for finding in report.findings:
        if finding.severity == "problem":
            lines += _finding(finding, width)
    latest = f"tensormedic report {printable(report.recordings[0])}"
    _print(console, [*lines, Text(f"training goes on; for the latest: {latest}"), Text()])


def show_patch_head(patch: Patch, stream: TextIO) -> None:
    show_answer({patch_label(patch): patch_sentence(patch)}, [], stream)


def show_diff(diff: str, stream: TextIO) -> None:
    if diff:
        _print(_console(stream)[0], _diff_lines(diff))


def show_code(code: str, stream: TextIO) -> None:
    _print(_console(stream)[0], [Text(printable(each)) for each in code.rstrip().split("\n")])


def show_page_path(path: str, stream: TextIO) -> None:
    _print(_console(stream)[0], [Text(f"with charts: {printable(path)}")])


def show_table(verdict: str, summary: str, table: RenderableType, stream: TextIO) -> None:
    console, width = _console(stream)
    drawn = console.render_lines(table, console.options.update(width=width), pad=False)
    cells = [Text("".join(part.text for part in row).rstrip()) for row in drawn]
    _print(console, [*paragraph(verdict, summary, width), Text(), *cells])


def _console(stream: TextIO) -> tuple[Console, int]:
    console = Console(file=stream, soft_wrap=True, markup=False, emoji=False, highlight=False)
    return console, min(_WIDTH, console.width) if console.is_terminal else _WIDTH


def encodable(lines: list[Text], encoding: str) -> list[Text]:
    for line in lines:
        line.plain = line.plain.encode(encoding, "backslashreplace").decode(encoding)
    return lines


def _print(console: Console, lines: list[Text]) -> None:
    try:
        console.print(Text("\n").join(encodable(lines, console.encoding)))
    # A closed pipe, on Windows and as rich answers it. The program's status is not ours to change.
    except (OSError, SystemExit):
        return


def _wrap(text: str, width: int, first: str, rest: str) -> list[Text]:
    lines = textwrap.wrap(
        printable(text), max(40, width), initial_indent=first, subsequent_indent=rest,
        break_long_words=False, break_on_hyphens=False,
    )  # fmt: skip
    return [Text(line) for line in lines]


def paragraph(label: str, text: str, width: int, style: str | None = None) -> list[Text]:
    lines = _wrap(text, width, f"{label}: ", "  ")
    lines[0].stylize(style or _STYLES.get(label.partition("[")[0], "dim"), 0, len(label))
    return lines


def _finding(finding: Finding, width: int) -> Iterator[Text]:
    yield from paragraph(f"{finding.severity}[{finding.id}]", finding.title, width)
    if finding.location is not None:
        yield from _location(finding.location)
    if finding.holder and finding.holder not in finding.title:
        yield Text(f"  held by {printable(finding.holder)}")
    for sentence, *table in (each.split("\n" + CODE_INDENT) for each in finding.evidence):
        yield from _wrap(sentence, width, "  - ", "    ")
        yield from (Text("      " + printable(row)) for row in table)
    advice = advice_beside_patch(finding)
    for index, line in enumerate(advice.split("\n") if advice else ()):
        if line.startswith(CODE_INDENT):  # never wrapped, so that it can be pasted
            yield Text("  " + printable(line), style="cyan")
        else:
            yield from _wrap(line, width, "  " if index else "  fix: ", "  ")
    for patch in finding.patches[:1]:
        yield from _wrap(patch_sentence(patch), width, f"  {patch_label(patch)}: ", "  ")
        yield from (Text("      ") + each for each in _diff_lines(patch.diff))


def _diff_lines(diff: str) -> list[Text]:
    lines = (each.removesuffix("\r") for each in diff.removesuffix("\n").split("\n"))
    return [Text(printable(e).rstrip(), style=_DIFF_STYLES.get(e[:1], "")) for e in lines]


def _location(location: Location) -> Iterator[Text]:
    here = os.path.join(os.getcwd(), "")
    function = "" if location.function == "<module>" else f", in {location.function}"
    doubt = " (inferred, not seen)" if location.certainty == "inferred" else ""
    place = f"{location.file.removeprefix(here)}:{location.line}"
    yield Text(printable(f"  --> {place}{function}{doubt}"))
    if location.source:
        yield Text(f"  {location.line:>3} | {printable(location.source[:200])}", style="bold")
