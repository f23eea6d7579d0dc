"""Memory grows and no rule accounts for it.

The finding says what was ruled out. It gives the allocating line if one stands out, and its other
leads as leads. It also covers a job that keeps starting processes.

    tensormedic run -- python -I train.py  # -I keeps the probe out

Fix: run the data pipeline alone, then the train step alone on one fixed batch.

Facts: `bytes_per_call`, `side`, `processes`.
"""

from dataclasses import dataclass
from typing import ClassVar

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Wording
from tensormedic.analysis.fixes import cures
from tensormedic.analysis.leaks import line_evidence, ruled_out
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence
from tensormedic.analysis.leaks.line_gains import LineGain
from tensormedic.analysis.leaks.process_pileup import Pileup

# A line that gains less of the growth than this is not worth following up.
_LEAD_SHARE, _MOST_LEADS = 0.1, 3
_NO_CAUSE = "memory grows, and the cause could not be found"


@dataclass(frozen=True)
class Unexplained(LeakEvidence):
    may_be_warm_up: ClassVar[bool] = True
    case: GrowthCase
    gain: LineGain | None

    def word(self) -> Wording:
        case, probe = self.case, self.case.probe
        if not probe.pid:
            note = "the probe did not run in this process, so it was seen from outside only"
            advice = (
                "start it under `tensormedic run`, on Python 3.6 or later, without -I, -E or -S, "
                "and let PYTHONPATH reach it"
            )
            return Wording(_NO_CAUSE, {}, [note], advice, cures.RESTART)
        told = _word_line(case, self.gain) if self.gain else _word_leads(case)
        told = told.plus(*ruled_out.notes(case))
        if len(probe.census_times) < 3 or not case.line_samples:
            early = "the run ended before a close look was complete; a longer one may tell"
            return told.plus(early)
        missed = "there were too many objects to walk them all, so a holder may have been missed"
        return told if probe.census_complete else told.plus(missed)


@dataclass(frozen=True)
class PilingProcesses(LeakEvidence):
    pileup: Pileup

    def word(self) -> Wording:
        before, after = self.pileup.processes_before, self.pileup.processes_after
        time = words.duration(self.pileup.growth.seconds)
        return Wording(
            "the job keeps starting processes that never end",
            {"processes": after},
            [f"it went from {before} to {after} processes in {time}"],
            "look for a Pool, Process or loader that is made in a loop; make it once, or close and "
            "join it",
            cures.RESTART,
        )


def check(case: GrowthCase) -> Unexplained:
    gain = line_evidence.culprit(case)
    location = line_evidence.location(case, gain) if gain else None
    return Unexplained(case, gain, location=location, is_doubtful=True)


def check_pileup(pileup: Pileup) -> PilingProcesses:
    return PilingProcesses(pileup, bytes_per_s=pileup.growth.rate, is_doubtful=True)


def _word_line(case: GrowthCase, gain: LineGain) -> Wording:
    title = "memory that this line allocates is never freed, and its holder could not be found"
    advice = "follow what this line makes: a library that it is handed to may keep it"
    return line_evidence.wording(case, gain, title, advice)


def _word_leads(case: GrowthCase) -> Wording:
    leads = [
        f"a lead, not an answer: {words.rate(each.rate)} was gained "
        + (f"at {case.sources.location(each.place)}" if each.place else "outside your code")
        for each in case.line_gains[:_MOST_LEADS]
        if each.rate >= _LEAD_SHARE * case.growth.rate
    ]
    advice = (
        "halve the search: run the data pipeline alone, then the train step alone on one fixed "
        "batch, each under `tensormedic run`"
    )
    return Wording(_NO_CAUSE, {}, leads, advice, cures.RESTART)
