"""Memory grows and no rule accounts for it.

The finding gives the allocating line if one stands out, and otherwise its leads. It also covers
a job that keeps starting processes.

    tensormedic run -- python -I train.py  # -I keeps the probe out

Fix: run the data pipeline alone, then the train step alone on one fixed batch.

Facts: `bytes_per_call`, `side`, `processes`.
"""

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.leaks import line_evidence
from tensormedic.analysis.leaks.case import Claim, GrowthCase

ID = "unexplained-growth"

_LEADS = 3


def claim(case: GrowthCase) -> Claim:
    finding = Finding(ID, "problem", "memory grows, and the cause could not be found")
    probe = case.probe
    if not probe.pid:
        finding.evidence.append(
            "the probe did not run in this process, so it was seen from outside only"
        )
        finding.fix = (
            "start it under `tensormedic run`, on Python 3.6 or later, without -I, -E or -S, and "
            "let PYTHONPATH reach it"
        )
        return Claim(finding)

    gain = line_evidence.culprit(case)
    if gain is not None:
        finding.title = (
            "memory that this line allocates is never freed, and its holder could not be found"
        )
        finding.location = line_evidence.location(case, gain)
        finding.facts = line_evidence.facts(case, gain)
        finding.evidence += line_evidence.evidence(case, gain)
        finding.fix = "follow what this line makes: a library that it is handed to may keep it"
    else:
        for each in case.line_gains[:_LEADS]:
            if each.rate >= 0.1 * case.growth.rate:
                where = (
                    f"at {case.sources.location(each.place)}" if each.place else "outside your code"
                )
                finding.evidence.append(
                    f"a lead, not an answer: {words.rate(each.rate)} was gained {where}"
                )
        finding.fix = (
            "halve the search: run the data pipeline alone, then the train step alone on one fixed "
            "batch, each under `tensormedic run`"
        )
    if len(probe.census_times) < 3 or not case.line_samples:
        finding.evidence.append(
            "the run ended before a close look was complete; a longer one may tell"
        )
    elif not probe.census_complete:
        finding.evidence.append(
            "there were too many objects to walk them all, so a holder may have been missed"
        )
    return Claim(finding)
