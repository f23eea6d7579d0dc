"""Estimates how many free blocks lie between malloc's blocks in use, from a sample of its heaps.

A block in use that follows a free one begins with the free one's size, and then with its own size
and a cleared bit. The free block begins with that size too. Data hardly ever looks like that.
"""

import os

from .cuda import ctypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each costs `mallinfo` a cache miss or two, so this many take about 8 ms.
_MANY = 60000
_WINDOW, _STRIDE = 1024, 4 * 1024 * 1024
_WORD = tuple.__itemsize__
_SMALLEST_BLOCK, _LARGEST_BLOCK = 4 * _WORD, 64 * 1024 * 1024
_THREAD_HEAP_ALIGNMENT = 64 * 1024 * 1024
_PREVIOUS_IN_USE, _FLAGS = 1, 7
_LISTED_ANEW_AFTER_BYTES = 16 * 1024 * 1024


class Holes:
    """Reads the heaps through /proc, so that memory which has just been given back is no fault."""

    def __init__(self, glibc: "Any") -> None:
        # Unlike `os.pread` it keeps the GIL, which a busy program would be slow to give back.
        self._pread = glibc.pread64
        self._pread.argtypes = ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int64
        self._heaps: "list[tuple[int, int]]" = []
        self._listed_at = -_LISTED_ANEW_AFTER_BYTES

    def are_few(self, held: int) -> bool:
        """Returns False if they are seen to be many. `held` is the size of the process."""
        try:
            if abs(held - self._listed_at) >= _LISTED_ANEW_AFTER_BYTES:
                self._heaps, self._listed_at = _heaps(), held
            memory = os.open("/proc/self/mem", os.O_RDONLY)
        except OSError as error:
            if error.errno is None:  # a signal handler's TimeoutError
                raise
            return True
        try:
            return self._estimate(memory) < _MANY
        finally:
            os.close(memory)

    def _estimate(self, memory: int) -> int:
        estimate = 0
        for start, end in self._heaps:
            for number, stretch in enumerate(range(start, end, _STRIDE)):
                # Off the stride by a prime, so as not to fall into step with blocks of one size.
                address = stretch + (number * 7919 + 61) * _WINDOW % min(_STRIDE, end - stretch)
                estimate += self._count(memory, address) * min(_STRIDE, end - stretch) // _WINDOW
                if estimate >= _MANY:
                    return estimate
        return estimate

    def _count(self, memory: int, address: int) -> int:
        words = self._words(memory, address, _WINDOW // _WORD)
        candidates = [
            (address + 2 * _WORD * index - before, before)
            for index, (before, own) in enumerate(zip(words[::2], words[1::2]))
            if _SMALLEST_BLOCK <= before < _LARGEST_BLOCK
            and not (before % (2 * _WORD) or own & _PREVIOUS_IN_USE)
            and _SMALLEST_BLOCK <= own < _LARGEST_BLOCK
        ]
        headers = [(self._words(memory, start + _WORD, 1)[0], size) for start, size in candidates]
        return sum(word & _PREVIOUS_IN_USE and word & ~_FLAGS == size for word, size in headers)

    def _words(self, memory: int, address: int, count: int) -> "list[int]":
        words = (ctypes.c_size_t * count)()
        self._pread(memory, words, count * _WORD, address)  # it leaves zeros if it fails
        return words[:]


def _heaps() -> "list[tuple[int, int]]":
    """Returns the main heap and the threads' heaps, which are anonymous and aligned."""
    with open("/proc/self/maps", "rb") as file:
        rows = [line.split() for line in file.read().splitlines() if b"/" not in line]
    heaps = []
    for row in rows:
        start, end = (int(part, 16) for part in row[0].split(b"-"))
        is_threads = row[1] == b"rw-p" and len(row) == 5 and not start % _THREAD_HEAP_ALIGNMENT
        if is_threads or row[-1] == b"[heap]":
            heaps.append((start, end))
    return heaps
