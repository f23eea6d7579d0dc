"""Runs the rules on a failed allocation."""

from tensormedic.analysis import classify, rules
from tensormedic.analysis.classify import Cause
from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.oom.failure import Failure


def find(failure: Failure) -> list[Cause[Notice]]:
    """Returns the root cause first, then the arithmetic, then what else the dump shows."""
    found = rules.TENSOR.first(failure), rules.ARITHMETIC.first(failure), rules.DUMP.first(failure)
    tensor, arithmetic, pile = (classify.alone(each) if each else None for each in found)
    if arithmetic and (tensor or (pile and arithmetic.id == "pool-exhausted")):
        arithmetic = classify.beside_a_cause(arithmetic)
    return list(filter(None, [tensor, arithmetic, pile]))
