"""How often a reading is worth a record. Short runs need many, and long ones need small files."""

LONGEST_INTERVAL_S = 30.0
_RISING_INTERVAL_S = 5.0
_RECORDS_PER_AGE = 300
_NEW_HIGH = 1.01
_EARLY = 0.9  # a reading that comes just before its time would otherwise wait a whole turn


class Cadence:
    """Says when a reading is due. A new high is recorded sooner, since a kill may follow it."""

    def __init__(self, now: float) -> None:
        self._born = self.last_due = now
        self._highest = 0.0

    def is_due(self, now: float, size: float) -> bool:
        longest_s = _RISING_INTERVAL_S if size > _NEW_HIGH * self._highest else LONGEST_INTERVAL_S
        if now - self.last_due < _EARLY * min((now - self._born) / _RECORDS_PER_AGE, longest_s):
            return False
        self.last_due, self._highest = now, max(self._highest, size)
        return True
