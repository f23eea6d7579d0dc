"""Watches a job through its attempts, and starts it again after a stop where that can help."""

from collections.abc import Callable
from dataclasses import dataclass

from tensormedic.host import processes
from tensormedic.recording.model import Recording
from tensormedic.runtime.store.writer import RunWriter
from tensormedic.supervisor.launch import Launcher
from tensormedic.supervisor.progress import Attempt
from tensormedic.supervisor.shm_meter import ShmMeter
from tensormedic.supervisor.tree_meter import TreeMeter
from tensormedic.supervisor.watch import Watch
from tensormedic.supervisor.watchdog import Cap, Watchdog

_NO_SHARING = (
    "this sandbox does not tell which pages processes share, so --max-ram may count too little "
    "for a job of several"
)


@dataclass(frozen=True)
class Voice:
    say: Callable[[str], None]
    review: Callable[[Recording], None]


def supervise(
    launcher: Launcher, writer: RunWriter, cap: Cap | None, restarts: int, voice: Voice
) -> Recording:
    shm = ShmMeter(launcher.program.pid, launcher.older_shm)
    watch = Watch(writer, voice.review, shm)
    if cap and not processes.tells_sharing():
        voice.say(_NO_SHARING)
    attempt, saved_before = None, ""
    for number in range(1, restarts + 2):
        dog = Watchdog(cap, writer, voice.say, TreeMeter(shm)) if cap else None
        watch.follow(launcher.program, dog)
        is_last = launcher.program.was_signalled or number > restarts
        if dog is None or not dog.has_stopped or is_last:
            break
        if attempt is not None:
            is_stuck = (
                dog.progress == saved_before if dog.progress else not attempt.left_something()
            )
            if is_stuck:
                writer.add("gave-up")
                break
        voice.say(f"restart {number} of {restarts}")
        attempt, saved_before = Attempt(launcher.command, writer.folder), dog.progress
        writer.add("restart")
        launcher.start()
        shm.add_process(launcher.program.pid)
    return watch.end(launcher.wait())
