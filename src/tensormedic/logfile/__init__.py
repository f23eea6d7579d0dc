"""Turns a file, as people save it, into clean lines of bounded size. Private."""

from tensormedic.logfile import condense, decode, tidy
from tensormedic.logfile.tidy import Pasted

__all__ = ["Pasted", "read"]


def read(name: str, phrases: set[str]) -> Pasted:
    """Reads a path, or "-" for standard input. A long log is kept only around the phrases."""
    source = decode.Source(name)
    data, was_condensed = condense.condense(source.blocks(), phrases)
    pasted = tidy.tidy(source.text(data))
    pasted.gaps = source.gaps + [condense.GAP] * was_condensed
    return pasted
