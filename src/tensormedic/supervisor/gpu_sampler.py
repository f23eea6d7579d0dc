"""Records how much of each card is reserved, and by whom."""

import threading
import time

from tensormedic.host import gpus
from tensormedic.runtime.shared.cadence import Cadence
from tensormedic.runtime.store.writer import RunWriter

_NOTABLE_BYTES = 1024 * 1024
_FIRST_INTERVAL_S, _LAST_INTERVAL_S = 0.25, 5.0
_TIME_SHARE = 0.005
_LAST_SAMPLE_WAIT_S = 1.0


class GpuSampler:
    """Samples the cards on a thread of its own, since a driver in trouble can hang."""

    def __init__(self, writer: RunWriter) -> None:
        self._writer = writer
        self._written: dict[int, gpus.Usage] = {}
        self._cadences: dict[int, Cadence] = {}
        self._named: set[int] = set()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join(_LAST_SAMPLE_WAIT_S)

    def _run(self) -> None:
        try:
            self._sample_until_stopped(_measurable(gpus.open_all()))
        except gpus.NoCards as reason:
            self._writer.add("no-gpu", why=str(reason))
        except Exception as error:  # a traceback would read as the program's
            self._writer.add("no-gpu", why=f"reading the NVIDIA driver met {type(error).__name__}")

    def _sample_until_stopped(self, cards: list[gpus.Gpu]) -> None:
        for card in cards:
            self._writer.add("gpu", card=card.index, name=card.name, total=card.total_bytes)
        started = time.monotonic()
        self._cadences = {card.index: Cadence(started) for card in cards}
        while True:
            began = time.monotonic()
            for card in cards:
                self._sample(card)
            wanted_s = max((began - started) / 300, (time.monotonic() - began) / _TIME_SHARE)
            interval_s = min(max(_FIRST_INTERVAL_S, wanted_s), _LAST_INTERVAL_S)
            if self._stop.wait(interval_s):
                return

    def _sample(self, card: gpus.Gpu) -> None:
        usage, before = card.usage(), self._written.get(card.index)
        if usage is None or (
            before is not None
            and usage.by_pid.keys() == before.by_pid.keys()
            and (
                abs(usage.used_bytes - before.used_bytes) < _NOTABLE_BYTES
                or not self._cadences[card.index].is_due(time.monotonic(), usage.used_bytes)
            )
        ):
            return
        self._written[card.index] = usage
        for pid in usage.by_pid.keys() - self._named:
            self._named.add(pid)
            self._writer.add("gpu-process", pid=pid, name=gpus.process_name(pid))
        processes = list(usage.by_pid.items())
        self._writer.add("gpu-memory", card=card.index, used=usage.used_bytes, processes=processes)


def _measurable(cards: list[gpus.Gpu]) -> list[gpus.Gpu]:
    if all(card.unmeasured for card in cards):
        raise gpus.NoCards(f"{cards[0].name}: {cards[0].unmeasured}")
    return [card for card in cards if not card.unmeasured]
