"""Finds the line of an instruction in a code object of any Python from 3.6 on."""

from collections.abc import Iterator

# From Python 3.11, the kinds of entry that say something of the line.
_ONE_LINE = range(10, 13)
_WITH_A_NUMBER = (13, 14)
_NO_LINE = -128


def line_at(table: bytes, first_line: int, offset: int, python: tuple[int, int]) -> int:
    """`offset` is in bytes from the start of the bytecode."""
    line, end = first_line, 0
    for length, change in _spans(table, python):
        line, end = line + change, end + length
        if offset < end:
            break
    return line


def _spans(table: bytes, python: tuple[int, int]) -> Iterator[tuple[int, int]]:
    """Yields each stretch of bytecode: its length, and how its line differs from the last one's."""
    if python >= (3, 11):
        return _locations(table)
    lengths, changes = table[::2], memoryview(table).cast("b")[1::2].tolist()
    if python == (3, 10):
        return zip(lengths, (0 if each == _NO_LINE else each for each in changes), strict=False)
    return zip([*lengths, 0], [0, *changes], strict=False)


def _locations(table: bytes) -> Iterator[tuple[int, int]]:
    for index, byte in enumerate(table):
        if byte & 0x80:  # only the first byte of an entry has this bit
            kind = byte >> 3 & 15
            change = kind - _ONE_LINE.start if kind in _ONE_LINE else 0
            if kind in _WITH_A_NUMBER:
                change = _signed_number(table[index + 1 : index + 7])
            yield 2 * ((byte & 7) + 1), change


def _signed_number(digits: bytes) -> int:
    value = 0
    for place, digit in enumerate(digits):
        value |= (digit & 63) << 6 * place
        if not digit & 64:
            break
    return -(value >> 1) if value & 1 else value >> 1
