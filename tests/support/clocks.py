"""Time that passes only when a test says so."""


class Clock:
    def __init__(self):
        self.now = self._started = 1000.0

    def __call__(self):
        return self.now

    @property
    def elapsed_s(self):
        return self.now - self._started

    def ticks(self, seconds, interval_s):
        """Moves on by one interval at a time, and yields the time elapsed after each."""
        for _ in range(round(seconds / interval_s)):
            self.now += interval_s
            yield self.elapsed_s
