"""A variable of yours keeps more and more, in RAM or on the GPU.

An item can hold far more than its own size: a NumPy view or a row of a tensor keeps the whole
buffer, an exception keeps its frames, and a tape its activations.

A buffer with a known bound that fits is `normal`, even when the run stops while it fills: a
`deque(maxlen=)`, `lru_cache(maxsize=)` or `Queue(maxsize=)`, a list that your code trims at a
constant or a setting, a list made as `[None] * n`, and an array from `np.zeros`. A cache with no
known bound is a `problem`, with the caveat that it levels off if its keys are finite. A list of
plain numbers is `normal` unless it would reach the limit within a day. So is a list that a
notebook cell fills and then stacks, with no training step.

    for images, labels in dataset:
        predictions.append(model(images))

Fix: keep a number or a `.copy()` of the part you need, keep only the newest items, or write to
disk.

Facts: `held_bytes`, `items`, `bytes_per_item` (the growth that comes with each), `bound_items`,
`bound_bytes`, `may_be_emptied_at_line`.
"""

import ast
import re

from tensormedic.analysis import hearings, words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.fixes import trimming
from tensormedic.analysis.leaks import line_evidence, loading
from tensormedic.analysis.leaks.case import Claim, GrowingHolder, GrowthCase
from tensormedic.analysis.rules.leaks import model_accumulation
from tensormedic.analysis.source import additions, bounds
from tensormedic.recording.model import Holder

ID = "retained-objects"
EMPTIED_FACT = "may_be_emptied_at_line"
_CACHE_CAVEAT = (
    "it is a cache with no known bound: it would level off if its keys are finite, "
    "so it is harmless only if all of them fit in memory"
)

_SMALLEST_SHARE = 0.1
_ROOM_TO_SPARE = 4  # times what it holds, for a buffer whose bound is not known
_SLICING_CALLS = ("unstack", "split", "slice", "strided_slice")


@hearings.WEIGHED.rule()
def check(case: GrowthCase) -> list[Claim]:
    return [
        _claim(case, each, min(each.rate, case.growth.rate))
        for each in case.holders
        if each.rate >= _SMALLEST_SHARE * case.growth.rate
        and not (each.holder.models and model_accumulation.check(case))
    ]


@hearings.BY_ELIMINATION.rule(order=10)
def check_pinning(case: GrowthCase) -> list[Claim]:
    """A container of small objects, each of which keeps native memory alive."""
    for each in case.holders:
        holder = each.holder
        if (
            each.items_per_s > 0
            and not holder.in_library
            and (holder.native or _slices(case, holder))
        ):
            claim = _claim(case, each, case.growth.rate)
            pin = (
                f"{holder.native} objects"
                if holder.native
                else "slices, which share the whole tensor's buffer"
            )
            claim.finding.evidence.append(
                f"Python shows only {words.size(each.rate / each.items_per_s)} for "
                "each item, but it "
                f"holds {pin}; their memory cannot be sized, and nothing else grows "
                "with the process"
            )
            claim.rate, claim.only_numbers = None, False
            return [claim]
    return []


@hearings.BY_ELIMINATION.rule(order=20, host_only=True)
def check_preallocated(case: GrowthCase) -> list[Claim]:
    """An array from `np.zeros` or `np.empty` takes memory only as it is written to."""
    probe, growth = case.probe, case.growth
    allocating = case.rate_of(probe.malloc_in_use) + case.rate_of(probe.malloc_free)
    total = sum(probe.arrays.values())
    if not probe.malloc_in_use or allocating > 0.25 * growth.rate or total < growth.bytes:
        return []
    # malloc counts the array from the start, so the gap to resident memory is the part untouched.
    untouched = min(
        total,
        probe.malloc_in_use.at(growth.end)
        + probe.malloc_free.at(growth.end)
        - growth.last_bytes / 2,
    )
    gain = line_evidence.culprit(case)
    if gain is not None and gain.place is not None:
        statement = case.sources.file(gain.place.file).statement(gain.place.line)
        targets = getattr(statement, "targets", [getattr(statement, "target", None)])
        if not any(isinstance(target, ast.Subscript) for target in targets):
            return []
    elif untouched < total / 2:
        return []
    path = max(probe.arrays, key=lambda each: probe.arrays[each])
    fits = case.fits(total - growth.bytes)
    finding = Finding(
        ID,
        "normal" if fits else "problem",
        f"{path} was allocated up front and is being filled; it stops at {words.size(total)}"
        + ("" if fits else ", which does not fit"),
        line_evidence.location(case, gain) if gain else None,
        path,
        {"bound_bytes": total},
        ["the system gives an array its memory only as each page is first written"],
        None
        if fits
        else "make the array smaller, store it as uint8 or float16, or back it with a file "
        "through np.memmap",
    )
    return [Claim(finding)]


@hearings.COUNTED.rule(order=20)
def check_tape(case: GrowthCase) -> list[Claim]:
    """One persistent tape that serves every step keeps the activations of them all."""
    for site, uses in case.probe.family("tape-uses").items():
        counts = [count for _, count in uses.between(case.growth.start, case.growth.end)]
        if not case.stack(site) or not case.keeps_rising([uses]) or counts != sorted(counts):
            continue
        place = case.sources.statement_start(case.stack(site)[0])
        calls = [each for each in case.sources.calls(place) if each.endswith(".gradient")]
        name = calls[0].removesuffix(".gradient") if calls else "the tape"
        finding = Finding(
            ID,
            "problem",
            f"{name} is one persistent GradientTape for every step, and keeps all that it records",
            case.sources.location(place, "inferred"),
            name if calls else None,
            {"items": round(uses.values[-1])},
            [f"{words.counted(uses.values[-1], 'gradient')} have been taken from it"],
            fix("make a new tape in each step:", ["with tf.GradientTape() as tape:"]),
        )
        return [Claim(finding)]
    return []


def _slices(case: GrowthCase, holder: Holder) -> bool:
    """Whether it keeps tensors that were cut from larger ones."""
    _, addition = additions.locate(holder, case.probe, case.sources)
    if addition is None or not re.search(r"tensor \(\d", holder.item):
        return False
    added = getattr(addition.node, "args", None) or [getattr(addition.node, "value", addition.node)]
    used = {node.id for part in added for node in ast.walk(part) if isinstance(node, ast.Name)}
    scope = addition.file.function_of(addition.node) or addition.file.tree
    origins = [
        node.value
        for node in ast.walk(scope)
        if isinstance(node, ast.Assign)
        and any(getattr(t, "id", None) in used for t in node.targets)
    ]
    return any(
        isinstance(node, ast.Subscript) or getattr(node, "attr", None) in _SLICING_CALLS
        for part in [*added, *origins]
        for node in ast.walk(part)
    )


def _claim(case: GrowthCase, growing: GrowingHolder, rate: float) -> Claim:
    holder = growing.holder
    location, addition = additions.locate(holder, case.probe, case.sources)
    length = growing.last_length
    item_bytes = rate / growing.items_per_s if growing.items_per_s else None
    bound = bounds.bound(holder, addition) if length else None
    finding = Finding(
        ID,
        "problem",
        f"{holder.path} keeps "
        + (f"every {trimming.noun(holder)} added to it" if length else "growing"),
        location,
        holder.path,
        {"held_bytes": round(growing.last_size)},
    )
    if length and item_bytes:
        finding.facts.update(items=round(length), bytes_per_item=round(item_bytes))
        kind = "bytes object" if holder.item == "bytes" else holder.item
        example = f"; one is {words.one(kind)}" if kind else ""
        size = words.size(item_bytes)
        # Items that share memory, or fill what was freed, cost less than they weigh.
        is_cheaper = rate < 0.9 * growing.rate
        cost = f", with about {size} of growth for each" if is_cheaper else f" of about {size} each"
        finding.evidence.append(
            f"this {holder.type} held {words.counted(length, 'item')} when last counted, and gains "
            f"{words.counted(growing.items_per_s * words.MINUTE, 'item')} a minute{cost}{example}"
        )
    else:
        finding.evidence.append(
            f"what this {holder.type or 'variable'} reaches grows by {words.rate(rate)}"
        )
    if holder.views:
        finding.evidence.append(
            "the items are views, and each keeps the whole array that it was cut from"
        )
    if location is None:
        places = ", ".join(map(str, additions.candidates(holder, case.sources)[:6]))
        finding.evidence.append(
            f"the line was not seen; these can add to it: {places}"
            if places
            else "the line that adds to it was not seen"
        )

    if growing.has_stopped:
        finding.severity, finding.title = (
            "normal",
            f"{holder.path} filled up and has stopped growing",
        )
    elif bound is not None and length and item_bytes:
        finding.facts.update(bound_items=bound, bound_bytes=round(bound * item_bytes))
        full = f"{words.counted(bound, 'item')}, about {words.size(bound * item_bytes)}"
        if case.fits((bound - length) * item_bytes):
            finding.severity, finding.title = (
                "normal",
                f"{holder.path} is filling, and stops at {full}",
            )
        else:
            finding.title = f"{holder.path} stops only at {full}, which does not fit"
            finding.fix = (
                f"lower its bound to {trimming.suggested_length(item_bytes * 16 / 1024):,} or "
                "so, or "
                "store smaller items (uint8 frames, not float32)"
            )
    elif addition and (use := loading.stacked_at(case, holder, addition)):
        finding.severity = "normal"
        finding.title = f"{holder.path} was filled with data, which {use} turns into one array"
        finding.evidence.append("no training step ran, and the cell has ended")
    elif (setting := bounds.unknown_bound(holder, addition)) and case.fits(
        _ROOM_TO_SPARE * holder.size.values[-1]
    ):
        finding.severity = "normal"
        finding.title = f"{holder.path} is filling, and your code trims it at {setting}"
        finding.evidence.append("that value was not seen; check that so many items fit")
    else:
        if holder.item.endswith(("Error", "Exception")):
            finding.evidence.append("an exception keeps its frames, and all of their variables")
        if additions.is_cache(holder, addition):
            finding.evidence.append(_CACHE_CAVEAT)
        if addition and loading.is_cell_without_steps(case, addition):
            finding.evidence.append(
                "no training step ran: if this cell loads data, it is meant to grow, so ignore this"
            )
        emptied = bounds.emptied_at(holder, addition)
        if emptied is not None:
            finding.facts[EMPTIED_FACT] = emptied.line
            finding.evidence.append(
                f"{case.sources.location(emptied)} may let go of it, but that was not seen to stop "
                "the growth; it is harmless if that line runs before memory is out"
            )
        finding.fix = trimming.fix_for(holder, addition, item_bytes)
    only_numbers = holder.item in ("float", "int", "float32 array ()", "float64 array ()")
    return Claim(finding, rate, only_numbers=only_numbers)
