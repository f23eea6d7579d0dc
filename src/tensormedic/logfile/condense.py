"""Shrinks a log of any size to its start, its end and the surroundings of what the rules look for.

Each sign keeps its first and its last few places, so a flood of one kind cannot crowd out another.
"""

from collections import deque
from collections.abc import Iterable

_KIB = 1024
WHOLE_BYTES = 2048 * _KIB
GAP = "repeats (in a log over 2 MiB, only the first and last few of each kind of line are read)"

_ENDS_BYTES = 128 * _KIB
_BEFORE, _AFTER = 3 * _KIB, 5 * _KIB
_DUMP, _DUMP_BYTES = b"Bin (256):", 512 * _KIB
_FIRST_PLACES, _LAST_PLACES = 3, 2
_LONGEST_LINE = 512
_CUT = b"\n...\n"

# Some phrase of each rule. A sign is looked for only in the blocks that hold its gate.
_SIGNS = {
    b"emory": [
        b"(rounded to", b"Current allocation summary", b"See logs for memory", b"is not a failure",
        b"failed to allocate memory", b"while trying to allocate", b"reduce memory use",
        b"MemoryError", b"pinned host memory", b"Cannot allocate memory", b"exceeds 10% of",
        b"Memory growth cannot", b"MB memory", b"CUDA_ERROR_OUT_OF_MEMORY", b"memory limit",
        b"Out Of Memory", b"memory: usage", b"Memory-Usage", b"deviceMemorySize", b"freeMemory",
        b"Free memory",
    ],
    b"hunk": [_DUMP, b"Summary of in-use", b"Sum Total"],
    b"OOM": [b"OOM when", b"OOMKilled", b"OOM killer"],
    b"oom": [b"oom-kill", b"oom_kill"],
    b"ill": [b"Killed process", b"Killed", b"SIGKILL", b"Filling up shuffle", b"buffer filled"],
    b"Error": [b"ResourceExhausted", b"Dst tensor", b"ImportError", b"DeadKernel"],
    b"ernel": [b"restarting kernel", b"appears to have died", b"Kernel crashed"],
    b".cc:": [
        b"cudnn handle", b"cublas handle", b"Loaded runtime CuDNN", b"Could not load",
        b"Cannot dlopen", b"Found device", b"libcuda.so", b"nvcuda.dll", b"opened dynamic",
        b"register cuDNN factory",
    ],
    b"": [
        b"function retracing", b"after being initialized", b"bad_alloc", b"2GB", b"code 137",
        b"OUT_OF_ME", b"Could not locate", b"absl::InitializeLog", b"flow==", b"%CPU", b" python",
    ],
}  # fmt: skip

Piece = tuple[int, bytes]  # its offset in the log, and its bytes


def condense(blocks: Iterable[bytes]) -> tuple[bytes, bool]:
    """The bytes to read, and whether any were left out."""
    stream, head = iter(blocks), b""
    while len(head) <= WHOLE_BYTES:
        block = next(stream, None)
        if block is None:
            return head, False
        head += block
    sieve = _Sieve()
    window, offset, start = head, 0, 0
    for block in stream:
        # A place is taken only once all that follows it has been read.
        window += block
        end = max(start, len(window) - _DUMP_BYTES)
        sieve.search(window, offset, start, end)
        dropped = max(0, end - _BEFORE)
        window, offset, start = window[dropped:], offset + dropped, end - dropped
    sieve.search(window, offset, start, len(window))
    last = max(0, len(window) - _ENDS_BYTES)
    return _join([(0, head[:_ENDS_BYTES]), *sieve.pieces(), (offset + last, window[last:])]), True


class _Sieve:
    def __init__(self) -> None:
        signs = [sign for group in _SIGNS.values() for sign in group]
        self._first: dict[bytes, list[Piece]] = {sign: [] for sign in signs}
        self._last: dict[bytes, deque[Piece]] = {sign: deque(maxlen=_LAST_PLACES) for sign in signs}

    def search(self, window: bytes, offset: int, start: int, end: int) -> None:
        """For the signs that begin between `start` and `end`."""
        for gate, signs in _SIGNS.items():
            if window.find(gate, max(0, start - _BEFORE), end + _AFTER) < 0:
                continue
            for sign in signs:
                first, stop = self._first[sign], end + len(sign) - 1
                at = window.find(sign, start, stop)
                while at >= 0 and len(first) < _FIRST_PLACES:
                    after = _DUMP_BYTES if sign == _DUMP and not first else _AFTER
                    first.append(_around(window, offset, at, after))
                    at = window.find(sign, at + _AFTER, stop)
                if at >= 0:
                    self._last[sign].append(
                        _around(window, offset, window.rfind(sign, at, stop), _AFTER)
                    )

    def pieces(self) -> list[Piece]:
        return [
            each for kept in (self._first, self._last) for some in kept.values() for each in some
        ]


def _around(window: bytes, offset: int, at: int, after: int) -> Piece:
    start = max(0, at - _BEFORE)
    return offset + start, window[start : at + after]


def _join(pieces: list[Piece]) -> bytes:
    runs: list[bytearray] = []
    end = -1
    for offset, data in sorted(pieces):
        if offset > end:
            runs.append(bytearray(data))
        else:
            runs[-1] += data[end - offset :]
        end = max(end, offset + len(data))
    # Half a line can read as another line.
    for run in runs[1:]:
        del run[: run.find(b"\n", 0, _LONGEST_LINE) + 1]
    for run in runs[:-1]:
        tail = max(0, len(run) - _LONGEST_LINE)
        del run[max(run.rfind(b"\n", tail), 0) or max(run.rfind(b" ", tail), tail) :]
    return _CUT.join(runs)
