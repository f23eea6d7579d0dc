"""Follows recordings as they grow, and redraws the view."""

import contextlib
import sys
import time

from rich.console import Console, Group
from rich.live import Live

from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.recording import folders
from tensormedic.recording.model import Recording
from tensormedic.recording.reader import Reader
from tensormedic.report import live, terminal
from tensormedic.runtime.shared.cadence import LONGEST_INTERVAL_S

_FRAME_S, _LOGGED_FRAME_S = 1.0, 30.0
_TIME_SHARE = 0.02
_SILENCE_S = 4 * LONGEST_INTERVAL_S
_WIDEST = 120


class _Job:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._readers: dict[str, Reader] = {}
        self.recordings: list[Recording] = []
        self.refresh()
        self._news = self._last_seen(), time.monotonic()
        self.has_grown = False

    def refresh(self) -> None:
        for folder in folders.find([self._folder]):  # workers may still be joining
            self._readers.setdefault(folder, Reader(folder, lean=True))
        self.recordings = [each.refresh() for each in self._readers.values()]

    def _last_seen(self) -> float:
        return max(each.last_seen for each in self.recordings)

    def is_over(self) -> bool:
        """Returns whether the job has ended, or fallen silent as one that is killed whole does."""
        if self._last_seen() != self._news[0]:
            self._news, self.has_grown = (self._last_seen(), time.monotonic()), True
        has_ended = all(each.ending or each.vanished for each in self.recordings)
        return has_ended or time.monotonic() - self._news[1] > _SILENCE_S


def follow(folder: str, is_kept: bool = True) -> int:
    """Ends with the whole report, when the job ends or on Ctrl-C."""
    job = _Job(folder)
    with contextlib.suppress(KeyboardInterrupt):
        _show_until_over(job, Console(markup=False, emoji=False, highlight=False))
    report = diagnose(job.recordings)
    if job.has_grown and not job.is_over() and not report.figures.died_first:
        report.ending = "the job goes on"
    if not is_kept:
        report.recordings = []
    terminal.show(report, sys.stdout)
    return 0


def _show_until_over(job: _Job, console: Console) -> None:
    """Redraws the view. A pipe or a file gets a frame when the diagnosis changes, or is old."""
    is_live = console.is_terminal and not console.is_dumb_terminal
    logged: object = None
    with Live(console=console, auto_refresh=False, transient=True) as screen:
        while not job.is_over():
            began = time.process_time()
            report = diagnose(job.recordings)
            width = min(console.width, _WIDEST)
            lines = live.frame(report, job.recordings, width, console.encoding)
            causes = [(each.id, each.location) for each in report.findings]
            state = report.verdict, causes, time.monotonic() // _LOGGED_FRAME_S
            if is_live:
                screen.update(Group(*lines), refresh=True)
            elif state != logged:
                logged = state
                console.print(Group(*lines, ""))
            time.sleep(max(_FRAME_S, (time.process_time() - began) / _TIME_SHARE))
            job.refresh()
