"""What the rules for growth with no Python holder share: the line, and the evidence for it."""

import ast

from tensormedic.analysis import words
from tensormedic.analysis.case import Case
from tensormedic.analysis.charges import Charge
from tensormedic.analysis.finding import Location
from tensormedic.inside.usercode import FRAMEWORKS
from tensormedic.recording.model import Place

_CLEAR_LEAD = 0.55  # of all that the lines gained
_ENOUGH_GROWTH = 0.15  # of the measured growth; tracing slows the program that it measures
_LOOP_CALLS = ("fit", "fit_generator")
_IDLE_CALLS = ("sleep", "join", "wait", "result")
_STEP_WORDS = ("train", "step", "gradient", "minimize", "run")
_LOADER_NAMES = ("__getitem__", "__next__", "__iter__")


def culprit(case: Case) -> Charge | None:
    """The one line that stands out, if there is one and it does any work of its own."""
    if not case.charges:
        return None
    top = case.charges[0]
    leads = top.rate >= _CLEAR_LEAD * sum(each.rate for each in case.charges)
    if top.place is None or not leads or top.rate < _ENOUGH_GROWTH * case.growth.rate:
        return None
    return None if calls_any(case, top.place, _IDLE_CALLS) else top


def calls_any(case: Case, place: Place, names: tuple[str, ...]) -> bool:
    return any(call.rpartition(".")[2] in names for call in case.sources.calls(place))


def is_whole_loop(case: Case, place: Place) -> bool:
    """A `fit` that runs once holds the pipeline, the callbacks and the step, so it tells little."""
    returned = any(line.hits >= 2 for w in case.windows for line in w.lines if line.place == place)
    return calls_any(case, place, _LOOP_CALLS) and not returned


def location(case: Case, charge: Charge) -> Location:
    assert charge.place is not None
    is_sure = charge.steady and not charge.ties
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
        f"in {watched_s:.1f} s of watching lines, this one gained {words.size(charge.bytes_per_hit)} "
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
