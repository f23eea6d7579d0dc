"""Puts the patches of a report's findings together, into the candidates for the whole job."""

from dataclasses import dataclass
from functools import reduce

from tensormedic.analysis.finding import Report
from tensormedic.analysis.patch import Patch, applied, joined, told_as_one


@dataclass(frozen=True)
class Candidate:
    """`texts` has the new text of each file that is changed."""

    patch: Patch
    texts: dict[str, str]

    def then(self, later: "Candidate") -> "Candidate":
        return Candidate(told_as_one([self.patch, later.patch]), self.texts | later.texts)


def candidates(report: Report, sources: dict[str, str], allow_unsafe: bool) -> list[Candidate]:
    """Returns the first patch of every finding as one, and then each other patch in its place."""
    offered = ([e for e in each.patches if e.safe or allow_unsafe] for each in report.findings)
    choices = [each for each in offered if each]
    firsts = [each[0] for each in choices]
    sets = [firsts] * bool(firsts) + [
        [other, *firsts[:place], *firsts[place + 1 :]]
        for place, patches in enumerate(choices)
        for other in patches[1:]
    ]
    whole = (reduce(lambda so_far, more: joined(so_far, more) or so_far, each) for each in sets)
    return [Candidate(each, applied(each.edits, sources)) for each in whole]
