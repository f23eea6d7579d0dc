"""The supervisor's loop, from the program's start to its end."""

import time
from collections.abc import Callable
from typing import Protocol

from tensormedic.host import system
from tensormedic.recording.model import Recording
from tensormedic.recording.reader import Reader
from tensormedic.runtime.store import sources
from tensormedic.runtime.store.writer import RunWriter
from tensormedic.supervisor import watchdog
from tensormedic.supervisor.gpu_sampler import GpuSampler
from tensormedic.supervisor.sampler import Sampler
from tensormedic.supervisor.watchdog import Watchdog

_REVIEW_TIME_SHARE = 0.002


class Watched(Protocol):
    pid: int

    def wait(self, timeout_s: float) -> int | None: ...

    def drain_stderr(self) -> None: ...


class Watch:
    """One recording, which may hold several attempts. `review` gets it now and then as it grows."""

    def __init__(self, writer: RunWriter, review: Callable[[Recording], None]) -> None:
        self._writer, self._review = writer, review
        self._sources, self._reader = sources.Copier(writer), Reader(writer.folder, lean=True)
        self._gpu_sampler = GpuSampler(writer)
        self._next_review = 0.0

    def latest(self) -> Recording:
        recording = self._reader.refresh()
        files = [file for each in recording.processes if each.probe for file in each.probe.files]
        wanted = [file for file in files if file not in recording.sources]
        return self._reader.refresh() if self._sources.copy(wanted) else recording

    def follow(self, program: Watched, dog: Watchdog | None) -> None:
        """Samples until the program ends."""
        sampler, next_sample = Sampler(program.pid, self._writer), 0.0
        while program.wait(watchdog.INTERVAL_S if dog else sampler.interval_s) is None:
            now = time.monotonic()
            if dog is not None:
                dog.check(sampler.members(), self.latest)
                sampler.note_cap(dog.cap.bytes, dog.used_bytes)
            if dog is None or now >= next_sample:
                sampler.sample()
                next_sample = now + sampler.interval_s - watchdog.INTERVAL_S / 2
            if now >= self._next_review:
                self._review_now(now, is_capped=dog is not None)
        sampler.finish()
        if dog is not None:
            dog.finish(sampler.members())
        program.drain_stderr()

    def _review_now(self, now: float, is_capped: bool) -> None:
        cpu_s = time.process_time()
        recording = self.latest()
        self._review(recording)
        # Under a cap the job may have only seconds, and the warning should come before its end.
        share = _REVIEW_TIME_SHARE * (10 if is_capped else 1)
        self._next_review = now + min(
            max(1.0, (time.process_time() - cpu_s) / share),
            5 + (time.time() - recording.started) / 20,
        )

    def close(self) -> None:
        self._gpu_sampler.stop()
        self.latest()  # for the files that were imported last

    def end(self, returncode: int) -> Recording:
        status, signal = system.exit_status(returncode)
        self._writer.add("exit", status=status, signal=signal)
        self.close()
        return Reader(self._writer.folder).refresh()
