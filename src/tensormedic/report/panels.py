"""Decides what each chart shows."""

from dataclasses import dataclass, field, replace

from tensormedic.analysis import words
from tensormedic.analysis.finding import Report
from tensormedic.analysis.leaks import forecast
from tensormedic.analysis.run import curves, workers
from tensormedic.analysis.run.curves import Curve, Grid, Mark
from tensormedic.recording.model import Limit, Recording
from tensormedic.report.peak_parts import PEAK_ID

_CELLS = 1400
_ALL_CELLS = 12000  # shared among many workers, which keeps the page under a megabyte
_MOST_GPU_CURVES = 16


@dataclass(frozen=True)
class Projection:
    """The way from a moment and a level to the limit, at the soonest and the latest."""

    time: float
    bytes: float
    soonest: float
    latest: float
    label: str


@dataclass
class Panel:
    title: str
    grid: Grid
    curves: list[Curve]
    marks: list[Mark] = field(default_factory=list)
    limit: tuple[float, str] | None = None
    answer: tuple[float, float, str] | None = None  # the stretch that was judged to grow
    projection: Projection | None = None
    peaks: list[tuple[float, int]] = field(default_factory=list)  # the time and bytes of each


def of_report(report: Report, recordings: list[Recording]) -> list[Panel]:
    grid = curves.grid(recordings, min(_CELLS, _ALL_CELLS // len(recordings) + 1))
    names = workers.names(recordings)
    worst = names.index(str(report.facts.get("worker", names[0])))
    main = recordings[worst]
    prefix = f"{names[worst]}: " if len(recordings) > 1 else ""
    fine = replace(grid, cells=_CELLS)
    marks = list(curves.marks(main, bool(report.facts.get("killed_for_memory"))))
    host = Panel(f"{prefix}RAM", fine, curves.ram(main, fine), marks)
    device = Panel(f"{prefix}GPU memory", fine, curves.gpu(main, fine)[:_MOST_GPU_CURVES], marks)
    window = report.facts.get("growth_window")
    until = window[1] if isinstance(window, list) else main.last_seen
    level = curves.ceiling(main, host.curves[0], fine, until) if host.curves else None
    if main.limit is not None and level is not None:
        shared = f", of which it can have {words.size(level)}" * (level < 0.95 * main.limit.bytes)
        host.limit = level, forecast.limit_name(main.limit) + shared
    pools = [pool.limit_bytes for probe in main.probes for pool in probe.pools]
    if any(pools):
        device.limit = max(pools), forecast.limit_name(Limit(max(pools), "gpu"))
    for peak in (each.facts for each in report.findings if each.id == PEAK_ID):
        panel, time, size = (
            device if peak["memory"] == "gpu" else host,
            peak["time"],
            peak["peak_bytes"],
        )
        if isinstance(time, float) and isinstance(size, int) and len(recordings) == 1:
            panel.peaks.append((time, size))
    growing = device if report.facts.get("growth_memory") == "gpu" else host
    ahead = _draw_answer(growing, report) if growing.curves else []
    found = [host, device] if growing is host else [device, host]
    every = [_by_worker(names, recordings, grid, worst)] if len(recordings) > 1 else []
    return [each for each in every + found + ahead if each.curves]


def _by_worker(names: list[str], recordings: list[Recording], grid: Grid, worst: int) -> Panel:
    panel = Panel("RAM by worker", grid, [])
    for index in sorted(range(len(names)), key=lambda each: each != worst):
        name, recording = names[index], recordings[index]
        panel.curves += [replace(each, label=name) for each in curves.ram(recording, grid)[:1]]
        crashes = [each for each in curves.marks(recording, False) if each.kind == "crash"]
        panel.marks += [replace(each, label=f"{name}: {each.label}") for each in crashes[-1:]]
    return panel


def _draw_answer(panel: Panel, report: Report) -> list[Panel]:
    """Returns a second panel for the way to the limit, which would dwarf the run in the first."""
    window, left = report.facts.get("growth_window"), report.facts.get("seconds_left")
    rate = report.facts.get("growth_bytes_per_minute")
    if not isinstance(window, list) or not isinstance(rate, int):
        return []
    causes = [each for each in report.findings if each.severity == "problem" and each.location]
    told = f"grows {words.rate(rate / words.MINUTE)}"
    told += "".join(f": {each.id} at {each.location}" for each in causes[:1])
    panel.answer = window[0], window[1], told
    has_run_out = report.facts["killed_for_memory"] or report.facts["stops"]
    has_run_out = has_run_out or any(each.explains_crash for each in report.findings)
    cell = panel.grid.cell(window[1])
    rising = [each for each in panel.curves if not each.is_reserved and cell in each.cells]
    if not isinstance(left, list) or panel.limit is None or has_run_out or not rising:
        return []
    curve = max(rising, key=lambda each: each.cells[cell])
    away = f"{words.duration_range(*left)} away"
    end = window[1]
    projection = Projection(end, curve.cells[cell][0], end + left[0], end + left[1], away)
    return [Panel("If it goes on", panel.grid, [curve], [], panel.limit, None, projection)]


def side_by_side(before: list[Recording], after: list[Recording]) -> list[Panel]:
    """Returns panels with both runs from their own start, on one scale."""
    grids = [curves.grid(each, _CELLS) for each in (before, after)]
    seconds = max(each.end - each.start for each in grids)
    host, device = (Panel(name, Grid(0, seconds, _CELLS), []) for name in ("RAM", "GPU in use"))
    for label, recordings, own in zip(("before", "after"), (before, after), grids, strict=True):
        grid = replace(own, end=own.start + seconds)
        wholes = [whole for each in recordings for whole in curves.ram(each, grid)[:1]]
        used = [c for each in recordings for c in curves.gpu(each, grid) if not c.is_reserved]
        host.curves += [curves.total(label, wholes)] if wholes else []
        device.curves += [curves.total(label, used)] if used else []
    return [each for each in (host, device) if each.curves]
