"""Lays a panel out. Shapes are in seconds and MiB, so the page zooms by changing one view box."""

import math
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from tensormedic.analysis import words
from tensormedic.analysis.run.curves import Curve, Mark
from tensormedic.report.panels import Panel

_DIVISIONS = 4
_ROUND_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
_TIME_UNITS = (("d", words.DAY), ("h", words.HOUR), ("min", words.MINUTE), ("s", 1))
_SIZE_UNITS = (("GiB", 1024), ("MiB", 1))
# A limit further above the curves than this would flatten them.
_NEAR_LIMIT = 1.8
_MOST_MARKS = {"epoch": 150, "trace": 150, "crash": 20, "restart": 20}


@dataclass(frozen=True)
class Axis:
    top: float
    labels: list[str]


@dataclass(frozen=True)
class Line:
    label: str
    is_reserved: bool
    lows: Markup
    highs: Markup  # empty where it would lie on the lows


def _axis(highest: float, units: tuple[tuple[str, int], ...]) -> Axis:
    name, unit = next((each for each in units if highest >= 3 * each[1]), units[-1])
    rough = max(highest / unit, 0.1) / _DIVISIONS
    power = 10 ** math.floor(math.log10(rough))
    step = next(each * power for each in _ROUND_STEPS if each * power >= rough)
    return Axis(step * _DIVISIONS * unit, [f"{step * i:g} {name}" for i in range(_DIVISIONS + 1)])


class Plot:
    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        last = panel.projection.latest if panel.projection else panel.grid.end
        self.x = _axis(self.seconds(max(last, panel.grid.end)), _TIME_UNITS)
        highest = max([e.highest for e in panel.curves] + [size for _, size in panel.peaks])
        limit = panel.limit[0] if panel.limit else None
        is_near = limit is not None and (panel.projection or limit <= _NEAR_LIMIT * highest)
        self.limit = self.mib(limit) if limit and is_near else None
        self.y = _axis(1.1 * max(self.mib(highest), self.limit or 0), _SIZE_UNITS)
        self.lines = [self._line(each) for each in panel.curves]
        self.marks = [
            mark for kind, most in _MOST_MARKS.items() for mark in _spread(panel.marks, kind, most)
        ]

    def seconds(self, time: float) -> float:
        return round(time - self.panel.grid.start, 2 if self.panel.grid.step < 10 else None)

    @staticmethod
    def mib(size: float) -> float:
        return round(size / words.MIB, 1)

    @property
    def peaks(self) -> list[tuple[float, float, str]]:
        """Each peak's time, its level in MiB, and its label."""
        return [
            (time, self.mib(size), f"peak {words.size(size)}") for time, size in self.panel.peaks
        ]

    def percent(self, time: float) -> float:
        return round(100 * self.seconds(time) / self.x.top, 2)

    def _line(self, curve: Curve) -> Line:
        has_peaks = any(high > 1.02 * low for low, high in curve.cells.values())
        highs = self._points(curve, 1) if has_peaks and len(self.panel.curves) <= 8 else Markup()
        return Line(curve.label, curve.is_reserved, self._points(curve, 0), highs)

    def _points(self, curve: Curve, side: int) -> Markup:
        """Returns a curve's points for SVG. A level stretch needs only its ends."""
        points: list[str] = []
        for level, cells in groupby(curve.cells, lambda cell: self.mib(curve.cells[cell][side])):
            first, *rest = cells
            for cell in (first, *rest[-1:]):
                points.append(f"{self.seconds(self.panel.grid.time(cell)):.10g},{-level:g}")
        return Markup(" ".join(points))


def _spread(marks: list[Mark], kind: str, most: int) -> list[Mark]:
    alike = sorted((each for each in marks if each.kind == kind), key=lambda each: each.time)
    return alike[:: len(alike) // most + 1]
