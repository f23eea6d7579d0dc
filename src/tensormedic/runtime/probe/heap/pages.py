"""Tells how much of an array has been written to, since the rest takes no memory on Linux."""

import sys

from ...shared.meters import ctypes
from .. import fields
from . import containers
from .anatomy import ARRAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .things import Thing

_SAMPLED_PAGES = 100
_CAN_TELL = fields.AVAILABLE and sys.platform.startswith("linux")

if _CAN_TELL:
    _libc = ctypes.PyDLL(None)
    _PAGE_BYTES = _libc.getpagesize()
    _libc.mincore.argtypes = ctypes.c_size_t, ctypes.c_size_t, ctypes.c_char_p


def written_share(array: "Thing") -> float:
    """Asks the kernel about some pages. The address is never followed, so it may be stale."""
    base = array.anatomy.base
    if not _CAN_TELL or array.anatomy.kind != ARRAY:
        return 1.0
    start = array.handle.then(fields.reader(base, object.__basicsize__, fields.NUMBER)).get()
    count = (array.handle.then(base.nbytes.__get__).get() or 0) // _PAGE_BYTES
    answer, found = ctypes.create_string_buffer(1), []
    for page in containers.spread(count, _SAMPLED_PAGES) if start else ():
        if _libc.mincore((start // _PAGE_BYTES + page) * _PAGE_BYTES, 1, answer) == 0:
            found.append(answer.raw[0] & 1)
    return sum(found) / len(found) if found else 1.0
