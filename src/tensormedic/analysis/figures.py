"""Sizes and shapes as logs print them."""

import math
import re

from tensormedic.runtime.shared.terms import tensor_bytes

NUMBER = r"\d{1,20}(?:[.,]\d{0,6})?"
SIZE = rf"{NUMBER} ?(?:[KMGTP]i?)?B"

_SIZE_PARTS = re.compile(rf"({NUMBER}) ?([kKmMgGtTpP]?)")
_TYPE_NAMES = {"float": "float32", "double": "float64", "half": "float16", "int": "int32"}


def to_bytes(text: str, bare_unit: int = 1) -> int:
    """Reads a size. Every tool in a log counts in powers of 1024, TensorFlow's "MB" too."""
    found = _SIZE_PARTS.match(text)
    if found is None:
        return 0
    unit = 1024 ** ("kmgtp".index(found[2].lower()) + 1) if found[2] else bare_unit
    is_whole = text.isdecimal() and len(text) <= 20
    return int(text) * unit if is_whole else round(float(found[1].replace(",", ".")) * unit)


def size_at(text: str, *patterns: str) -> int | None:
    """Returns the size in the first group of the first pattern that matches."""
    found = next(filter(None, (re.search(pattern, text) for pattern in patterns)), None)
    return to_bytes(found[1]) if found else None


def to_shape(text: str) -> list[int]:
    return [int(length) for length in re.findall(r"\d{1,19}", text)[:16]]


def dtype_name(printed: str) -> str:
    return _TYPE_NAMES.get(printed.lower(), printed.lower())


def shape_bytes(shape: list[int], dtype: str) -> int | None:
    element = tensor_bytes([], dtype)
    return None if element is None else element * math.prod(shape)


def flow(text: str) -> str:
    """Joins a text into one line with single spaces, so that line breaks hide no phrase."""
    return " ".join(text.split()) + (" " if text[-1:].isspace() else "")
