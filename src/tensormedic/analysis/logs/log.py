"""A pasted log, as the rules search and quote it."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from tensormedic.analysis.oom import failure
from tensormedic.analysis.oom.failure import Failure
from tensormedic.logfile import Pasted
from tensormedic.runtime.store import redact

QUOTE_START = "the log says: "
_TENSORFLOW_PREFIX = re.compile(r"^.{0,200}?\.(?:cc|h):\d+\] ")
_QUOTED, _QUOTED_BEFORE = 220, 60


class Log:
    """A log whose `text` is one line with single spaces, so that line breaks hide no phrase."""

    def __init__(self, pasted: Pasted) -> None:
        spaced = (" ".join(line.split()) for line in pasted.lines)
        rows = list(zip(spaced, pasted.senders, strict=True))
        self.lines = [line for line, _ in rows if line]
        self._senders = [sender for line, sender in rows if line]
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        ends_whole = bool(rows) and not rows[-1][0]
        self.text = " ".join(self.lines) + " " * ends_whole

    def find(self, pattern: str, start: int = 0) -> re.Match[str] | None:
        return re.compile(pattern).search(self.text, start)

    def find_all(self, pattern: str) -> list[re.Match[str]]:
        return list(re.finditer(pattern, self.text))

    def find_line(self, pattern: str) -> re.Match[str] | None:
        """Returns the first whole line that matches."""
        compiled = re.compile(pattern)
        spans = zip(self._starts, self.lines, strict=False)
        found = (compiled.fullmatch(self.text, start, start + len(line)) for start, line in spans)
        return next(filter(None, found), None)

    def _line_index(self, found: re.Match[str]) -> int:
        return min(bisect_right(self._starts, found.start()), len(self.lines)) - 1

    def sender(self, found: re.Match[str]) -> str:
        return self._senders[self._line_index(found)]

    def line_before(self, found: re.Match[str]) -> str:
        """Returns up to 80 characters that precede a match on its own line."""
        start = max(self._starts[self._line_index(found)], found.start() - 80)
        return self.text[start : found.start()]

    def line_after(self, found: re.Match[str]) -> str | None:
        """Returns the next line, if the match ends its own."""
        index = self._line_index(found) + 1
        is_last_on_line = self._starts[index] == found.end() + 1
        return self.lines[index] if is_last_on_line and index < len(self.lines) else None

    def quote(self, found: re.Match[str]) -> str:
        """Quotes the line that a match lies in, masked and without TensorFlow's prefix."""
        start = max(self._starts[self._line_index(found)], found.start() - 200)
        end = self._starts[min(bisect_right(self._starts, found.end() - 1), len(self.lines))] - 1
        before = _TENSORFLOW_PREFIX.sub("", self.text[start : found.start()])
        after = self.text[found.start() : min(end, found.start() + 2 * _QUOTED)]
        line = redact.output(before[-_QUOTED_BEFORE:] + after)
        opening = "..." if len(before) > _QUOTED_BEFORE else ""
        return f"{QUOTE_START}{opening}{line[:_QUOTED]}{'...' if len(line) > _QUOTED else ''}"

    @cached_property
    def failure(self) -> Failure | None:
        """The first allocation that failed."""
        return failure.parse(self.text)
