"""From recordings to one report."""

from itertools import chain

from tensormedic.analysis import hearings, timeline, trend, words
from tensormedic.analysis.finding import Finding, Report, in_order
from tensormedic.analysis.gpu import settings as gpu_settings
from tensormedic.analysis.leaks import gpu_growth, merge
from tensormedic.analysis.leaks.detect import ProcessGrowth, judge
from tensormedic.analysis.leaks.forecast import Forecast
from tensormedic.analysis.leaks.merge import Side
from tensormedic.analysis.oom import oom_causes
from tensormedic.analysis.oom.crash import Crash
from tensormedic.analysis.rules.gpu import gpu_preallocated
from tensormedic.analysis.rules.host import virtual_not_resident
from tensormedic.analysis.run import attempts, ending, gaps, totals, workers
from tensormedic.analysis.run.ending import RunEnd
from tensormedic.recording.model import Recording

_ALIKE_IN_SIZE = 0.9


def diagnose(recordings: list[Recording]) -> Report:
    """Several recordings are the workers of one job."""
    reports = list(map(_diagnose_one, recordings))
    return reports[0] if len(reports) == 1 else workers.merge(recordings, reports)


def _diagnose_one(whole: Recording) -> Report:
    recording = attempts.telling(whole)
    fate = ending.fate(recording)
    on_host, on_gpu = judge(recording, fate.victim), gpu_growth.judge(recording)
    gpu_growth.drop_mirrors(on_host, on_gpu)
    main = _main_process(on_host)
    report = Report("inconclusive", "", fate.sentence, recordings=[recording.folder])
    report.not_measured = gaps.not_measured(recording, on_host)
    report.facts = {
        "observed_seconds": round(main.stretch.seconds, 1) if main and main.stretch else 0,
        "limit_bytes": recording.limit and recording.limit.bytes,
        "limit_source": recording.limit and recording.limit.source,
        "exit_status": recording.ending and recording.ending.status,
        "killed_for_memory": fate.victim is not None and not recording.stops,
        "stops": len(whole.stops),
        "restarts": len(whole.restarts),
        **totals.facts(recording),
        "gpus": gpu_settings.facts(recording),
    }
    sides = [
        merge.side(recording, on_host, died=fate.victim is not None),
        merge.side(recording, on_gpu, died=bool(fate.crash and fate.crash.is_fatal)),
    ]
    sides.sort(key=lambda side: _urgency(side, fate))
    report.findings = merge.without_twins(sides[0].findings, sides[1].findings)
    if sides[0].ahead is not None:
        report.facts.update(sides[0].ahead.facts(), growth_by_line=sides[0].lines)
    filler = _add_autopsy(report, recording, fate.crash) if fate.crash else None
    outlooks = [side.ahead for side in sides if side.ahead and side.is_leaking]

    if filler is not None and "growth_bytes" not in filler.facts:
        report.verdict, report.summary = "leak", "memory piled up until TensorFlow's pool was full"
    elif outlooks:
        phrases = [
            (each.growth_phrase(), None if fate.ran_out else each.limit_phrase())
            for each in outlooks
        ]
        report.verdict = "leak"
        report.summary = "; ".join(phrase for pair in phrases for phrase in pair if phrase)
    elif fate.ran_out:
        report.verdict, report.summary = "out-of-memory", "no steady growth came before it"
        report.findings += [fate.out_of_memory] if fate.out_of_memory else []
    elif main is None or main.stretch is None:
        report.summary = (
            "the run was too short to judge; a trend needs at least "
            f"{words.duration(timeline.SHORTEST_JUDGED_S)} of work after start-up"
        )
    else:
        _declare_healthy(report, main.stretch.seconds, sides[0].ahead)
    report.findings = in_order(report.findings + _remarks(recording, report, main))
    return report


def _urgency(side: Side, fate: RunEnd) -> tuple[bool, bool, float]:
    """The memory that ran out, or that will first, speaks for the job."""
    ahead = side.ahead
    has_run_out = ahead is not None and ahead.on_gpu and fate.crash is not None and fate.ran_out
    seconds_left = ahead.seconds_left[0] if ahead and ahead.seconds_left else float("inf")
    return not side.is_leaking, not has_run_out, seconds_left


def _add_autopsy(report: Report, recording: Recording, crash: Crash) -> Finding | None:
    """Returns the leak that filled the pool, if one did."""
    leaks = [each for each in report.findings if each.severity == "problem"]
    found = oom_causes.perform(recording, crash, leaks)
    report.findings = merge.without_twins(found.findings, report.findings)
    return found.leak


def _remarks(recording: Recording, report: Report, main: ProcessGrowth | None) -> list[Finding]:
    """What is worth saying whatever the verdict."""
    said = {each.id for each in report.findings}
    ran_out = any("largest_tensors" in each.facts for each in report.findings)
    # Advice on a smaller limit would be wrong for a job that needs more.
    if ran_out or (
        report.verdict == "leak" and any(e.facts.get("memory") == "gpu" for e in report.findings)
    ):
        said.add(gpu_preallocated.ID)
    faults = [] if ran_out else ending.faults_of_setup(recording)
    said.update(each.id for each in faults)
    found = faults + [each for each in gpu_settings.findings(recording) if each.id not in said]
    found += chain.from_iterable(hearings.REMARKS.answers(recording))
    process = None if ran_out or main is None else main.process
    virtual = process and virtual_not_resident.check(process.virtual_bytes, process.resident_bytes)
    return [*found, virtual] if virtual else found


def _main_process(judgements: list[ProcessGrowth]) -> ProcessGrowth | None:
    """The trainer speaks for the job: not the shell that started it, nor its youngest twin."""
    trainers = [each for each in judgements if timeline.stepping(each.process.probe)]
    by_size = sorted(trainers or judgements, key=lambda each: -each.process.resident_bytes)
    alike = [
        each
        for each in by_size
        if each.process.resident_bytes >= _ALIKE_IN_SIZE * by_size[0].process.resident_bytes
    ]
    return max(alike, key=lambda each: each.stretch is not None, default=None)


def _declare_healthy(report: Report, observed_s: float, ahead: Forecast | None) -> None:
    smallest = trend.SURE_GROWTH / (observed_s / 2)
    report.verdict = "healthy"
    report.facts["smallest_visible_bytes_per_minute"] = round(smallest * words.MINUTE)
    if ahead is not None:
        report.summary = f"{ahead.growth_phrase()}, too slowly to matter; {ahead.limit_phrase()}"
    else:
        is_filling = any("growth_bytes" in each.facts for each in report.findings)
        bounded = "no unbounded growth" if is_filling else "no steady growth"
        report.summary = (
            f"{bounded} in the {words.duration(observed_s)} observed; "
            f"a leak slower than {words.rate(smallest)} could have been missed"
        )
