"""The supervisor's loop, from the program's start to its end."""

import contextlib
import math
import os
import threading
import time
from collections.abc import Callable
from typing import Protocol

import psutil

from tensormedic.host import system
from tensormedic.recording.model import Recording
from tensormedic.recording.reader import Reader, read
from tensormedic.runtime.store import sources
from tensormedic.runtime.store.writer import RunWriter
from tensormedic.supervisor import watchdog
from tensormedic.supervisor.gpu_sampler import GpuSampler
from tensormedic.supervisor.sampler import Sampler
from tensormedic.supervisor.shm_meter import ShmMeter
from tensormedic.supervisor.watchdog import Cap

# Under a cap the job may have only seconds, and the warning should come before its end.
_REVIEW_TIME_SHARE, _CAPPED_REVIEW_TIME_SHARE = 0.002, 0.02
_FIRST_REVIEW_S = 0.1


class Watched(Protocol):
    pid: int

    def wait(self, timeout_s: float) -> int | None: ...

    def drain_stderr(self) -> None: ...


class Enforcer(Protocol):
    """Holds a job to a cap, as the watchdog does."""

    cap: Cap
    used_bytes: int

    def check(self, members: list[psutil.Process], latest: Callable[[], Recording]) -> None: ...

    def finish(self, members: list[psutil.Process]) -> None: ...


class Watch:
    """Records a job, which may take several attempts.

    `review` gets the recording now and then as it grows. It runs on a thread of its own, so that
    a diagnosis that fails or is slow holds up neither the samples nor the cap.
    """

    def __init__(
        self, writer: RunWriter, review: Callable[[Recording], None], shm: ShmMeter
    ) -> None:
        self._writer, self._review, self._shm = writer, review, shm
        self._sources, self._reader = sources.Copier(writer), Reader(writer.folder, lean=True)
        self._gpu_sampler = GpuSampler(writer)
        self._review_share = _REVIEW_TIME_SHARE
        self._is_closed = threading.Event()
        self._reviewer = threading.Thread(target=self._review_until_closed, daemon=True)
        self._reviewer.start()

    def follow(self, program: Watched, dog: Enforcer | None) -> None:
        """Samples until the program ends."""
        sampler, next_sample = Sampler(program.pid, self._writer, self._shm), 0.0
        self._review_share = _CAPPED_REVIEW_TIME_SHARE if dog else _REVIEW_TIME_SHARE
        longest_s, next_check = watchdog.INTERVAL_S if dog else math.inf, 0.0
        while program.wait(wait_s := min(longest_s, sampler.glance_interval_s)) is None:
            now = time.monotonic()
            if dog is not None and now >= next_check:
                dog.check(sampler.members(), lambda: read(self._writer.folder))
                sampler.note_cap(dog.cap.bytes, dog.used_bytes)
                next_check = now + watchdog.INTERVAL_S - wait_s / 2
            if now >= next_sample:
                sampler.sample()
                next_sample = now + sampler.interval_s - wait_s / 2
            else:
                sampler.glance()
        sampler.finish()
        if dog is not None:
            dog.finish(sampler.members())
        program.drain_stderr()

    def _read_with_sources(self) -> Recording:
        recording = self._reader.refresh()
        files = [file for each in recording.processes if each.probe for file in each.probe.files]
        # A job may be killed on its first line, before its probe has listed any file.
        files += [os.path.abspath(each) for each in recording.command if each.endswith(".py")][:1]
        spots = {point.spot for each in recording.processes for point in each.trail}
        files += sorted({place.file for each in spots if each for place in each.stack})
        wanted = [file for file in files if file not in recording.sources]
        return self._reader.refresh() if self._sources.copy(wanted) else recording

    def _review_until_closed(self) -> None:
        started, wait_s = time.monotonic(), _FIRST_REVIEW_S
        while not self._is_closed.wait(wait_s):
            cpu_s = time.thread_time()
            with contextlib.suppress(Exception):  # the final diagnosis meets it again, and says so
                self._review(self._read_with_sources())
            wanted_s = (time.thread_time() - cpu_s) / self._review_share
            wait_s = min(max(1.0, wanted_s), 5 + (time.monotonic() - started) / 20)

    def close(self) -> None:
        self._gpu_sampler.stop()
        self._is_closed.set()
        self._reviewer.join()
        self._read_with_sources()  # for the files that were imported last

    def end(self, returncode: int) -> Recording:
        status, signal = system.exit_status(returncode)
        self._writer.add("exit", status=status, signal=signal)
        self.close()
        return read(self._writer.folder)
