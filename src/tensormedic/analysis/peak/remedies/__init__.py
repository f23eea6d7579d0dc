"""Chooses the one change that lowers a peak most."""

from tensormedic.analysis.peak.peak import Peak, Remedy
from tensormedic.analysis.peak.remedies import arrays, feeding, model

# A change that saves less of the peak than this is not worth naming.
_SMALLEST_SHARE = 0.1
# How much more a general change must save than one for a named fault, to be preferred.
_GENERAL_HANDICAP = 4
# The line on which a job died had not yet taken all that it wanted.
_UNFINISHED_FACTOR = 2


def best(peak: Peak) -> Remedy | None:
    def worth(remedy: Remedy) -> float:
        is_unfinished = peak.has_run_out and peak.at and remedy.origin.place == peak.at.place
        saved = remedy.saved_bytes * (_UNFINISHED_FACTOR if is_unfinished else 1)
        return saved / (_GENERAL_HANDICAP if remedy.is_general else 1)

    every = [*arrays.remedies(peak), *feeding.remedies(peak), *model.remedies(peak)]
    least = _SMALLEST_SHARE * (peak.bytes - peak.bytes_of("framework"))
    return max((each for each in every if each.saved_bytes >= least), key=worth, default=None)
