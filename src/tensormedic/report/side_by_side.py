"""A comparison of two runs as people read it."""

from collections.abc import Callable
from typing import TextIO

from rich.table import Table
from rich.text import Text

from tensormedic.analysis import words
from tensormedic.analysis.finding import Report
from tensormedic.analysis.run.comparison import Comparison
from tensormedic.report import terminal
from tensormedic.report.text import printable


def _fact(name: str, spell: Callable[[float], str]) -> Callable[[Report], str]:
    def cell(report: Report) -> str:
        value = report.facts.get(name)
        is_on_gpu = name.startswith("growth") and report.facts.get("growth_memory") == "gpu"
        unit = " (GPU)" * is_on_gpu
        return spell(value) + unit if value and isinstance(value, int | float) else "-"

    return cell


def _gpu_peak(report: Report) -> str:
    uses = report.facts.get("gpus")
    peak = sum(each["peak_bytes"] or 0 for each in uses) if isinstance(uses, list) else 0
    return words.size(peak) if peak else "-"


def _findings(report: Report) -> str:
    named = [
        f"{each.id} at {each.location}" if each.location else each.id
        for each in report.findings
        if each.severity != "normal"
    ]
    return ", ".join(named) or "none"


_ROWS: dict[str, Callable[[Report], str]] = {
    "verdict": lambda report: report.verdict,
    "growth a minute": _fact("growth_bytes_per_minute", words.size),
    "growth a step": _fact("growth_bytes_per_step", words.size),
    "peak RAM": _fact("peak_bytes", words.size),
    "peak on the GPU": _gpu_peak,
    "traces": _fact("traces", "{:,.0f}".format),
    "steps": _fact("steps", "{:,.0f}".format),
    "observed": _fact("observed_seconds", words.duration),
    "findings": _findings,
}


def rows(comparison: Comparison) -> list[tuple[str, str, str]]:
    before, after = comparison.before, comparison.after
    every = [(name, cell(before), cell(after)) for name, cell in _ROWS.items()]
    return [row for row in every if row[1:] != ("-", "-")]


def show(comparison: Comparison, stream: TextIO) -> None:
    table = Table(box=None, pad_edge=False)
    for header in ("", "before", "after"):
        table.add_column(header, overflow="fold")
    for row in rows(comparison):
        table.add_row(*(Text(printable(each)) for each in row))
    terminal.show_table(comparison.verdict, comparison.summary, table, stream)
