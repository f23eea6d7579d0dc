"""From recordings to one report."""

from tensormedic.analysis import ending, gaps, timeline, trend, words
from tensormedic.analysis.case import Claim
from tensormedic.analysis.finding import Finding, Report, Verdict
from tensormedic.analysis.judge import Judgement, judge
from tensormedic.analysis.outlook import Outlook, outlook
from tensormedic.analysis.rules import virtual_not_resident
from tensormedic.recording.model import Recording

# Growth that needs longer than this to reach the limit is no problem.
_HORIZON_S = 14 * words.DAY
_HORIZON_FOR_NUMBERS_S = words.DAY
_GRAVITY: tuple[Verdict, ...] = ("leak", "out-of-memory", "inconclusive", "healthy")
_SEVERITIES = ("problem", "warning", "normal")


def diagnose(recordings: list[Recording]) -> Report:
    """Several recordings are the workers of one job, and the worst of them speaks for it."""
    reports = sorted(map(_diagnose_one, recordings), key=lambda each: _GRAVITY.index(each.verdict))
    worst = reports[0]
    if len(reports) == 1:
        return worst
    for report in reports:
        for finding in report.findings:
            finding.evidence.append(f"recorded in {report.recordings[0]}")
    return Report(
        worst.verdict,
        f"in {worst.recordings[0]}, {worst.summary}",
        worst.ending,
        worst.facts,
        _in_order([finding for report in reports for finding in report.findings]),
        list(dict.fromkeys(gap for report in reports for gap in report.not_measured)),
        [recording.folder for recording in recordings],
    )


def _in_order(findings: list[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[int, int]:
        rate = finding.facts.get("growth_bytes_per_minute")
        return _SEVERITIES.index(finding.severity), -rate if isinstance(rate, int) else 0

    return sorted(findings, key=rank)


def _diagnose_one(recording: Recording) -> Report:
    fate = ending.fate(recording)
    judgements = judge(recording, fate.victim)
    main = max(judgements, key=_importance, default=None)
    report = Report("inconclusive", "", fate.sentence, recordings=[recording.folder])
    report.not_measured = gaps.not_measured(recording, judgements)
    report.facts = {
        "observed_seconds": round(main.stretch.seconds, 1) if main and main.stretch else 0,
        "limit_bytes": recording.limit and recording.limit.bytes,
        "limit_source": recording.limit and recording.limit.source,
        "exit_status": recording.ending and recording.ending.status,
        "killed_for_memory": fate.victim is not None,
    }

    leaking = [each for each in judgements if each.leak_rate]
    ahead = outlook(recording, leaking) if leaking else None
    if ahead is not None:
        report.facts.update(ahead.facts())
        if fate.victim is None:
            _excuse_slow_growth(leaking, ahead)
    report.findings = _growth_findings(judgements, several=len(recording.processes) > 1)

    if ahead is not None and any(each.severity == "problem" for each in report.findings):
        limit = None if fate.out_of_memory else ahead.limit_phrase()
        report.verdict, report.summary = (
            "leak",
            "; ".join(filter(None, [ahead.growth_phrase(), limit])),
        )
    elif fate.out_of_memory is not None:
        report.verdict, report.summary = (
            "out-of-memory",
            "no steady growth of host memory came before it",
        )
        report.findings.append(fate.out_of_memory)
    elif main is None or main.stretch is None:
        report.summary = (
            "the run was too short to judge; a trend needs at least "
            f"{words.duration(timeline.SHORTEST_JUDGED_S)} of work after start-up"
        )
    else:
        _declare_healthy(report, main.stretch.seconds, ahead)

    if main is not None:
        virtual = virtual_not_resident.check(
            main.process.virtual_bytes, main.process.resident_bytes
        )
        report.findings += [virtual] if virtual else []
    report.findings = _in_order(report.findings)
    return report


def _importance(judgement: Judgement) -> tuple[bool, float]:
    """The trainer speaks for the job, not the shell that started it."""
    process = judgement.process
    return timeline.stepping(process.inside) is not None, process.resident_bytes


def _excuse_slow_growth(leaking: list[Judgement], ahead: Outlook) -> None:
    if ahead.seconds_left is None:
        return
    for claim in (claim for each in leaking for claim in each.claims if not claim.is_harmless):
        if ahead.seconds_left[0] > (_HORIZON_FOR_NUMBERS_S if claim.only_numbers else _HORIZON_S):
            claim.finding.severity = "normal"
            claim.finding.evidence.append(f"it is too slow to matter: {ahead.limit_phrase()}")


def _growth_findings(judgements: list[Judgement], several: bool) -> list[Finding]:
    """Workers that run the same code leak alike, and that is one finding."""
    total = sum(each.growth.rate for each in judgements if each.growth)
    alike: dict[tuple[object, ...], list[tuple[Judgement, Claim]]] = {}
    for judgement in judgements:
        for claim in judgement.claims:
            finding = claim.finding
            place = finding.location and (finding.location.file, finding.location.line)
            key = finding.id, finding.severity, finding.holder or place
            alike.setdefault(key, []).append((judgement, claim))
    findings = []
    for group in alike.values():
        finding = next((c.finding for _, c in group if c.finding.location), group[0][1].finding)
        rate = sum(claim.rate or 0.0 for _, claim in group)
        share = min(1.0, rate / total)
        pids = [judgement.process.pid for judgement, _ in group]
        finding.facts.update(
            growth_bytes=round(
                sum((c.rate or 0.0) * j.growth.seconds for j, c in group if j.growth)
            ),
            growth_bytes_per_minute=round(rate * words.MINUTE),
            share=round(share, 2),
            pids=pids,
        )
        if several:
            finding.evidence.append(_which_processes([judgement for judgement, _ in group]))
        finding.evidence.append(
            f"accounts for about {max(5, 5 * round(20 * share))}% of the growth"
        )
        findings.append(finding)
    return findings


def _which_processes(judgements: list[Judgement]) -> str:
    pids = ", ".join(str(each.process.pid) for each in judgements[:8])
    if len(judgements) > 1:
        return f"in each of {len(judgements)} processes ({pids})"
    is_trainer = timeline.stepping(judgements[0].process.inside) is not None
    return f"in process {pids}, " + (
        "the one that trains" if is_trainer else "which takes no training steps"
    )


def _declare_healthy(report: Report, observed_s: float, ahead: Outlook | None) -> None:
    smallest = trend.SURE_GROWTH / (observed_s / 2)
    report.verdict = "healthy"
    report.facts["smallest_visible_bytes_per_minute"] = round(smallest * words.MINUTE)
    if ahead is not None:
        report.summary = f"{ahead.growth_phrase()}, too slowly to matter; {ahead.limit_phrase()}"
    else:
        bounded = "no unbounded growth" if report.findings else "no steady growth"
        report.summary = (
            f"{bounded} in the {words.duration(observed_s)} observed; "
            f"a leak slower than {words.rate(smallest)} could have been missed"
        )
