"""Runs rules, and keeps a fault in one from stopping the others."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from types import ModuleType
from typing import Any, Generic, TypeVar

from tensormedic.analysis.evidence import Evidence, Rule
from tensormedic.analysis.finding import Memory, Severity

Subject = TypeVar("Subject")
Found = TypeVar("Found", bound=Evidence)

_faults: ContextVar[dict[Rule, str]] = ContextVar("faults")


@contextmanager
def noting_faults() -> Iterator[dict[Rule, str]]:
    """Collects a "not measured" line for each rule that raises within the block."""
    token = _faults.set({})
    try:
        yield _faults.get()
    finally:
        _faults.reset(token)


@contextmanager
def guarded(rule: Rule) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        fault = f"{rule.id} (its rule met {type(error).__name__}, which is a bug in tensormedic)"
        _faults.get()[rule] = fault


def module_of(rule: Rule) -> ModuleType:
    return importlib.import_module("tensormedic.analysis.rules." + rule.path.rpartition(".")[0])


class RuleSet(Generic[Subject, Found]):
    """The rules that take one kind of subject. Each returns evidence, a list of it, or None."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []

    def rule(self, path: str, worst: Severity, **traits: Any) -> Rule:
        self.rules.append(Rule(path, worst, **traits))
        return self.rules[-1]

    def run(self, subject: Subject, memory: Memory | None = None) -> list[Found]:
        return list(self._each(subject, memory))

    def first(self, subject: Subject, memory: Memory | None = None) -> Found | None:
        return next(self._each(subject, memory), None)

    def has_failed(self) -> bool:
        return not _faults.get().keys().isdisjoint(self.rules)

    def _each(self, subject: Subject, memory: Memory | None) -> Iterator[Found]:
        for rule in (each for each in self.rules if each.only in (None, memory)):
            found = []
            with guarded(rule):
                answer = getattr(module_of(rule), rule.path.rpartition(".")[2])(subject)
                answers = answer if isinstance(answer, list) else [answer]
                found = [replace(each, rule=rule) for each in answers if each]
            yield from found
