"""How fast the job grows, and how long it has until its limit."""

from dataclasses import dataclass

from tensormedic.analysis import timeline, words
from tensormedic.analysis.judge import Judgement
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import Limit, Recording


@dataclass(frozen=True)
class Outlook:
    """Rates are in bytes, summed over the processes that leak."""

    per_second: float
    per_step: float | None
    per_epoch: float | None
    first_bytes: float
    last_bytes: float
    limit: Limit | None
    seconds_left: tuple[float, float] | None

    def facts(self) -> dict[str, object]:
        return {
            "growth_bytes_per_minute": round(self.per_second * words.MINUTE),
            "growth_bytes_per_step": self.per_step and round(self.per_step),
            "growth_bytes_per_epoch": self.per_epoch and round(self.per_epoch),
            "seconds_left": self.seconds_left and [round(each) for each in self.seconds_left],
        }

    def growth_phrase(self) -> str:
        paces = [(self.per_step, "a step"), (self.per_epoch, "an epoch")]
        details = [f"{words.size(size)} {unit}" for size, unit in paces if size]
        details.append(f"{words.size(self.first_bytes)} to {words.size(self.last_bytes)}")
        return f"host memory grows {words.rate(self.per_second)} ({', '.join(details)})"

    def limit_phrase(self) -> str | None:
        if self.limit is None or self.seconds_left is None:
            return None
        return f"{limit_name(self.limit)} is {words.duration_range(*self.seconds_left)} away"


def limit_name(limit: Limit) -> str:
    size = words.size(limit.bytes)
    return f"the {size} cgroup limit" if limit.source == "cgroup" else f"the machine's {size} limit"


def outlook(recording: Recording, leaking: list[Judgement]) -> Outlook:
    growths = [(each.growth, each.leak_rate) for each in leaking if each.growth is not None]
    rate = sum(leak_rate for _, leak_rate in growths)
    main, _ = max(growths, key=lambda pair: pair[1])
    insides = [each.inside for each in recording.processes]
    steps = max(timeline.steps_between(each, main.start, main.end) for each in insides)
    epochs = max(timeline.epochs_between(each, main.start, main.end) for each in insides)
    return Outlook(
        per_second=rate,
        per_step=rate * main.seconds / steps if steps else None,
        per_epoch=rate * main.seconds / epochs if epochs else None,
        first_bytes=sum(growth.first_bytes for growth, _ in growths),
        last_bytes=sum(growth.last_bytes for growth, _ in growths),
        limit=recording.limit,
        seconds_left=_seconds_left(recording, main.start, main.end, rate, [g for g, _ in growths]),
    )


def _seconds_left(
    recording: Recording, start: float, end: float, rate: float, growths: list[Growth]
) -> tuple[float, float] | None:
    """The limit is met at a peak, so the near end carries forward the tightest moment seen."""
    readings = [each for each in recording.headroom.between(0, end) if each[0] >= start]
    readings = readings or recording.headroom.between(0, end)[-1:]
    if not readings:
        return None
    rooms = [max(0.0, room - rate * (end - time)) for time, room in readings]
    whole = sum(growth.rate for growth in growths)
    fastest = rate * sum(growth.fastest for growth in growths) / whole
    slowest = rate * sum(growth.slowest for growth in growths) / whole
    return min(rooms) / fastest, max(rooms[-1], min(rooms)) / slowest
