"""C code that your line calls takes memory, and nothing frees it.

    pixels = decoder.decode(path)  # the library's free is never called

Fix: the matching free or close call; else workers that are replaced, with
`Pool(maxtasksperchild=)`.

Facts: `bytes_per_call`, `side`.
"""

import builtins

from tensormedic.analysis import hearings
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.leaks import line_evidence
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.analysis.leaks.line_gains import ALLOCATORS, LineGain
from tensormedic.recording.model import Place
from tensormedic.runtime.shared.terms import FRAMEWORKS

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
def check(case: GrowthCase) -> list[Claim]:
    gain = line_evidence.culprit(case)
    return [_claim(case, gain)] if gain and _is_native(case, gain) else []


@hearings.COUNTED.rule(order=70, host_only=True)
def check_beside_others(case: GrowthCase) -> list[Claim]:
    """With no argument by elimination to lean on, the line must gain steadily and a lot."""
    total = sum(each.rate for each in case.line_gains)
    return [
        _claim(case, each)
        for each in case.line_gains[:2]
        if each.steady
        and len(case.line_samples) >= 2
        and each.rate >= _SHARE_BESIDE_OTHERS * max(total, case.growth.rate / 2)
        and _is_native(case, each)
        and each.place is not None
        and case.sources.calls_any(each.place, ALLOCATORS)
    ]


def _is_native(case: GrowthCase, gain: LineGain) -> bool:
    if gain.place is None or gain.calls_framework or not case.probe.census_complete:
        return False
    return any(_may_be_native(case, gain.place, call) for call in case.sources.calls(gain.place))


def _may_be_native(case: GrowthCase, place: Place, call: str) -> bool:
    root, method = call.partition(".")[0].partition("(")[0], call.rpartition(".")[2]
    package = case.sources.file(place.file).imports.get(root)
    return (
        package not in (*_OBJECT_MAKERS, *FRAMEWORKS)
        and method not in _OBJECT_METHODS
        and not hasattr(builtins, call)
    )


def _claim(case: GrowthCase, gain: LineGain) -> Claim:
    assert gain.place is not None
    calls = [
        call for call in case.sources.calls(gain.place) if _may_be_native(case, gain.place, call)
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
        line_evidence.location(case, gain),
        facts=line_evidence.facts(case, gain),
        evidence=[*line_evidence.evidence(case, gain), "no variable of yours grows by that much"],
        fix=advice,
    )
    return Claim(finding, lines={gain.place})
