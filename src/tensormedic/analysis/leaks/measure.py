"""The measure stage: runs the rules on one growth, and shares it out among their evidence."""

from dataclasses import replace

from tensormedic.analysis import rules, trend, words
from tensormedic.analysis.classify import MINOR_SHARE
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence

# Sizes are estimates and allocators pad, so a rest this small belongs to what was found.
_SLACK = 0.3
# A figure accounts for the growth if it rises at least this much as fast.
_MOST = 0.5
# With nothing sized or counted behind it, growth must be larger and smoother to be believed.
_UNSUPPORTED_BLOCKS, _SMOOTH_BLOCKS = 4, 8
# Warm-up adds a small part to a process that has already loaded its framework.
_WARM_UP_SHARE = 0.2


def measure(case: GrowthCase) -> list[LeakEvidence]:
    """Returns evidence with its rates set, or none if the growth is too slight to believe."""
    total, memory = case.growth.rate, case.space.name
    sized, counted = rules.SIZED.run(case, memory), rules.COUNTED.run(case, memory)
    explained = sum(each.bytes_per_s for each in sized)
    rest = max(0.0, total - explained)
    if counted and rest >= MINOR_SHARE * total:
        return sized + _share_out(case, counted, rest)
    last = _by_elimination(case, rest) if rest > _SLACK * total else None
    if last is None:
        return [
            replace(each, bytes_per_s=each.bytes_per_s * min(1.0, total / explained))
            for each in sized
            if explained >= _MOST * total
        ]
    is_warm_up = last.may_be_warm_up and _is_like_warm_up(case, last)
    return [*sized, replace(last, basis="eliminated", bytes_per_s=rest, is_like_warm_up=is_warm_up)]


def _by_elimination(case: GrowthCase, rate: float) -> LeakEvidence | None:
    memory = case.space.name
    # A rule that failed has eliminated nothing.
    can_eliminate = not (rules.SIZED.has_failed() or rules.COUNTED.has_failed())
    found = rules.ELIMINATED.first(case, memory) if can_eliminate else None
    if not _is_believable(case, rate):
        return found if found and found.is_confirmed else None
    return found or rules.UNEXPLAINED.first(case, memory)


def _is_believable(case: GrowthCase, rate: float) -> bool:
    growth = case.growth
    large = growth.last_half_bytes * rate / growth.rate >= trend.SURE_GROWTH
    return large and growth.rising_blocks >= _UNSUPPORTED_BLOCKS


def _share_out(case: GrowthCase, counted: list[LeakEvidence], rest: float) -> list[LeakEvidence]:
    """Shares by what each one's lines gained. Those with no lines split what is left."""
    gains = [sum(g.rate for g in case.line_gains if g.place in each.lines) for each in counted]
    unplaced = [each for each in counted if not each.lines] or ([] if any(gains) else counted)
    whole = max(sum(gains), sum(each.rate for each in case.line_gains)) if unplaced else sum(gains)
    rates = [rest * gain / whole if whole else 0.0 for gain in gains]
    left = (rest - sum(rates)) / max(1, len(unplaced))
    return [
        replace(each, basis="counted", bytes_per_s=left if each in unplaced else rate)
        for each, rate in zip(counted, rates, strict=True)
    ]


def _is_like_warm_up(case: GrowthCase, found: LeakEvidence) -> bool:
    """Returns whether the growth could be TensorFlow's threads, each filling its malloc arena."""
    growth = case.growth
    is_in_use = case.rate_of(case.space.allocated) >= _MOST * growth.rate
    is_slight = growth.bytes < _WARM_UP_SHARE * growth.last_bytes
    # Over hours, pools and caches that are in use reach new highs now and then as well.
    may_settle = not is_in_use or (growth.seconds >= words.HOUR and found.location is None)
    # Many small jumps look smooth, but one more arena at its peak holds all that they add up to.
    arena_bytes = min(case.temporary_bytes, case.space.kept_free.at(growth.end))
    fits_an_arena = not is_in_use and growth.bytes <= arena_bytes
    return is_slight and may_settle and (growth.rising_blocks < _SMOOTH_BLOCKS or fits_an_arena)
