"""Merges the reports of a job's workers into one."""

from collections import Counter
from dataclasses import dataclass, replace
from math import inf

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding, Report, Verdict, file_name, in_order
from tensormedic.recording.model import Recording
from tensormedic.runtime.shared.cadence import LONGEST_INTERVAL_S

_GRAVITY: tuple[Verdict, ...] = ("leak", "out-of-memory", "inconclusive", "healthy")
# Clocks differ, and a worker notices a lost peer at once.
_SAME_MOMENT_S = 2.0
_MOST_NAMED = 8


@dataclass(frozen=True)
class Worker:
    name: str
    recording: Recording
    report: Report

    @property
    def ran_out(self) -> bool:
        return self.report.verdict == "out-of-memory" or self.report.figures.killed_for_memory

    @property
    def was_killed(self) -> bool:
        ending = self.recording.ending
        return self.ran_out or ending is None or ending.signal == "SIGKILL"

    @property
    def ended(self) -> float:
        ending = self.recording.ending
        return ending.time if ending else self.recording.last_seen


def names(recordings: list[Recording]) -> list[str]:
    """Returns the cluster's name for each, or its folder's where a restart made two of a name."""
    found = [_given_name(each) or _folder_name(each) for each in recordings]
    for fallback in (_folder_name, lambda each: each.folder):
        counts = Counter(found)
        pairs = zip(found, recordings, strict=True)
        found = [name if counts[name] == 1 else fallback(each) for name, each in pairs]
    return found


def names_from_folders(recordings: list[Recording]) -> list[str]:
    """Returns each one's name where it is of the user's choosing, and else an empty one."""
    pairs = zip(names(recordings), map(_given_name, recordings), strict=True)
    return ["" if given and name.startswith(given) else name for name, given in pairs]


def _given_name(recording: Recording) -> str:
    return next((each.worker for each in recording.probes if each.worker), recording.worker)


def _folder_name(recording: Recording) -> str:
    return file_name(recording.folder.rstrip("/\\"))


def merge(recordings: list[Recording], reports: list[Report]) -> Report:
    """Returns the job's report, whose verdict and facts are those of the worst worker."""
    workers = list(map(Worker, names(recordings), recordings, reports))
    worst = min(workers, key=lambda each: (_GRAVITY.index(each.report.verdict), _time_left(each)))
    first, ending = _first_death(workers)
    facts = {
        **worst.report.facts,
        "worker": worst.name,
        "died_first": first and first.name,
        "workers": list(map(_facts, workers)),
    }
    groups = {v: [each.name for each in workers if each.report.verdict == v] for v in _GRAVITY}
    return Report(
        worst.report.verdict,
        _summary(worst, len(groups[worst.report.verdict]), len(workers)),
        ending,
        facts,
        in_order(_fold(workers)),
        list(dict.fromkeys(gap for report in reports for gap in report.not_measured)),
        [recording.folder for recording in recordings],
        {"workers": "; ".join(f"{v}: {_listed(named)}" for v, named in groups.items() if named)},
        replace(worst.report.figures, died_first=first.name if first else None),
    )


def _time_left(worker: Worker) -> float:
    pace = worker.report.figures.pace
    return 0.0 if worker.ran_out else pace.seconds_left[0] if pace and pace.seconds_left else inf


def _summary(worst: Worker, alike: int, count: int) -> str:
    if worst.report.verdict == "healthy":
        return f"all {count} workers are; in {worst.name}, {worst.report.summary}"
    others = f" (and {words.counted(alike - 1, 'other')})" if alike > 1 else ""
    return f"in {worst.name}{others}, {worst.report.summary}"


def _facts(worker: Worker) -> dict[str, object]:
    figures = worker.report.figures
    return {
        "name": worker.name,
        "host": worker.recording.host or None,
        "recording": worker.recording.folder,
        "verdict": worker.report.verdict,
        "ending": worker.report.ending,
        "exit_status": figures.exit_status,
        "peak_bytes": figures.peak_bytes,
        "growth_bytes_per_minute": figures.pace and figures.pace.bytes_per_minute,
        "seconds_left": figures.pace and figures.pace.seconds_left,
    }


def _listed(named: list[str]) -> str:
    rest = len(named) - _MOST_NAMED
    return ", ".join(named[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _first_death(workers: list[Worker]) -> tuple[Worker | None, str | None]:
    """Finds the worker that died first. The rest fail after it, with errors that hide the cause."""
    failures = [each.ended for each in workers if each.recording.has_failed]
    # Killed with its container, a worker records no end, and only its silence shows.
    silent_before = max(each.ended for each in workers) - 2 * LONGEST_INTERVAL_S
    dead = [
        each
        for each in workers
        if each.recording.has_failed
        or (each.recording.ending is None and each.ended < max([silent_before, *failures]))
    ]
    if not dead:
        return None, next(filter(None, (each.report.ending for each in workers)), None)
    dead.sort(key=lambda each: each.ended)
    rivals = [each for each in dead if each.ended - dead[0].ended <= _SAME_MOMENT_S]
    # A lost peer ends a worker by an error or an abort; it does not get it killed.
    killed = [each for each in rivals if each.was_killed]
    suspects = killed or rivals
    if len(suspects) > 1:
        named = _listed([each.name for each in suspects])
        unsure = f"{named} ended too close together to say which was first"
        return None, f"{unsure}: {suspects[0].report.ending}"
    first = suspects[0]
    told = (
        f"{first.name} died first: {first.report.ending}"
        if first.recording.ending
        else f"{first.name} fell silent first and recorded no end, as in a killed container"
    )
    later = [each.name for each in dead if each is not first]
    return first, told + (f"; then {_listed(later)}" if later else "")


def _fold(workers: list[Worker]) -> list[Finding]:
    """Makes one finding of those that workers share, in whichever folder each keeps its code."""
    alike: dict[tuple[object, ...], list[tuple[str, Finding]]] = {}
    for worker in workers:
        for finding in worker.report.findings:
            key = finding.id, finding.severity, finding.holder or str(finding.location)
            alike.setdefault(key, []).append((worker.name, finding))
    folded = []
    for group in alike.values():
        named = list(dict.fromkeys(name for name, _ in group))
        name, finding = max(group, key=lambda p: (bool(p[1].location), p[1].bytes_per_minute))
        where = f"in {name} only"
        if len(named) > 1:
            where = f"in {len(named)} of the {len(workers)} workers ({_listed(named)}); "
            where += f"the figures are {name}'s"
        facts = {**finding.facts, "workers": named}
        folded.append(replace(finding, facts=facts, evidence=[where, *finding.evidence]))
    return folded
