"""Spreads jobs that start together, each of which would otherwise see the same card as free.

A job holds a lock on a file named for its card. The system drops the lock however the job ends.
"""

import os
import sys
import tempfile
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...shared.nvml import Card

# By then a job has taken its memory, and the card's free figure speaks for it.
_CLAIM_S = 120
_TURN_WAIT_S = 3
_MAX_SLOTS = 64

_held: "list[int]" = []


def roomiest(cards: "list[Card]") -> "Card":
    while _held:
        os.close(_held.pop())
    try:
        folder = _folder()
        turn = _wait_for_lock(os.path.join(folder, "turn"))
        try:
            return _claim(cards, folder)
        finally:
            os.close(turn)
    except OSError:
        return max(cards, key=lambda card: card.free_bytes)


def _claim(cards: "list[Card]", folder: str) -> "Card":
    def slots(card: "Card") -> "list[str]":
        stem = os.path.join(folder, card.uuid or str(card.index))
        return ["%s.%d" % (stem, number) for number in range(_MAX_SLOTS)]

    def room(card: "Card") -> float:
        # Squared, so that an unclaimed card wins unless it has under a quarter of the room.
        # Among cards whose room is not told, the claims alone decide.
        return (card.free_bytes or 1) / (1 + sum(map(_is_live, slots(card)))) ** 2

    best = max(cards, key=room)
    for slot in slots(best):
        descriptor = _lock(slot)
        if descriptor is not None:
            os.write(descriptor, b"\n")  # sets the time of the claim
            _held.append(descriptor)
            break
    return best


def _is_live(slot: str) -> bool:
    if not os.path.exists(slot) or time.time() - os.path.getmtime(slot) > _CLAIM_S:
        return False
    descriptor = _lock(slot)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def _folder() -> str:
    if sys.platform == "win32":  # the temporary folder is the user's own
        folder = os.path.join(tempfile.gettempdir(), "tensormedic-claims")
        os.makedirs(folder, exist_ok=True)
    else:
        folder = os.path.join(tempfile.gettempdir(), "tensormedic-claims-%d" % os.getuid())
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if os.lstat(folder).st_uid != os.getuid():
            raise PermissionError(folder)
    return folder


def _wait_for_lock(path: str) -> int:
    deadline = time.monotonic() + _TURN_WAIT_S
    while time.monotonic() < deadline:
        descriptor = _lock(path)
        if descriptor is not None:
            return descriptor
        time.sleep(0.01)
    raise TimeoutError(path)


def _lock(path: str) -> "int | None":
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor
