"""Keeps the readings that tell which lines took the memory that a process holds now."""

from typing import NamedTuple

# Memory has moved if it differs by this many bytes, and by this share of the most so far.
_MOVE_BYTES, _MOVE_SHARE = 4 * 1024 * 1024, 0.01


class Point(NamedTuple):
    time: float
    bytes: int
    spot: int | None  # where the main thread was, if memory had risen and that could be read


class Trail:
    """A fall takes back the rises above it, so the steps of a steady loop leave nothing behind."""

    def __init__(self) -> None:
        self._points: list[Point] = []
        self._taken_bytes = 0
        self.level = self._highest = 0

    def has_moved(self, size: int) -> bool:
        return abs(size - self.level) >= max(_MOVE_BYTES, _MOVE_SHARE * self._highest)

    def add(self, point: Point) -> None:
        points = self._points
        if point.bytes < self.level:
            above = []
            while points and points[-1].bytes > point.bytes:
                above.append(points.pop())
            # What stays of the lowest of those rises is still its line's.
            is_partly_kept = above and point.bytes > (
                points[-1].bytes if points else self._taken_bytes
            )
            point = above[-1]._replace(bytes=point.bytes) if is_partly_kept else point
        elif point.spot is not None and [each.spot for each in points[-2:]] == [point.spot] * 2:
            points.pop()  # the first and the last of one line's readings are enough
        points.append(point)
        self.level, self._highest = point.bytes, max(self._highest, point.bytes)

    def take(self) -> list[Point]:
        """Returns the points that have not been recorded yet."""
        points, self._points, self._taken_bytes = self._points, [], self.level
        return points
