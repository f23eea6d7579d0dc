"""C code that your line calls takes memory, and nothing frees it.

    pixels = decoder.decode(path)  # the library's free is never called

Fix: the matching free or close call; else workers that are replaced, with
`Pool(maxtasksperchild=)`.

Facts: `bytes_per_call`, `side`.
"""

import builtins
from dataclasses import dataclass

from tensormedic.analysis.evidence import Wording, fix
from tensormedic.analysis.leaks import line_evidence
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence
from tensormedic.analysis.leaks.line_gains import ALLOCATORS, LineGain
from tensormedic.analysis.patch import Patches
from tensormedic.analysis.patches import releases
from tensormedic.recording.model import Place
from tensormedic.runtime.shared.terms import FRAMEWORKS

# Beside another cause, a line must have this much of what all lines gained.
_SHARE_BESIDE_OTHERS = 0.25
# These return Python objects, so memory from them has a holder, even if we did not find it.
_OBJECT_MAKERS = ("numpy", "random", "copy", "pickle", "json", "collections")
_CONVERSIONS = ("astype", "copy", "numpy", "tobytes", "tolist", "reshape")
_OBJECT_METHODS = (*_CONVERSIONS, "read", "append", "mean")


@dataclass(frozen=True)
class NativeLeak(LeakEvidence):
    case: GrowthCase
    gain: LineGain
    call: str

    def patches(self) -> Patches:
        return [releases.free(self.case.program, self.case.program.at(self.gain.place))]

    def word(self) -> Wording:
        library, dot, function = self.call.rpartition(".")
        advice = (
            f"look for the close, free or release call that goes with {self.call}, or make its "
            "object once and reuse it. If the library itself leaks, call it in worker processes "
            "that are replaced: multiprocessing.Pool(maxtasksperchild=100)"
        )
        imported = (
            dict(self.case.sources.file(self.gain.place.file).imports) if self.gain.place else {}
        )
        if function not in ALLOCATORS and library and library.partition(".")[0] not in imported:
            advice = (
                f"{library} may be what keeps it: make a new one for each pass, or look for its "
                "close, clear or release method. If that does not help, make the call in worker "
                "processes that are replaced: multiprocessing.Pool(maxtasksperchild=100)"
            )
        if function in ALLOCATORS:
            free = f"{library}{dot}free(ctypes.c_void_p(address))"
            advice = fix("free the block when you are done with it:", [free])
        title = f"{self.call} takes memory outside Python, and nothing frees it"
        told = line_evidence.wording(self.case, self.gain, title, advice)
        return told.plus(line_evidence.no_holder(self.case))


def check(case: GrowthCase) -> NativeLeak | None:
    gain = line_evidence.culprit(case)
    return _native(case, gain) if gain else None


def check_beside_others(case: GrowthCase) -> list[NativeLeak | None]:
    """Finds a call of malloc that gains steadily and a lot, since nothing has been eliminated."""
    total = max(sum(each.rate for each in case.line_gains), case.growth.rate / 2)
    return [
        _native(case, each)
        for each in case.line_gains[:2]
        if each.steady and len(case.line_samples) >= 2 and each.rate >= _SHARE_BESIDE_OTHERS * total
        if each.place is not None and case.sources.calls_any(each.place, ALLOCATORS)
    ]


def _native(case: GrowthCase, gain: LineGain) -> NativeLeak | None:
    if gain.place is None or gain.calls_framework or not case.probe.census_complete:
        return None
    calls = [e for e in case.sources.calls(gain.place) if _may_be_native(case, gain.place, e)]
    call = max(calls, key=lambda each: each.rpartition(".")[2] in ALLOCATORS, default=None)
    location = line_evidence.location(case, gain)
    return NativeLeak(case, gain, call, location=location, lines={gain.place}) if call else None


def _may_be_native(case: GrowthCase, place: Place, call: str) -> bool:
    root, method = call.partition(".")[0].partition("(")[0], call.rpartition(".")[2]
    package = dict(case.sources.file(place.file).imports).get(root)
    is_python = method in _OBJECT_METHODS or hasattr(builtins, call)
    return not is_python and package not in (*_OBJECT_MAKERS, *FRAMEWORKS)
