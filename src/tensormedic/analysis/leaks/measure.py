"""Puts a process's growth to the rules, and shares it out among those that answer."""

from collections.abc import Iterator
from itertools import chain

from tensormedic.analysis import hearings, trend, words
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.analysis.rules.leaks import malloc_fragmentation, unexplained_growth

_MINOR_SHARE = 0.15
# Sizes are estimates and allocators pad, so a rest this small belongs to what was found.
_SLACK = 0.3
# With nothing weighed or counted behind it, growth must be larger and smoother to be believed.
_UNSUPPORTED_BLOCKS, _SMOOTH_BLOCKS = 4, 8
_WARM_UP_SHARE = 0.2


def attribute(case: GrowthCase) -> list[Claim]:
    """Claims with their rates set. None at all means that the growth is too slight to believe."""
    total = case.growth.rate
    weighed = list(_claims(hearings.WEIGHED, case))
    explained = sum(claim.rate or 0.0 for claim in weighed)
    rest = max(0.0, total - explained)
    counted = list(_claims(hearings.COUNTED, case))

    if counted and rest >= _MINOR_SHARE * total:
        _share_out(case, counted, rest)
        claims = weighed + counted
    elif rest <= _SLACK * total or not _is_believable(case, rest):
        claims = weighed if explained >= 0.5 * total else []
        for claim in claims:
            claim.rate = (claim.rate or 0.0) * min(1.0, total / explained)
    else:
        claims = _by_elimination(case, weighed, rest)

    for claim in claims:
        if claim.finding.severity == "problem" and (claim.rate or 0.0) < _MINOR_SHARE * total:
            claim.finding.severity = "warning"
    if not any(claim.finding.severity == "problem" for claim in claims):
        claims = [claim for claim in claims if claim.is_harmless]
    return sorted(claims, key=lambda claim: -(claim.rate or 0.0))


def _claims(
    hearing: hearings.Hearing[GrowthCase, list[Claim]], case: GrowthCase
) -> Iterator[Claim]:
    return chain.from_iterable(hearing.answers(case, case.on_gpu))


def _is_believable(case: GrowthCase, rate: float) -> bool:
    growth = case.growth
    large = growth.last_half_bytes * rate / growth.rate >= trend.SURE_GROWTH
    return large and growth.rising_blocks >= _UNSUPPORTED_BLOCKS


def _share_out(case: GrowthCase, claims: list[Claim], rest: float) -> None:
    """By what each one's lines gained. Those with no gain of their own split what is left."""
    gains = [
        sum(each.rate for each in case.line_gains if each.place in claim.lines) for claim in claims
    ]
    unplaced = [claim for claim in claims if not claim.lines] or ([] if any(gains) else claims)
    whole = max(sum(gains), sum(each.rate for each in case.line_gains)) if unplaced else sum(gains)
    for claim, gain in zip(claims, gains, strict=True):
        claim.rate = rest * gain / whole if whole else 0.0
    left = rest - sum(claim.rate or 0.0 for claim in claims)
    for claim in unplaced:
        claim.rate = left / len(unplaced)


def _by_elimination(case: GrowthCase, weighed: list[Claim], rest: float) -> list[Claim]:
    answers = _claims(hearings.BY_ELIMINATION, case)
    claim = next(answers, None) or unexplained_growth.claim(case)
    claim.rate, claim.by_elimination = rest, True
    if _is_allocator_warm_up(case, claim):
        claim.finding.severity = "normal"
        claim.finding.title = (
            "memory rose in a few jumps, with no cause found, as it does in warm-up"
        )
        claim.finding.fix = "if a longer run shows the same, it will be reported as a leak"
    holder = claim.finding.holder
    same = [each for each in weighed if holder and each.finding.holder == holder]
    if same:  # the rest is what that holder's items pin
        claim.rate += same[0].rate or 0.0
        return [claim, *(each for each in weighed if each is not same[0])]
    if rest < 0.6 * case.growth.rate and not claim.lines and not claim.is_harmless:
        # Most likely the waste around what was weighed, so it is no second leak.
        if all(each.is_harmless for each in weighed) or rest < 0.4 * case.growth.rate:
            return weighed
        claim.finding.severity = "warning"
    return [*weighed, claim]


def _is_allocator_warm_up(case: GrowthCase, claim: Claim) -> bool:
    """Each of TensorFlow's threads takes its own malloc arena to its peak, at its own moment."""
    growth = case.growth
    if claim.finding.id not in (unexplained_growth.ID, malloc_fragmentation.ID):
        return False
    is_in_use = case.rate_of(case.probe.malloc_in_use) >= 0.5 * growth.rate
    is_slight = growth.bytes < _WARM_UP_SHARE * growth.last_bytes
    # Over hours, pools and caches that are in use reach new highs now and then as well.
    may_settle = not is_in_use or (growth.seconds >= words.HOUR and claim.finding.location is None)
    # Many small jumps look smooth, but one more arena at its peak holds all that they add up to.
    fits_an_arena = not is_in_use and growth.bytes <= min(
        case.temporary_bytes, case.probe.malloc_free.at(growth.end)
    )
    return is_slight and may_settle and (growth.rising_blocks < _SMOOTH_BLOCKS or fits_an_arena)
