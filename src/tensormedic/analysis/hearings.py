"""Where rules are asked. A rule joins a hearing with a decorator, so it needs no other file."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from tensormedic.analysis.doctor.environment import Environment
    from tensormedic.analysis.finding import Finding
    from tensormedic.analysis.leaks.case import Claim, GrowthCase
    from tensormedic.analysis.logs.log import Log
    from tensormedic.analysis.oom.failure import Failure
    from tensormedic.recording.model import Recording

Subject = TypeVar("Subject")
Answer = TypeVar("Answer")
_LAST = 1000


class Hearing(Generic[Subject, Answer]):
    def __init__(self) -> None:
        self._rules: list[tuple[int, bool, Callable[[Subject], Answer]]] = []

    def rule(
        self, order: int = _LAST, host_only: bool = False
    ) -> Callable[[Callable[[Subject], Answer]], Callable[[Subject], Answer]]:
        """Lower orders are asked first. `host_only` keeps a rule away from GPU memory."""

        def join(check: Callable[[Subject], Answer]) -> Callable[[Subject], Answer]:
            self._rules.append((order, host_only, check))
            self._rules.sort(key=lambda each: (each[0], each[2].__module__.split(".")[-1]))
            return check

        return join

    def answers(self, subject: Subject, on_gpu: bool = False) -> Iterator[Answer]:
        """A rule is asked only when its answer is wanted."""
        _import_rules()
        heard = (check for _, host_only, check in self._rules if not (host_only and on_gpu))
        return (check(subject) for check in heard)


@cache
def _import_rules() -> None:
    package = importlib.import_module("tensormedic.analysis.rules")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)


# Growth. These weigh what they find, and take that much of it.
WEIGHED: "Hearing[GrowthCase, list[Claim]]" = Hearing()
# These count something that keeps rising. They share what the weighed ones leave.
COUNTED: "Hearing[GrowthCase, list[Claim]]" = Hearing()
# Only the first of these that fits is heard, and only if nothing was counted.
BY_ELIMINATION: "Hearing[GrowthCase, list[Claim]]" = Hearing()

# A failed allocation: what the tensor was, and why it did not fit. The first of each is heard.
TENSOR: "Hearing[Failure, Finding | None]" = Hearing()
ARITHMETIC: "Hearing[Failure, Finding | None]" = Hearing()

# What is worth saying about a recording, whatever its verdict.
REMARKS: "Hearing[Recording, list[Finding]]" = Hearing()
# A pasted log. Causes come before the failures that they lead to.
LOG: "Hearing[Log, Finding | None]" = Hearing()
# What `doctor` found.
ENVIRONMENT: "Hearing[Environment, list[Finding]]" = Hearing()
