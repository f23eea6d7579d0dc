"""The word stage: turns a classified cause into a finding."""

from dataclasses import replace

from tensormedic.analysis.classify import Cause
from tensormedic.analysis.evidence import Evidence, Rule, Wording
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.patch import Patch
from tensormedic.analysis.rule_set import guarded


def wording(cause: Cause[Evidence]) -> Wording:
    evidence = cause.evidence
    with guarded(evidence.rule):
        if "ample-room" in cause.excuses:
            return evidence.word_briefly()
        is_secondary = not cause.excuses.isdisjoint(["explained", "not-the-reason"])
        return evidence.word_beside_a_cause() if is_secondary else evidence.word()
    return Wording(f"it could not be described; see `tensormedic explain {cause.id}`")


def finding(cause: Cause[Evidence], told: Wording | None = None) -> Finding:
    """Makes the finding, in the words of its rule unless others are given."""
    told, found = told or wording(cause), cause.evidence
    where, facts = (found.location, found.holder), dict(told.facts)
    made = Finding(cause.id, cause.severity, told.title, *where, facts, told.notes, told.fix)
    return replace(made, patches=_patches(cause))


def _patches(cause: Cause[Evidence]) -> list[Patch]:
    """A minor leak is patched too, since it would be all that is left to see."""
    if cause.excuses <= {"minor"} and cause.severity != "normal":
        with guarded(Rule(f"patches.a_patch_for_{cause.id}")):
            found = dict.fromkeys(filter(None, cause.evidence.patches()))
            return sorted(found, key=lambda each: not each.safe)
    return []
