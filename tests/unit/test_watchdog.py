"""When the watchdog of `--max-ram` warns, asks and kills, on a clock and a meter of the test's."""

import json
import signal
import subprocess

import psutil
import pytest
from clocks import Clock
from harness import MIB, PATIENCE_S

from tensormedic.recording.model import ProbeData, Process, Recording
from tensormedic.runtime.shared import stopping
from tensormedic.runtime.store.writer import RunWriter
from tensormedic.supervisor.watchdog import INTERVAL_S, Cap, Watchdog

GRACE_S = 4


class Job:
    """A real, idle process, whose size is what the test says."""

    def __init__(self, folder, process, cap_mib):
        self.process, self.mib, self.said = process, 0, []
        self.clock, self.mailbox, self._folder = Clock(), stopping.Mailbox(str(folder)), folder
        cap, writer = Cap(cap_mib * MIB, GRACE_S), RunWriter(str(folder))
        self._dog = Watchdog(cap, writer, self.said.append, meter=self, clock=self.clock)

    def bytes(self, *_):
        return round(self.mib * MIB)

    def run(self, until, mib_per_s=0, seconds=60):
        """Returns the seconds that passed until the condition held, or None if it never did."""
        began = self.clock.elapsed_s
        probed = Process(self.process.pid, 0, "python", probe=ProbeData())
        members, recording = [psutil.Process(probed.pid)], Recording("", processes=[probed])
        for elapsed_s in self.clock.ticks(seconds, INTERVAL_S):
            self.mib += mib_per_s * INTERVAL_S
            self._dog.check(members, lambda: recording)
            if until():
                return elapsed_s - began
        return None

    def is_interrupted(self):
        return self.mailbox.read(stopping.INTERRUPT) == str(self.process.pid)

    def kills(self):
        records = map(json.loads, (self._folder / "run.jsonl").read_text().splitlines())
        return [each["is_over_ceiling"] for each in records if each["kind"] == "stop-kill"]


@pytest.fixture
def job_under(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield lambda cap_mib: Job(tmp_path, process, cap_mib)


def test_a_job_that_grows_200_mib_a_second_is_warned_and_then_asked_just_short_of_its_cap(
    job_under,
):
    job = job_under(2048)
    job.run(lambda: job.said, mib_per_s=200)
    assert job.mib == pytest.approx(0.8 * 2048, abs=10)
    assert "that --max-ram allows" in job.said[0]
    job.run(job.is_interrupted, mib_per_s=200)
    assert 0.95 * 2048 <= job.mib < 2048 - 80
    assert len(job.said) == 2


def test_a_job_that_stalls_is_killed_when_its_grace_is_over(job_under):
    job = job_under(200)
    job.run(job.is_interrupted, mib_per_s=40)
    assert job.run(job.kills) == pytest.approx(GRACE_S, abs=2 * INTERVAL_S)
    assert (job.kills(), job.process.wait(PATIENCE_S)) == ([False], -signal.SIGKILL)


def test_a_job_that_goes_on_growing_loses_its_grace(job_under):
    job = job_under(200)
    job.run(job.is_interrupted, mib_per_s=40)
    job.run(job.kills, mib_per_s=40)
    assert job.kills() == [True]
    assert 200 < job.mib < 230


def test_a_job_that_stops_by_itself_has_half_its_grace_before_it_is_interrupted(job_under):
    job = job_under(200)
    job.mailbox.post(stopping.GUARDED)
    job.run(lambda: job.mailbox.read(stopping.STOP) is not None, mib_per_s=40)
    assert job.run(job.is_interrupted) == pytest.approx(GRACE_S / 2, abs=2 * INTERVAL_S)


def test_a_request_to_stop_soon_is_withdrawn_after_a_spike(job_under):
    job = job_under(200)
    for job.mib, is_asked in [(170, False), (185, True), (170, True), (150, False)]:
        assert job.run(job.is_interrupted, seconds=1) is None
        assert (job.mailbox.read(stopping.NEAR) is not None) == is_asked


@pytest.mark.parametrize("is_for_peer", [False, True])
def test_a_stop_for_another_worker_allows_a_restart_and_is_not_put_down_to_the_cap(
    job_under, tmp_path, is_for_peer
):
    job = job_under(200)
    for name in [stopping.FOR_PEER] * is_for_peer + [stopping.STOPPED]:
        job.mailbox.post(name)
    assert job.run(lambda: job._dog.has_stopped) is not None
    recorded = "".join(path.read_text() for path in tmp_path.glob("run.jsonl"))
    assert ('"stop"' in recorded) != is_for_peer
