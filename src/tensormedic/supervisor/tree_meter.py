"""The RAM of a whole process tree, with each shared page counted once."""

import time

import psutil

from tensormedic.host import processes

_EXACT_TIME_SHARE = 0.03


class TreeMeter:
    """Measures a tree. The plain sum is cheap and never too low; the exact one is slow."""

    def __init__(self) -> None:
        self._overcount = 0
        self._counted: set[int] = set()
        self._next_exact = 0.0

    def bytes(self, members: list[psutil.Process], doubt_from: float, decide_from: float) -> int:
        """Returns the sum: exact now and then above `doubt_from`, always above `decide_from`."""
        sizes = {each: memory for each in members if (memory := processes.memory(each))}
        plain = {each: memory.private_bytes + memory.shared_bytes for each, memory in sizes.items()}
        total, pids = sum(plain.values()), {each.pid for each in plain}
        if len(plain) == 1 or total < doubt_from:
            self._overcount, self._counted = 0, set()
            return total
        began = time.monotonic()
        is_stale = pids != self._counted or began >= self._next_exact
        if is_stale or total - self._overcount >= decide_from:
            exact = sum(min(n, processes.proportional_bytes(each, n)) for each, n in plain.items())
            self._overcount, self._counted = total - exact, pids
            self._next_exact = began + (time.monotonic() - began) / _EXACT_TIME_SHARE
        return total - self._overcount
