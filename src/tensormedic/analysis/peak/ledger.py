"""Hands out the bytes that a process held at its peak, each of them once."""

from collections.abc import Callable
from dataclasses import replace

from tensormedic.analysis.peak.rises import Rise


class Ledger:
    """A size that is known, such as an array's, may claim only what some line was seen to take.

    So an array from `np.zeros` counts with the pages that were written, and the parts add up.
    """

    def __init__(self, held: list[Rise]) -> None:
        self._left = list(held)

    @property
    def left(self) -> list[Rise]:
        return [each for each in self._left if each.bytes]

    def claim(self, size: float, *choices: Callable[[Rise], bool]) -> int:
        """Takes from the rises that fit the first choice, then the second. Returns what it got."""
        wanted = round(size)
        for fits in choices:
            for index in reversed(range(len(self._left))):
                rise = self._left[index]
                if wanted > 0 and rise.bytes and fits(rise):
                    taken = min(wanted, rise.bytes)
                    self._left[index], wanted = (
                        replace(rise, bytes=rise.bytes - taken),
                        wanted - taken,
                    )
        return round(size) - wanted


def doing(*works: str) -> Callable[[Rise], bool]:
    return lambda rise: rise.spot.doing in works
