"""Finds objects that each refer to the one before, through a function or a method in between."""

import ast
import re
from dataclasses import dataclass

from tensormedic.analysis.evidence import Wording
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence
from tensormedic.recording.model import Holder

_REPEATED_LINK = re.compile(r"(.*?)\.(\w+)(?:\.\2){3,}")


@dataclass(frozen=True)
class Chain(LeakEvidence):
    link: str

    def word(self) -> Wording:
        return Wording(
            f"{self.holder} leads to the object before, and so to all earlier ones",
            {"held_bytes": self.held_bytes},
            [f"each object's {self.link} leads to another with a {self.link} of its own"],
            f"cut the link once an object's work is done: set its {self.link} to None. If that "
            "held a handler or hook that the object replaced, put the old one back first",
        )


def behind(case: GrowthCase, holder: Holder, found: LeakEvidence) -> Chain | None:
    """Takes the evidence of a holder that no line was seen to add to."""
    match = _REPEATED_LINK.match(holder.path)
    if match is None or found.location is not None:
        return None
    places = [
        file.place(node)
        for file, node in case.sources.nodes()
        if isinstance(node, ast.Assign) and not isinstance(node.value, ast.Constant)
        if any(isinstance(each, ast.Attribute) and each.attr == match[2] for each in node.targets)
    ]
    return Chain(
        match[2],
        location=case.sources.location(places[0], "inferred") if len(places) == 1 else None,
        holder=f"{match[1]}.{match[2]}",
        bytes_per_s=found.bytes_per_s,
        held_bytes=found.held_bytes,
    )
