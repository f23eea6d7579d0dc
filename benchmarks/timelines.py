"""Writes seeded recordings of long jobs, at the cadence and in the format that `run` uses.

Memory is a warm-up, a sawtooth for each epoch, a spike for each validation and checkpoint, steps
of the allocator that never come back, a slow wander and jitter. A leak is added on top.
"""

import bisect
import json
import math
import random
from itertools import accumulate
from pathlib import Path

from tensormedic.runtime.shared.cadence import Cadence

MIB, HOUR, DAY = 2**20, 3600, 86400
START = 1.8e9
PID = 100
READING_S = 5


class Job:
    """`rate` is in MiB an hour. Half of the leaks grow once an epoch, and half all the time."""

    def __init__(self, seed, rate, seconds=DAY):
        self.seconds, self.rate = seconds, rate * MIB / HOUR
        self._chance = chance = random.Random(seed)

        def spread(low, high):
            return math.exp(chance.uniform(math.log(low), math.log(high)))

        self.base, self.warm_up_s = spread(500, 8000) * MIB, spread(30, 900)
        self.epoch_s, self.tooth = spread(60, 5400), chance.choice([0, spread(10, 600)]) * MIB
        self.validation, self.checkpoint = spread(20, 1000) * MIB, spread(20, 800) * MIB
        self.checkpoint_s = spread(600, 7200)
        self.jitter, self.wander = spread(0.5, 10) * MIB, spread(0.5, 10) * MIB
        self.by_epoch = chance.random() < 0.5
        # An allocator's high-water marks come ever more seldom, but a few fall anywhere.
        early = [spread(60, seconds) for _ in range(chance.randint(0, 10))]
        anywhere = [chance.uniform(0, seconds) for _ in range(chance.randint(0, 3))]
        self._step_times = sorted(early + anywhere)
        self._steps = [0, *accumulate(spread(2, 64) * MIB for _ in self._step_times)]
        top = self.base + self._steps[-1] + self.tooth + self.validation + self.checkpoint
        self.limit = int(top + self.rate * seconds + spread(1000, 30000) * MIB)

    def held(self, time):
        """Without wander and jitter."""
        phase = time % self.epoch_s / self.epoch_s
        return (
            self.base * (1 - 0.6 * math.exp(-time / self.warm_up_s))
            + self.rate * (time - self.by_epoch * phase * self.epoch_s)
            + self._steps[bisect.bisect(self._step_times, time)]
            + self.tooth * phase
            + self.validation * (phase > 0.92)
            + self.checkpoint * (time % self.checkpoint_s > self.checkpoint_s - 12)
        )

    def seconds_left(self):
        """From the recording's end until memory first touches the limit."""
        highest = self.tooth + self.validation + self.checkpoint
        time = self.seconds + max(
            0, (self.limit - self.held(self.seconds) - highest) / self.rate - 2 * self.epoch_s
        )
        while self.held(time) < self.limit:
            time += READING_S
        return time - self.seconds

    def readings(self):
        drift, pull = 0.0, READING_S / 1800
        for time in range(1, self.seconds, READING_S):
            drift += self._chance.gauss(0, self.wander * math.sqrt(2 * pull)) - pull * drift
            yield time, int(self.held(time) + drift + self._chance.expovariate(1 / self.jitter))

    def write(self, folder, worker=""):
        def record(kind, time, **fields):
            return json.dumps({"kind": kind, "t": START + time, **fields}, separators=",:") + "\n"

        outside = [
            record("run", 0, format=1, command=["python", "train.py"], worker=worker),
            record("process", 0, pid=PID, name="python", parent=1),
            record("limit", 0, bytes=self.limit, source="cgroup"),
        ]
        probe = [record("hello", 0, format=1, pid=PID, python="3.11.7")]
        cadence, pending = Cadence(0), []
        for time, held in self.readings():
            pending.append(held)
            if cadence.is_due(time, max(pending)):
                low, high, pending = min(pending), max(pending), []
                sizes = {"low": low, "high": high, "resident": held, "virtual": 2 * held}
                counts = {"step:fit": 10 * time, "step:batch-hook": 20 * time}
                counts |= {"step:function:train": 10 * time, "epochs": int(time / self.epoch_s)}
                outside.append(record("memory", time, pid=PID, **sizes))
                outside.append(record("headroom", time, bytes=self.limit - high))
                probe.append(record("sample", time, held=held, malloc=[held - 40 * MIB, 9 * MIB]))
                probe.append(record("counters", time, values=counts))
        probe.append(record("exit", self.seconds))
        outside.append(record("exit", self.seconds, status=0, signal=None))
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, "run.jsonl").write_text("".join(outside))
        Path(folder, f"process-{PID}-0.jsonl").write_text("".join(probe))
