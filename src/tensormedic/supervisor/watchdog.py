"""Holds a job to `--max-ram`: warns, asks it to stop, and kills it only if it does not."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

import psutil

from tensormedic._errors import UserError
from tensormedic.analysis import timeline, words
from tensormedic.host import processes
from tensormedic.recording.model import Recording
from tensormedic.runtime.shared import stopping
from tensormedic.runtime.store.writer import RunWriter
from tensormedic.supervisor.tree_meter import TreeMeter

INTERVAL_S = 0.05
# Shares of the cap.
_DOUBT, _WARN, _NEAR = 0.5, 0.8, 0.9
# A job that gains this much more once it is over the cap and has been asked loses its grace.
_OVERRUN = 0.08
# A job that grows fast is asked early, by what it would gain in this time.
_LEAD_S, _LARGEST_LEAD = 0.5, 0.05
# A program that stops by itself is interrupted only when its time or its room is half gone.
_PATIENCE = 0.5
_RESOURCE_TRACKER = "from multiprocessing.resource_tracker import main"


@dataclass(frozen=True)
class Cap:
    bytes: int
    grace_s: float


class Watchdog:
    def __init__(
        self,
        cap: Cap,
        writer: RunWriter,
        say: Callable[[str], None],
        meter: TreeMeter,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.cap = cap
        self.used_bytes = 0
        self.has_stopped = False
        self.progress = ""  # what the program saved as it stopped, in its own words
        self._writer, self._say = writer, say
        self._mailbox = stopping.Mailbox(writer.folder)
        self._mailbox.withdraw(*stopping.FILES)
        self._meter, self._clock = meter, clock
        self._recent: list[tuple[float, int]] = []
        self._peak_bytes = 0
        self._asked_at = 0.0
        self._asked_bytes = cap.bytes
        self._passed: set[object] = set()

    def _is_first(self, event: object) -> bool:
        is_first = event not in self._passed
        self._passed.add(event)
        return is_first

    def check(self, members: list[psutil.Process], latest: Callable[[], Recording]) -> None:
        now, cap = self._clock(), self.cap.bytes
        used = self.used_bytes = self._meter.bytes(members, _DOUBT * cap, (1 - _LARGEST_LEAD) * cap)
        self._peak_bytes = max(self._peak_bytes, used)
        self._recent = [each for each in self._recent if now - each[0] <= _LEAD_S] + [(now, used)]
        lead = min(max(0, used - self._recent[0][1]), _LARGEST_LEAD * cap)
        if used >= _WARN * cap and self._is_first(_WARN):
            size, allowed = words.size(used), words.size(cap)
            self._say(f"the job uses {size} of the {allowed} that --max-ram allows")
        if used >= _NEAR * cap and self._is_first(_NEAR):
            self._mailbox.post(stopping.NEAR, str(now))
        elif used < _WARN * cap and _NEAR in self._passed:  # it was only a spike
            self._passed.remove(_NEAR)
            self._mailbox.withdraw(stopping.NEAR)
        if used + lead >= cap and not self._asked_at:
            self._asked_at, self._asked_bytes = now, max(cap, used)
            self._note_stop()
            self._mailbox.post(stopping.STOP)
            self._say(f"the job has reached {words.size(used)}; asking it to stop")
        elif not self.has_stopped and self._mailbox.read(stopping.STOPPED) is not None:
            self._note_stop()
        if self._asked_at:
            self._press(members, latest, now)

    def _press(
        self, members: list[psutil.Process], latest: Callable[[], Recording], now: float
    ) -> None:
        overrun = (self.used_bytes - self._asked_bytes) / (_OVERRUN * self.cap.bytes)
        spent = max((now - self._asked_at) / max(self.cap.grace_s, INTERVAL_S), overrun)
        is_guarded = self._mailbox.read(stopping.GUARDED) is not None
        if spent >= 1 and self._is_first("kill"):
            self._writer.add("stop-kill", bytes=self.used_bytes, is_over_ceiling=overrun >= 1)
            kill(members)
        elif (spent >= _PATIENCE or not is_guarded) and self._is_first(stopping.INTERRUPT):
            self._interrupt(members, latest)

    def _note_stop(self) -> None:
        if not self.has_stopped:
            self.has_stopped = True
            if self._asked_at or self._mailbox.read(stopping.FOR_PEER) is None:
                self._writer.add("stop", bytes=self._peak_bytes, cap=self.cap.bytes)

    def _interrupt(self, members: list[psutil.Process], latest: Callable[[], Recording]) -> None:
        """Interrupts the outermost Python and the trainers. Workers must live while they save."""
        living, probed = {each.pid for each in members}, {}
        with contextlib.suppress(UserError):  # with no recording to read, all get the signal
            running = (p for p in latest().processes if p.gone is None and p.pid in living)
            probed = {p.pid: p for p in running if p.probe}
        pids = [
            pid for pid, p in probed.items() if p.parent not in probed or timeline.stepping(p.probe)
        ]
        if not pids or not self._mailbox.post(stopping.INTERRUPT, " ".join(map(str, pids))):
            for member in members:
                with contextlib.suppress(psutil.Error):
                    member.terminate()

    def finish(self, members: list[psutil.Process]) -> None:
        """Cleans up after the program. After a stop it kills orphans, which keep their memory."""
        saved = self._mailbox.read(stopping.STOPPED)
        if saved is not None:
            self._note_stop()
            self.progress = saved
        if self.has_stopped:
            kill(members)
        self._mailbox.withdraw(*stopping.FILES)


def kill(members: list[psutil.Process]) -> None:
    """Kills the processes and their children. psutil refuses a pid that has been reused."""
    for member in [*members, *processes.family(members)]:
        if not _frees_shared_memory(member):
            with contextlib.suppress(OSError, psutil.Error):
                member.kill()


def _frees_shared_memory(process: psutil.Process) -> bool:
    """Finds Python's resource tracker, which unlinks the job's segments once the job has gone."""
    try:
        return any(word.startswith(_RESOURCE_TRACKER) for word in process.cmdline())
    except (OSError, psutil.Error):
        return False
