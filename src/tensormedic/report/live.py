"""One frame of the live view."""

from rich.text import Text

from tensormedic.analysis import words
from tensormedic.analysis.finding import Report
from tensormedic.analysis.run import curves, workers
from tensormedic.analysis.run.curves import Curve, Grid
from tensormedic.recording.model import Recording
from tensormedic.report import terminal
from tensormedic.report.text import printable

_BARS, _ASCII_BARS = "▁▂▃▄▅▆▇█", "_.:-=+*#"
_LABEL_WIDTH, _FIGURES_WIDTH = 18, 32
_MOST_ROWS = 12
# Less change than this is drawn level, so that noise does not look like a leak.
_SMALLEST_SPAN = 0.02


def frame(report: Report, recordings: list[Recording], width: int, encoding: str) -> list[Text]:
    grid = curves.grid(recordings, max(10, width - _LABEL_WIDTH - _FIGURES_WIDTH))
    bars = _BARS if _BARS.encode(encoding, "ignore").decode(encoding) == _BARS else _ASCII_BARS
    verdict = "watching" if report.verdict == "inconclusive" else report.verdict
    summary = "too early to judge" if report.verdict == "inconclusive" else report.summary
    lines = [*terminal.paragraph(verdict, summary, width), Text()]
    lines += [_row(each, grid, bars) for each in _curves(report, recordings, grid)[:_MOST_ROWS]]
    lines += [Text(_standing(report, recordings, grid), style="dim"), Text()]
    for finding in report.findings:
        where = f" ({finding.location})" if finding.location else ""
        label = f"{finding.severity}[{finding.id}]"
        lines += terminal.paragraph(label, finding.title + where, width)
    for gap in report.not_measured:
        lines += terminal.paragraph("not measured", gap, width)
    return terminal.encodable(lines, encoding)


def _curves(report: Report, recordings: list[Recording], grid: Grid) -> list[Curve]:
    if len(recordings) == 1:
        return curves.ram(recordings[0], grid) + curves.gpu(recordings[0], grid)
    found = [
        Curve(name, whole.cells)
        for name, each in zip(workers.names(recordings), recordings, strict=True)
        for whole in curves.ram(each, grid)[:1]
    ]
    return sorted(found, key=lambda each: each.label != report.facts["worker"])


def _row(curve: Curve, grid: Grid, bars: str) -> Text:
    levels = {cell: low for cell, (low, _) in curve.cells.items()}
    ordered = list(levels.values()) or [0.0]
    # The climb of start-up would take the whole height.
    low, high = min(ordered[len(ordered) // 4 :]), max(ordered)
    span = max(high - low, _SMALLEST_SPAN * high, 1.0)
    heights = {cell: max(0.0, level - low) / span for cell, level in levels.items()}
    drawn = {cell: bars[round(height * (len(bars) - 1))] for cell, height in heights.items()}
    spark = "".join(drawn.get(cell, " ") for cell in range(grid.cells))
    label = printable(curve.label)[: _LABEL_WIDTH - 1].ljust(_LABEL_WIDTH)
    figures = f" {words.size(ordered[-1])}, at most {words.size(curve.highest)}"
    return Text.assemble(label, (spark, "cyan"), figures)


def _standing(report: Report, recordings: list[Recording], grid: Grid) -> str:
    told = [f"{words.duration(grid.end - grid.start)} recorded"]
    steps = report.facts.get("steps")
    told += [words.counted(steps, "step")] if isinstance(steps, int) else []
    rooms = [(e.headroom.values[-1], e.limit.bytes) for e in recordings if e.headroom and e.limit]
    if rooms:
        told.append("{} of RAM left, of {}".format(*map(words.size, min(rooms))))
    return ", ".join(told)
