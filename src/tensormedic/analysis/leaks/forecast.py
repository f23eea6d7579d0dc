"""How fast the job grows, and how long it has until its limit."""

from dataclasses import dataclass

from tensormedic.analysis import timeline, words
from tensormedic.analysis.leaks.detect import ProcessGrowth
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import Limit, ProbeData, Recording


@dataclass(frozen=True)
class Forecast:
    """Rates are in bytes, summed over the processes that leak."""

    per_second: float
    per_step: float | None
    per_epoch: float | None
    first_bytes: float
    last_bytes: float
    limit: Limit | None
    seconds_left: tuple[float, float] | None
    on_gpu: bool
    window: tuple[float, float]

    def facts(self) -> dict[str, object]:
        return {
            "growth_memory": "gpu" if self.on_gpu else "host",
            "growth_window": [round(each, 3) for each in self.window],
            "growth_bytes_per_minute": round(self.per_second * words.MINUTE),
            "growth_bytes_per_step": self.per_step and round(self.per_step),
            "growth_bytes_per_epoch": self.per_epoch and round(self.per_epoch),
            "seconds_left": self.seconds_left and [round(each) for each in self.seconds_left],
        }

    def growth_phrase(self) -> str:
        paces = [(self.per_step, "a step"), (self.per_epoch, "an epoch")]
        details = [f"{words.size(size)} {unit}" for size, unit in paces if size]
        details.append(f"{words.size(self.first_bytes)} to {words.size(self.last_bytes)}")
        return (
            f"{'GPU' if self.on_gpu else 'host'} memory grows "
            f"{words.rate(self.per_second)} ({', '.join(details)})"
        )

    def limit_phrase(self) -> str | None:
        if self.limit is None or self.seconds_left is None:
            return None
        return f"{limit_name(self.limit)} is {words.duration_range(*self.seconds_left)} away"


def limit_name(limit: Limit) -> str:
    size = words.size(limit.bytes)
    if limit.source == "max-ram":
        return f"the {size} of --max-ram"
    if limit.source == "gpu":
        return f"the end of TensorFlow's {size} pool"
    return f"the {size} cgroup limit" if limit.source == "cgroup" else f"the machine's {size} limit"


def outlook(recording: Recording, leaking: list[ProcessGrowth]) -> Forecast:
    growths = [(each.growth, each.leak_rate) for each in leaking if each.growth is not None]
    rate = sum(leak_rate for _, leak_rate in growths)
    main, _ = max(growths, key=lambda pair: pair[1])
    probes = [each.probe for each in recording.processes]
    steps = max(timeline.steps_between(each, main.start, main.end) for each in probes)
    epochs = max(timeline.epochs_between(each, main.start, main.end) for each in probes)
    judged = max(leaking, key=lambda each: each.leak_rate)
    limit, rooms = recording.limit, _rooms(recording, main, rate)
    if judged.on_gpu and judged.process.probe is not None:
        limit, rooms = _pool_rooms(judged.process.probe, main) or (None, None)
    # Each process has a pool of its own, while all share the host's limit.
    pace = judged.leak_rate if judged.on_gpu else rate
    whole = sum(growth.rate for growth, _ in growths)
    fastest = pace * sum(growth.fastest for growth, _ in growths) / whole
    slowest = pace * sum(growth.slowest for growth, _ in growths) / whole
    return Forecast(
        per_second=rate,
        per_step=rate * main.seconds / steps if steps else None,
        per_epoch=rate * main.seconds / epochs if epochs else None,
        first_bytes=sum(growth.first_bytes for growth, _ in growths),
        last_bytes=sum(growth.last_bytes for growth, _ in growths),
        limit=limit,
        seconds_left=rooms and (rooms[0] / fastest, rooms[1] / slowest),
        on_gpu=judged.on_gpu,
        window=(main.start, main.end),
    )


def _rooms(recording: Recording, growth: Growth, rate: float) -> tuple[float, float] | None:
    """The limit is met at a peak, so the near end carries forward the tightest moment seen."""
    earlier = recording.headroom.between(0, growth.end)
    readings = [each for each in earlier if each[0] >= growth.start] or earlier[-1:]
    rooms = [max(0.0, room - rate * (growth.end - time)) for time, room in readings]
    return (min(rooms), rooms[-1]) if rooms else None


def _pool_rooms(probe: ProbeData, growth: Growth) -> tuple[Limit, tuple[float, float]] | None:
    """Of the pool that fills fastest, scaled up as if all the growth went into it."""
    start, end = growth.start, growth.end
    pool = max(probe.pools, key=lambda each: each.in_use.rise(start, end))
    if not pool.limit_bytes:
        return None
    rises = [max(0.0, each.in_use.rise(start, end)) for each in probe.pools]
    scale = sum(rises) / max(rises) if max(rises) else 1.0
    floor = min(growth.last_bytes, pool.in_use.at(end, growth.last_bytes))
    # A peak that stands still may be cuDNN's trials at the start, which give way when room is
    # short.
    is_peak_live = pool.peak.rise((start + end) / 2, end) > 0
    highs = [pool.peak.at(end)] if is_peak_live else [v for _, v in pool.in_use.between(start, end)]
    near, far = (max(0.0, pool.limit_bytes - used) for used in (max([floor, *highs]), floor))
    return Limit(pool.limit_bytes, "gpu"), (near * scale, far * scale)
