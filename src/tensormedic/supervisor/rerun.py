"""Runs a recorded command again with patched source, under its limit and for a limited time."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass

import psutil

from tensormedic.recording import probe_records
from tensormedic.recording.model import Place, Recording
from tensormedic.runtime.shared import trials
from tensormedic.runtime.store import writer
from tensormedic.supervisor.launch import Launcher, Settings
from tensormedic.supervisor.shm_meter import ShmMeter
from tensormedic.supervisor.stack_reader import StackReader
from tensormedic.supervisor.tree_meter import TreeMeter
from tensormedic.supervisor.watch import Watch
from tensormedic.supervisor.watchdog import Cap, kill


@dataclass(frozen=True)
class Rerun:
    recording: Recording
    unloaded: list[str]  # the patched files that no Python ran
    seen: set[Place]  # the lines on which a main thread was found


class _Timekeeper:
    """Stands where the watchdog does. It never asks, since a script that is asked to stop saves."""

    def __init__(
        self, cap_bytes: int, seconds: float, run: writer.RunWriter, meter: TreeMeter
    ) -> None:
        self.cap, self.used_bytes = Cap(cap_bytes, 0.0), 0
        self.at_the_deadline: Recording | None = None
        self._deadline, self._writer, self._meter = time.monotonic() + seconds, run, meter
        self._is_over = False
        self.seen: set[Place] = set()
        self._stacks: dict[int, StackReader] = {}

    def check(self, members: list[psutil.Process], latest: Callable[[], Recording]) -> None:
        if self._is_over:
            return
        self._look_at(members)
        self.used_bytes = self._meter.bytes(members, 0, self.cap.bytes)
        if self.used_bytes > self.cap.bytes:
            self._writer.add("stop", bytes=self.used_bytes, cap=self.cap.bytes)
        elif time.monotonic() > self._deadline:
            self.at_the_deadline = latest()  # our kill is no part of what is judged
        else:
            return
        self._is_over = True
        kill(members)

    def finish(self, members: list[psutil.Process]) -> None:
        kill(members)
        self._look_at([])

    def _look_at(self, members: list[psutil.Process]) -> None:
        pids = {each.pid for each in members}
        for pid in self._stacks.keys() - pids:
            self._stacks.pop(pid).close()
        for pid in pids - self._stacks.keys():
            self._stacks[pid] = StackReader(pid, self._writer.folder)
        for spot in filter(None, (each.spot() for each in self._stacks.values())):
            self.seen.update(probe_records.spot(spot).stack)


def run(
    recorded: Recording, patched: dict[str, str], folder: str, cap_bytes: int, seconds: float
) -> Rerun:
    writer.claim(folder)
    run_writer = writer.RunWriter(folder)
    run_writer.begin(command=recorded.command, directory=recorded.directory)
    for file, text in (recorded.sources | patched).items():
        run_writer.add("source", file=file, text=text)
    with open(os.path.join(folder, trials.PATCHED), "w", encoding="utf-8") as listed:
        json.dump(list(patched.items()), listed)
    settings = Settings()
    settings.environment = {**recorded.variables, trials.PATCH_VARIABLE: "1"}
    settings.is_silent, settings.directory = True, recorded.directory or None
    launcher = Launcher(recorded.command, folder, settings)
    shm = ShmMeter(launcher.program.pid, launcher.older_shm)
    watch = Watch(run_writer, lambda recording: None, shm)
    keeper = _Timekeeper(cap_bytes, seconds, run_writer, TreeMeter(shm))
    watch.follow(launcher.program, keeper)
    ended = watch.end(launcher.wait())
    if launcher.program.was_signalled:
        raise KeyboardInterrupt
    signs = {file: os.path.join(folder, trials.LOADED % n) for n, file in enumerate(patched)}
    unloaded = [file for file, sign in signs.items() if not os.path.exists(sign)]
    return Rerun(keeper.at_the_deadline or ended, unloaded, keeper.seen)
