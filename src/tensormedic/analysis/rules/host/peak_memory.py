"""The most memory that the run used, in RAM or in one of TensorFlow's pools on a GPU.

With ample room it is `normal`, and `report --peak` lists its parts. From 75% of the room it is a
`warning`. From 90%, or if the job died there, it is a `problem`, unless a leak or another finding
is the reason. The line is the one to change, which may be earlier than that of the peak.

    images = images.astype("float32") / 255

Fix: it depends on the cause; the page Peaks of the docs lists them.

Facts: `memory`, `peak_bytes`, `parts`, `time`, `peak_location`, `room_bytes`, `cause`,
`saved_bytes`.
"""

import re
from dataclasses import asdict, dataclass, replace

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Wording
from tensormedic.analysis.patch import Patches
from tensormedic.analysis.peak import remedies
from tensormedic.analysis.peak.peak import Peak
from tensormedic.analysis.peak.pressure import PeakEvidence

_LARGEST_TOLD = 2
_WORTH_SAVING = 256 * words.MIB
_DETAILS = re.compile(r"(?:[:,] | and other| at (?=\S+:\d+$)).*")
_CREPT = (
    "most of it came over many steps, too quickly to tell whether it is a leak; a run with more "
    "room would show that"
)
_MOSTLY = 0.7
_ONLY_LIBRARIES = "the libraries alone take most of this, so the job needs more room"
_UNTOLD = (
    "no one line could be shown to be the cause. Load data in batches, and shrink the batch, "
    "buffers and the number of workers"
)


@dataclass(frozen=True, kw_only=True)
class Explained(PeakEvidence):
    def word(self) -> Wording:
        peak, remedy = self.peak, self.remedy
        told = replace(self.word_beside_a_cause(), fix=_UNTOLD)
        if peak.has_run_out:
            told = told.plus("it ended there, so it may need much more")
        if any(each.doing == "creep" for each in peak.parts[:1]):
            told = told.plus(_CREPT)
        if remedy is None:
            is_all_imports = peak.bytes_of("framework") >= _MOSTLY * peak.bytes
            return replace(told, fix=_ONLY_LIBRARIES) if is_all_imports else told
        about = "at least" if peak.has_run_out else "about"
        return replace(
            told,
            title=f"{self._height()}. {self._culprit()}: {remedy.cause}",
            fix=f"{remedy.fix}\nThat saves {about} {words.size(remedy.saved_bytes)}.",
        )

    def patches(self) -> Patches:
        return self.remedy.patches() if self.remedy else []

    def word_beside_a_cause(self) -> Wording:
        rows = (f"\n    {words.size(each.bytes):>8}  {each.name}" for each in self.peak.parts)
        return Wording(self._height(), self._facts(), ["it was made of:" + "".join(rows)])

    def word_briefly(self) -> Wording:
        named = [each for each in self.peak.parts if each.kind != "rest"][:_LARGEST_TOLD]
        told = " and ".join(f"{_DETAILS.sub('', e.name)} ({words.size(e.bytes)})" for e in named)
        notes = [f"most is {told}; `report --peak` lists all"] if told else []
        remedy, advice = self.remedy, None
        if remedy and remedy.saved_bytes >= _WORTH_SAVING:
            lower = f"none is needed here. For a smaller machine, change {self.location}"
            advice = f"{lower}: {remedy.cause}.\n{self.word().fix}"
        return Wording(self._height(), self._facts(), notes, advice)

    def _height(self) -> str:
        peak = self.peak
        told = f"{peak.name} peaked at {words.size(peak.bytes)} after {words.duration(peak.age_s)}"
        if peak.at:
            told += f", {'at' if peak.at.is_seen else 'near'} {peak.location(peak.at)}"
        if peak.ceiling_bytes:
            told += f", with room for {words.size(peak.ceiling_bytes)}"
        return told

    def _culprit(self) -> str:
        peak, remedy = self.peak, self.remedy
        is_the_same = remedy and peak.at and remedy.origin.place == peak.at.place
        return "That line is the cause" if is_the_same else f"The cause is {self.location}"

    def _facts(self) -> dict[str, object]:
        peak, remedy = self.peak, self.remedy
        return {
            "memory": peak.memory,
            "peak_bytes": peak.bytes,
            "parts": [{"name": e.name, "kind": e.kind, "bytes": e.bytes} for e in peak.parts],
            "time": round(peak.time, 3),
            "peak_location": peak.at and asdict(peak.location(peak.at)),
            "room_bytes": peak.ceiling_bytes,
            "cause": remedy and remedy.name,
            "saved_bytes": remedy and remedy.saved_bytes,
        }


def check(peak: Peak) -> Explained:
    remedy = remedies.best(peak)
    origin = remedy.origin if remedy else peak.at
    return Explained(
        peak=peak,
        remedy=remedy,
        location=peak.location(origin) if origin else None,
        holder=remedy.holder if remedy else None,
    )
