"""Decides when a running job's diagnosis is sure enough to interrupt its output, once."""

from tensormedic.analysis import timeline, words
from tensormedic.analysis.finding import Report
from tensormedic.analysis.rules.leaks import retained_objects, unexplained_growth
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
        self._diagnosis: tuple[object, ...] | None = None
        self._since = 0.0

    def review(self, recording: Recording) -> Report | None:
        if self._given or not recording.headroom:
            return None
        now = recording.headroom.times[-1]
        report = diagnose([recording])
        if report.verdict != "leak":
            self._diagnosis = None
            return None
        causes = [each for each in report.findings if each.severity == "problem"]
        diagnosis = tuple(sorted({each.id for each in causes}))
        if diagnosis != self._diagnosis:
            self._diagnosis, self._since = diagnosis, now
            return None
        is_training = any(timeline.stepping(each.probe) for each in recording.processes)
        is_explained = any(
            each.id != unexplained_growth.ID and retained_objects.EMPTIED_FACT not in each.facts
            for each in causes
        )
        seconds_left = report.facts.get("seconds_left")
        wait_s = _SURE_AFTER_S if is_training and is_explained else _UNSURE_AFTER_S
        if isinstance(seconds_left, list) and seconds_left[0] < _URGENT_S:
            wait_s = min(wait_s, _SURE_AFTER_S, seconds_left[0] / 10)
        self._given = now - self._since >= wait_s
        return report if self._given else None
