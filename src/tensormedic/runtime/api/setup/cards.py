"""Which cards a job may use, and which of them the user means."""

import operator
import os
import re
import subprocess
import sys

from ...shared import cuda
from ...shared.nvml import Card, Nvml
from . import card_locks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import MutableMapping

    Wish = tuple[str, ...]  # indices and UUIDs, or "auto" or "cpu" alone

VISIBLE = "CUDA_VISIBLE_DEVICES"
_CHOSEN = "TENSORMEDIC_GPU_CHOICE"
_NONE_VISIBLE = "-1"
_DRIVER_TIMEOUT_S = 120
_UUID = r"(gpu|mig)-.+|[0-9a-f]{8}[0-9a-f-]*"  # or its start
_FORMS = 'give an index as nvidia-smi shows it, a UUID, a list of those, "auto" or "cpu"'


def parse(gpu: object) -> "Wish":
    parts = gpu.split(",") if isinstance(gpu, str) else gpu
    items = list(parts) if isinstance(parts, (list, tuple, range)) else [parts]
    wish = tuple(_word(item) for item in items)
    if not wish or not all(wish) or (len(wish) > 1 and {"auto", "cpu"} & set(wish)):
        raise ValueError("%r does not name a GPU; %s" % (gpu, _FORMS))
    return wish


def _word(item: object) -> str:
    if not isinstance(item, str):
        is_index = hasattr(item, "__index__") and not isinstance(item, bool)
        item = str(operator.index(item)) if is_index else ""  # type: ignore[arg-type]
    word = item.strip().lower()
    if word and not word.strip("0123456789"):
        return str(int(word))
    return word if re.fullmatch(_UUID, word) or word in ("auto", "cpu") else ""


def visible(inherited: "str | None") -> "list[Card]":
    """Returns the usable cards, in the order of CUDA_VISIBLE_DEVICES or else of nvidia-smi."""
    entries = [entry.strip() for entry in (inherited or "").split(",")]
    if inherited is not None and not _word(entries[0]):
        return []
    with Nvml() as nvml:
        if nvml.cards is not None and (inherited is None or not nvml.cards):
            return nvml.cards
        named = [_named(entry, nvml.cards or []) for entry in entries]
        found = [card for card in named if card is not None]
        if len(found) < len(entries):
            found = _match(_ask_the_driver(inherited), nvml)
            entries = entries if inherited is not None else [str(n) for n in range(len(found))]
    for card, entry in zip(found, entries):
        card.entry = entry
    return found


def _named(entry: str, cards: "list[Card]") -> "Card | None":
    """Returns an entry's card, or None if only the driver knows: it puts the fastest first."""
    is_bus_order = os.environ.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID"
    if entry.isdigit():
        alike = len({(card.name, card.total_bytes) for card in cards}) == 1
        return cards[int(entry)] if (alike or is_bus_order) and int(entry) < len(cards) else None
    matches = [card for card in cards if card.uuid.startswith(entry)]
    return matches[0] if len(matches) == 1 else None


def _ask_the_driver(inherited: "str | None") -> "list[cuda.Device]":
    # In a frozen application, sys.executable is the application.
    if cuda.load(only_if_loaded=False) is None or hasattr(sys, "frozen"):
        return []
    environment = {name: value for name, value in os.environ.items() if name != VISIBLE}
    environment.update({} if inherited is None else {VISIBLE: inherited})
    try:
        listing = subprocess.check_output(
            [sys.executable, "-I", "-S", cuda.__file__],
            stdin=subprocess.DEVNULL,
            env=environment,
            timeout=_DRIVER_TIMEOUT_S,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise RuntimeError("the CUDA driver did not list its GPUs: %s" % error) from None
    rows = [line.split() for line in listing.decode().splitlines()]
    return [cuda.Device(bus, int(total), False) for bus, total in rows]


def _match(devices: "list[cuda.Device]", nvml: Nvml) -> "list[Card]":
    cards = []
    for ordinal, device in enumerate(devices):
        total = device.total_bytes
        card = nvml.card_on(device.bus) or Card(str(ordinal), ordinal, "", "GPU", total, total)
        card.total_bytes = total
        cards.append(card)
    return cards


def as_cuda_sizes_them(chosen: "list[Card]") -> "list[Card]":
    """Returns the cards with the totals of which TensorFlow takes its share.

    NVML may give no total, or that of a whole card where the job gets one MIG instance of it.
    """
    try:
        devices = _ask_the_driver(",".join(card.entry for card in chosen))
    except RuntimeError:
        devices = []
    with Nvml() as nvml:
        return _match(devices, nvml) or chosen


def of_started_driver(devices: "list[cuda.Device]") -> "list[Card]":
    """Returns the cards behind this process's CUDA ordinals."""
    with Nvml() as nvml:
        return _match(devices, nvml)


def choose(wish: "Wish", cards: "list[Card]", inherited: "str | None") -> "list[Card]":
    if wish == ("cpu",) or (wish == ("auto",) and not cards):
        return []
    if wish == ("auto",):
        return [card_locks.roomiest(cards)]
    chosen = [_find(word, cards, inherited) for word in wish]
    if len(set(chosen)) < len(chosen):
        raise ValueError("%s names one GPU twice" % ",".join(wish))
    return chosen


def _find(word: str, cards: "list[Card]", inherited: "str | None") -> Card:
    numbers = [card.index if inherited is None else n for n, card in enumerate(cards)]
    matches = [
        card
        for number, card in zip(numbers, cards)
        if word == str(number)
        or (not word.isdigit() and any(n.lower().startswith(word) for n in _names(card)))
    ]
    if len(matches) == 1:
        return matches[0]
    listed = ["%d (%s, %s)" % (n, c.name, c.uuid or c.entry) for n, c in zip(numbers, cards)]
    choices = ", ".join(listed)
    if matches:
        raise ValueError("%s fits several GPUs; choose from %s" % (word, choices))
    within = "" if inherited is None else " within %s=%s" % (VISIBLE, inherited)
    if not cards:
        raise ValueError(
            'there is no GPU %s: no NVIDIA GPU was found%s. Check nvidia-smi, or ask for "auto", '
            "which falls back to the CPU" % (word, within)
        )
    raise ValueError("there is no GPU %s%s; choose from %s" % (word, within, choices))


def _names(card: Card) -> "tuple[str, ...]":
    return card.uuid, card.entry, re.sub("^GPU-", "", card.uuid)


def export(wish: "Wish", chosen: "list[Card]", environment: "MutableMapping[str, str]") -> None:
    environment[VISIBLE] = ",".join(card.entry for card in chosen) or _NONE_VISIBLE
    environment[_CHOSEN] = "%s=%s" % (",".join(wish), environment[VISIBLE])


def was_granted(wish: "Wish") -> bool:
    """Returns whether this choice is in force, as when a spawned worker repeats the call."""
    return os.environ.get(_CHOSEN) == "%s=%s" % (",".join(wish), os.environ.get(VISIBLE))
