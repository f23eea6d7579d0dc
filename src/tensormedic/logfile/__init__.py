"""From a file as people save it to clean lines of bounded size. Private."""

from tensormedic.logfile import condense, decode, tidy
from tensormedic.logfile.tidy import Pasted

__all__ = ["Pasted", "read"]


def read(name: str) -> Pasted:
    """`name` is a path, or "-" for standard input."""
    source = decode.Source(name)
    data, was_condensed = condense.condense(source.blocks())
    pasted = tidy.tidy(source.text(data))
    pasted.gaps = source.gaps + [condense.GAP] * was_condensed
    return pasted
