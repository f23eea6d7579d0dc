"""What the rules for growth with no Python holder share: the line, and the evidence for it."""

import ast

from tensormedic.analysis import words
from tensormedic.analysis.case import Case
from tensormedic.analysis.charges import LOOP_CALLS, Charge
from tensormedic.analysis.finding import Location
from tensormedic.inside.usercode import FRAMEWORKS
from tensormedic.recording.model import Place

_CLEAR_LEAD = 0.55  # of all that the lines gained
_ENOUGH_GROWTH = 0.15  # of the measured growth; tracing slows the program that it measures
_CLEARED = 0.25
_STEP_WORDS = ("train", "step", "gradient", "minimize", "run")
_LOADER_NAMES = ("__getitem__", "__next__", "__iter__")


def culprit(case: Case) -> Charge | None:
    """The one line that stands out, if there is one."""
    if not case.charges:
        return None
    top = case.charges[0]
    leads = top.rate >= _CLEAR_LEAD * sum(each.rate for each in case.charges)
    if top.place is None or not leads or top.rate < _ENOUGH_GROWTH * case.growth.rate:
        return None
    return top


def fit_line(case: Case) -> Place | None:
    """The `fit` that the growth happens inside, once the user's own code in it is cleared."""
    if len(case.windows) < 2 or case.inside.gaps or not case.inside.census_complete:
        return None
    if any(each.place and each.rate >= _CLEARED * case.growth.rate for each in case.charges):
        return None
    return running_fit(case)


def running_fit(case: Case) -> Place | None:
    if not case.windows:
        return None
    shared = set.intersection(*(set(window.main_stack) for window in case.windows))
    return next((each for each in sorted(shared) if case.sources.calls_any(each, LOOP_CALLS)), None)


def location(case: Case, charge: Charge) -> Location:
    assert charge.place is not None
    # Under fit the train step allocates while the user's lines run, and blurs their totals.
    is_blurred = running_fit(case) is not None and not charge.even
    is_sure = charge.steady and not charge.ties and not is_blurred
    return case.sources.location(charge.place, "measured" if is_sure else "inferred")


def side(case: Case, charge: Charge) -> str | None:
    """Answers "the data pipeline or the train step?", where the code makes that plain."""
    assert charge.place is not None
    file = case.sources.file(charge.place.file)
    statement = file.statement(charge.place.line)
    function = file.function_of(statement) if statement else None
    calls = [call.rpartition(".")[2] for call in case.sources.calls(charge.place)]
    if charge.calls_framework and any(word in call for call in calls for word in _STEP_WORDS):
        return "train step"
    yields = function is not None and any(isinstance(n, ast.Yield) for n in ast.walk(function))
    iterates = isinstance(statement, ast.For) or "next" in calls
    if yields or iterates or charge.place.function in _LOADER_NAMES:
        return "data pipeline"
    return None


def evidence(case: Case, charge: Charge) -> list[str]:
    total = sum(each.rate for each in case.charges)
    watched_s = sum(window.seconds for window in case.windows)
    found = [
        f"in {watched_s:.1f} s of watching lines, this one gained "
        f"{words.size(charge.bytes_per_hit)} "
        f"each time it ran that nothing freed, {charge.rate / total:.0%} of what all lines gained"
    ]
    where = side(case, charge)
    if where is not None:
        other = "data pipeline" if where == "train step" else "train step"
        found.append(f"it is the {where}, not the {other}")
    elif not charge.calls_framework and not FRAMEWORKS.isdisjoint(case.inside.versions):
        found.append("it is not the train step: this line does not call TensorFlow")
    for tie in sorted(charge.ties):
        found.append(
            f"{case.sources.location(tie)} allocates as much and one of the two is freed, "
            "so check that line too"
        )
    return found


def facts(case: Case, charge: Charge) -> dict[str, object]:
    return {"bytes_per_call": round(charge.bytes_per_hit), "side": side(case, charge)}
