"""Merges what each process showed into the job's leaks: one for each cause."""

from dataclasses import dataclass, replace

from tensormedic.analysis import classify
from tensormedic.analysis.classify import Cause
from tensormedic.analysis.evidence import Evidence
from tensormedic.analysis.finding import Memory
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence
from tensormedic.analysis.leaks.forecast import Forecast, forecast
from tensormedic.analysis.leaks.search import ProcessGrowth
from tensormedic.recording.model import Process, Recording


@dataclass(frozen=True, eq=False)
class Leak:
    """One cause of growth, summed over the processes that show it. It may be harmless."""

    cause: Cause[LeakEvidence]
    memory: Memory
    processes: list[Process]
    bytes_per_s: float
    grown_bytes: float
    share: float
    forecast: Forecast | None
    twins: tuple["Leak", ...] = ()  # the same cause in the other memory


@dataclass(frozen=True)
class JobGrowth:
    """All growth in one kind of memory. `fastest` is the case of the process that leaks most."""

    leaks: list[Leak]
    forecast: Forecast | None
    fastest: GrowthCase | None

    @property
    def has_problem(self) -> bool:
        return any(each.cause.severity == "problem" for each in self.leaks)

    @property
    def is_leaking(self) -> bool:
        causes = (each.cause for each in self.leaks)
        return any(each.severity == "problem" and not each.evidence.is_bounded for each in causes)


def identity(cause: Cause[Evidence]) -> tuple[object, ...]:
    """Returns what two causes share if they are the same leak."""
    location = cause.evidence.location
    return cause.id, cause.evidence.holder or (location and (location.file, location.line))


def processes(recording: Recording, found: list[ProcessGrowth], died: bool) -> JobGrowth:
    leaking = [(each.case, each.leak_rate) for each in found if each.case and each.leak_rate]
    ahead = forecast(recording, leaking) if leaking else None
    seconds_left = ahead.seconds_left[0] if ahead and ahead.seconds_left and not died else 0.0
    alike: dict[object, list[tuple[Cause[LeakEvidence], GrowthCase, Process]]] = {}
    for each in found:
        for cause in (classify.by_time_left(cause, seconds_left) for cause in each.causes):
            assert each.case is not None
            key = cause.severity, identity(cause)
            alike.setdefault(key, []).append((cause, each.case, each.process))
    total, leaks = sum(each.case.growth.rate for each in found if each.case), []
    for group in alike.values():
        cause, case, _ = max(group, key=lambda member: member[0].evidence.location is not None)
        rate = sum(c.evidence.bytes_per_s for c, _, _ in group)
        grown = sum(c.evidence.bytes_per_s * case.growth.seconds for c, case, _ in group)
        members, share = [process for _, _, process in group], min(1.0, rate / total)
        leaks.append(Leak(cause, case.space.name, members, rate, grown, share, ahead))
    return JobGrowth(leaks, ahead, max(leaking, key=lambda pair: pair[1])[0] if leaking else None)


def memories(first: list[Leak], second: list[Leak]) -> list[Leak]:
    """Makes one leak of a cause that takes both kinds of memory: the one from `first`."""
    twins = {
        leak: tuple(
            each
            for each in second
            if identity(each.cause) == identity(leak.cause)
            and (leak.cause.severity == "problem" or each.cause.severity != "problem")
        )
        for leak in first
    }
    alone = [each for each in second if not any(each in some for some in twins.values())]
    return [replace(each, twins=twins[each]) for each in first] + alone
