"""C code that your line calls takes memory, and nothing frees it.

    pixels = decoder.decode(path)  # the library's free is never called

Fix: the matching free or close call; else workers that are replaced, with
`Pool(maxtasksperchild=)`.

Facts: `bytes_per_call`, `side`.
"""

import builtins

from tensormedic.analysis import hearings, line_evidence
from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.charges import ALLOCATORS, Charge
from tensormedic.analysis.finding import Finding, fix
from tensormedic.inside.usercode import FRAMEWORKS
from tensormedic.recording.model import Place

ID = "native-leak"

_SHARE_BESIDE_OTHERS = 0.25
# These return Python objects, so memory from them has a holder, even if we did not find it.
_OBJECT_MAKERS = ("numpy", "random", "copy", "pickle", "json", "collections")
_OBJECT_METHODS = (
    "astype",
    "copy",
    "numpy",
    "tobytes",
    "tolist",
    "reshape",
    "read",
    "append",
    "mean",
)


@hearings.BY_ELIMINATION.rule(order=60, host_only=True)
def check(case: Case) -> list[Claim]:
    charge = line_evidence.culprit(case)
    return [_claim(case, charge)] if charge and _is_native(case, charge) else []


@hearings.COUNTED.rule(order=70, host_only=True)
def check_beside_others(case: Case) -> list[Claim]:
    """With no argument by elimination to lean on, the line must gain steadily and a lot."""
    total = sum(each.rate for each in case.charges)
    return [
        _claim(case, each)
        for each in case.charges[:2]
        if each.steady
        and len(case.windows) >= 2
        and each.rate >= _SHARE_BESIDE_OTHERS * max(total, case.growth.rate / 2)
        and _is_native(case, each)
        and each.place is not None
        and case.sources.calls_any(each.place, ALLOCATORS)
    ]


def _is_native(case: Case, charge: Charge) -> bool:
    if charge.place is None or charge.calls_framework or not case.inside.census_complete:
        return False
    return any(
        _may_be_native(case, charge.place, call) for call in case.sources.calls(charge.place)
    )


def _may_be_native(case: Case, place: Place, call: str) -> bool:
    root, method = call.partition(".")[0].partition("(")[0], call.rpartition(".")[2]
    package = case.sources.file(place.file).imports.get(root)
    return (
        package not in (*_OBJECT_MAKERS, *FRAMEWORKS)
        and method not in _OBJECT_METHODS
        and not hasattr(builtins, call)
    )


def _claim(case: Case, charge: Charge) -> Claim:
    assert charge.place is not None
    calls = [
        call
        for call in case.sources.calls(charge.place)
        if _may_be_native(case, charge.place, call)
    ]
    allocator = next((call for call in calls if call.rpartition(".")[2] in ALLOCATORS), None)
    if allocator is not None:
        library = allocator.rpartition(".")[0]
        free = f"{library}.free" if library else "free"
        advice = fix(
            "free the block when you are done with it:", [f"{free}(ctypes.c_void_p(address))"]
        )
    else:
        advice = (
            f"look for the close, free or release call that goes with {calls[0]}, or "
            "make its object "
            "once and reuse it. If the library itself leaks, call it in worker processes that are "
            "replaced: multiprocessing.Pool(maxtasksperchild=100)"
        )
    finding = Finding(
        ID,
        "problem",
        f"{allocator or calls[0]} takes memory outside Python, and nothing frees it",
        line_evidence.location(case, charge),
        facts=line_evidence.facts(case, charge),
        evidence=[*line_evidence.evidence(case, charge), "no variable of yours grows by that much"],
        fix=advice,
    )
    return Claim(finding, lines={charge.place})
