"""Sizes as people type them."""

import operator
import re

_NUMBER_AND_UNIT = re.compile(r"([0-9][0-9_]*(?:[.,][0-9]*)?|[.,][0-9]+)(e[0-9]{1,2})?\s*(.*)")
_UNIT = re.compile(
    r"(?:([kmgt])i?|(kilo|kibi|mega|mebi|giga|gibi|gig|meg|tera|tebi))?(?:b|bytes?|s)?"
)
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
# No card or machine has this many MiB, so a bare number from here on can only be bytes.
_SMALLEST_BARE = 2**24
_EXAMPLES = 'such as "4GiB", "500MiB" or "50%"'


class Quantity:
    """A number of bytes, or a share of a whole that is known later. GB means GiB, as in Docker."""

    def __init__(self, typed: object) -> None:
        self.share: "float | None" = None
        self._bytes = 0
        if isinstance(typed, str):
            self._parse(typed)
        elif isinstance(typed, float):
            self._take_bare(typed, typed)
        elif hasattr(typed, "__index__") and not isinstance(typed, bool):
            self._take_bare(operator.index(typed), typed)
        else:
            raise ValueError("%r is not a size; give one %s" % (typed, _EXAMPLES))

    def bytes_of(self, whole: int) -> int:
        return self._bytes if self.share is None else int(self.share * whole)

    def _parse(self, text: str) -> None:
        found = _NUMBER_AND_UNIT.fullmatch(text.strip().lower())
        unit = found and _UNIT.fullmatch(found.group(3))
        if found is None or not (unit or found.group(3) == "%") or found.group(3) == "s":
            raise ValueError("%r is not a size; give one %s" % (text, _EXAMPLES))
        digits = found.group(1)
        if _THOUSANDS.fullmatch(digits):
            raise ValueError(
                "%r could mean %s or %s; write one of those"
                % (text, text.replace(",", ""), text.replace(",", "."))
            )
        number = float(digits.replace("_", "").replace(",", ".") + (found.group(2) or ""))
        if not unit:
            if not 0 < number <= 100:
                raise ValueError("%r must be above 0%% and at most 100%%" % text)
            self.share = number / 100
        elif not unit.group():
            self._take_bare(number, text)
        else:
            prefix = (unit.group(1) or unit.group(2) or " ")[0]
            size = number * 1024 ** " kmgt".index(prefix)
            if not 1 <= size < float("inf"):
                raise ValueError("%r is not a size; give one above 0, %s" % (text, _EXAMPLES))
            self._bytes = int(size)

    def _take_bare(self, number: float, typed: object) -> None:
        if not 0 < number < float("inf"):
            raise ValueError("%r is not a size; give one above 0, %s" % (typed, _EXAMPLES))
        if number < _SMALLEST_BARE:
            likely = "%g%%" % (100 * number) if number <= 1 else "%gGiB" % number
            likely = "%dMiB" % number if number > 200 else likely
            raise ValueError('%r has no unit; add one, as in "%s"' % (typed, likely))
        self._bytes = int(number)
