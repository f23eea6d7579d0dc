"""Joins the containers of a small dict that one line fills, as the census does for a large dict."""

from collections import defaultdict
from dataclasses import replace

from tensormedic.analysis.leaks.case import GrowingHolder, GrowthCase
from tensormedic.analysis.source import additions


def joined(case: GrowthCase) -> list[GrowingHolder]:
    """Returns the growing holders, with `table['a']` and `table['b']` as one `table[*]`."""
    groups: dict[object, list[GrowingHolder]] = defaultdict(list)
    for each in case.holders:
        groups[_family(case, each) or each.holder.path].append(each)
    found = [_join(case, group) if len(group) > 1 else group[0] for group in groups.values()]
    return sorted(found, key=lambda each: -each.rate)


def _family(case: GrowthCase, growing: GrowingHolder) -> object:
    """Returns what siblings share, or None for a holder that its line picks out by name."""
    holder = growing.holder
    key = holder.path.removeprefix(holder.parent or "")
    if not (holder.parent_type and key.startswith("['") and growing.last_length):
        return None
    _, addition = additions.locate(holder, case.probe, case.sources)
    if addition is None or key in addition.container:
        return None
    # One line may put a number under one key and a batch under another.
    return holder.parent, holder.type, holder.item.partition("(")[0], addition.place


def _join(case: GrowthCase, group: list[GrowingHolder]) -> GrowingHolder:
    samples = case.probe.line_samples
    watched = {path for sample in samples for line in sample.lines for path in line.adds}
    example = max(group, key=lambda each: each.holder.path in watched).holder
    return GrowingHolder(
        replace(example, path=f"{example.parent}[*]", containers=len(group)),
        rate=sum(each.rate for each in group),
        items_per_s=sum(each.items_per_s for each in group),
        has_stopped=all(each.has_stopped for each in group),
        last_size=sum(each.last_size for each in group),
        last_length=sum(each.last_length or 0 for each in group),
        example=example,
    )
