"""Decides when a running job's diagnosis is sure enough to interrupt its output, once."""

from tensormedic.analysis import timeline, words
from tensormedic.analysis.finding import Report
from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.recording.model import Recording

# How long the same diagnosis must hold. Loading a data set grows just as a leak does, so
# growth before any training step has to last much longer, as does growth with no cause, and
# a list that the end of the epoch may empty.
_SURE_AFTER_S = 20.0
_UNSURE_AFTER_S = 10 * words.MINUTE
_URGENT_S = 2 * words.MINUTE


class EarlyWarning:
    def __init__(self) -> None:
        self._given = False
        self._diagnosis: set[str] | None = None
        self._since = 0.0

    def review(self, recording: Recording) -> Report | None:
        if self._given or not recording.headroom:
            return None
        now = recording.headroom.times[-1]
        report = diagnose([recording])
        if report.verdict != "leak" and not report.figures.overfills:
            self._diagnosis = None
            return None
        diagnosis = {each.id for each in report.findings if each.severity == "problem"}
        if diagnosis != self._diagnosis:
            self._diagnosis, self._since = diagnosis, now
            return None
        is_training, pace = any(map(timeline.stepping, recording.probes)), report.figures.pace
        wait_s = _SURE_AFTER_S if is_training and report.figures.is_cause_sure else _UNSURE_AFTER_S
        if pace and pace.seconds_left and pace.seconds_left[0] < _URGENT_S:
            wait_s = min(_SURE_AFTER_S, pace.seconds_left[0] / 10)
        self._given = now - self._since >= wait_s
        return report if self._given else None
