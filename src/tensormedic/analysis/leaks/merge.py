"""From the judgements on one kind of memory to its findings and its outlook."""

from dataclasses import dataclass

from tensormedic.analysis import timeline, words
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.fixes import cures
from tensormedic.analysis.leaks import by_line
from tensormedic.analysis.leaks.case import Claim
from tensormedic.analysis.leaks.detect import ProcessGrowth
from tensormedic.analysis.leaks.forecast import Forecast, outlook
from tensormedic.analysis.rules.leaks import unexplained_growth
from tensormedic.recording.model import Recording

# Growth that needs longer than this to reach the limit is no problem.
_HORIZON_S = 14 * words.DAY
_HORIZON_FOR_NUMBERS_S = words.DAY


@dataclass
class Side:
    """The host's memory, or the GPU's."""

    findings: list[Finding]
    ahead: Forecast | None
    lines: list[dict[str, object]]

    @property
    def is_leaking(self) -> bool:
        return any(each.severity == "problem" for each in self.findings)


def side(recording: Recording, judgements: list[ProcessGrowth], died: bool) -> Side:
    leaking = [each for each in judgements if each.leak_rate]
    ahead = outlook(recording, leaking) if leaking else None
    if ahead is not None and not died:
        _excuse_slow_growth(leaking, ahead)
    findings = _fold(judgements, several=len(recording.processes) > 1)
    fastest = max(leaking, key=lambda each: each.leak_rate, default=None)
    return Side(findings, ahead, by_line.shares(recording, fastest, findings) if fastest else [])


def cause(finding: Finding) -> tuple[object, ...]:
    """What two findings share if they are the same leak."""
    place = finding.location and (finding.location.file, finding.location.line)
    return finding.id, finding.holder or place


def without_twins(first: list[Finding], second: list[Finding]) -> list[Finding]:
    """One cause that takes both kinds of memory is one finding, the one from `first`."""
    known = {cause(each): each for each in first}
    rest = []
    for finding in second:
        twin = known.get(cause(finding))
        rate = finding.facts.get("growth_bytes_per_minute")
        if twin is None or (finding.severity == "problem" and twin.severity != "problem"):
            rest.append(finding)
        elif isinstance(rate, int) and finding.facts["memory"] != twin.facts["memory"]:
            memory = "GPU" if finding.facts["memory"] == "gpu" else "host"
            twin.evidence.append(
                f"it also takes {words.rate(rate / words.MINUTE)} of {memory} memory"
            )
    return first + rest


def _excuse_slow_growth(leaking: list[ProcessGrowth], ahead: Forecast) -> None:
    if ahead.seconds_left is None:
        return
    for claim in (claim for each in leaking for claim in each.claims if not claim.is_harmless):
        if ahead.seconds_left[0] > (_HORIZON_FOR_NUMBERS_S if claim.only_numbers else _HORIZON_S):
            claim.finding.severity = "normal"
            claim.finding.evidence.append(f"it is too slow to matter: {ahead.limit_phrase()}")


def _fold(judgements: list[ProcessGrowth], several: bool) -> list[Finding]:
    """Workers that run the same code leak alike, and that is one finding."""
    total = sum(each.growth.rate for each in judgements if each.growth)
    alike: dict[tuple[object, ...], list[tuple[ProcessGrowth, Claim]]] = {}
    for judgement in judgements:
        for claim in judgement.claims:
            key = claim.finding.severity, *cause(claim.finding)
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
            memory="gpu" if group[0][0].on_gpu else "host",
        )
        if several:
            finding.evidence.append(_which_processes([judgement for judgement, _ in group]))
        finding.evidence.append(
            f"{'this is' if finding.id == unexplained_growth.ID else 'accounts for'} about "
            f"{max(5, 5 * round(20 * share))}% of the growth"
            + (" on the GPU" if group[0][0].on_gpu else "")
        )
        cures.name_in(finding)
        findings.append(finding)
    return findings


def _which_processes(judgements: list[ProcessGrowth]) -> str:
    pids = ", ".join(str(each.process.pid) for each in judgements[:8])
    if len(judgements) > 1:
        return f"in each of {len(judgements)} processes ({pids})"
    is_trainer = timeline.stepping(judgements[0].process.probe) is not None
    return f"in process {pids}, " + (
        "the one that trains" if is_trainer else "which takes no training steps"
    )
