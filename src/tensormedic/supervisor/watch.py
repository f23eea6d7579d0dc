"""The supervisor's loop, from the program's start to its end."""

import time
from collections.abc import Callable

from tensormedic.host import system
from tensormedic.recording.model import Recording
from tensormedic.recording.reader import Reader
from tensormedic.recording.writer import RunWriter
from tensormedic.supervisor.gpu_sampler import GpuSampler
from tensormedic.supervisor.launch import Program
from tensormedic.supervisor.sampler import Sampler
from tensormedic.supervisor.sources import SourceCopier

_REVIEW_TIME_SHARE = 0.004


def watch(program: Program, writer: RunWriter, review: Callable[[Recording], None]) -> Recording:
    """Samples until the program ends, and hands `review` the recording so far now and then."""
    sampler, sources, reader = (
        Sampler(program.pid, writer),
        SourceCopier(writer),
        Reader(writer.folder),
    )
    gpu_sampler = GpuSampler(writer)
    next_review = 0.0
    while (returncode := program.wait(sampler.interval_s)) is None:
        sampler.sample()
        now = time.monotonic()
        if now >= next_review:
            cpu_s = time.process_time()
            recording = reader.refresh()
            sources.copy_new(recording)
            review(recording)
            next_review = now + min(
                max(1.0, (time.process_time() - cpu_s) / _REVIEW_TIME_SHARE),
                5 + (time.time() - recording.started) / 20,
            )
    gpu_sampler.stop()
    sampler.note_oom_kills()
    status, signal = system.exit_status(returncode)
    writer.add("exit", status=status, signal=signal)
    program.drain_stderr()
    sources.copy_new(reader.refresh())
    return reader.refresh()
