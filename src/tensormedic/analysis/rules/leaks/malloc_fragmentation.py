"""The program frees its memory, but in holes that glibc can neither reuse nor return.

    packet = bytearray(read_block())
    del packet[64:]  # a small, long-lived piece of each large block
    headers.append(packet)

Fix: call `malloc_trim(0)` every so many steps, or preload tcmalloc or jemalloc.

Facts: `free_bytes`.
"""

from tensormedic.analysis import hearings, words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.leaks import line_evidence
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.analysis.source import additions

ID = "malloc-fragmentation"

_FREE_SHARE = 0.6


@hearings.BY_ELIMINATION.rule(order=30, host_only=True)
def check(case: GrowthCase) -> list[Claim]:
    free, used = case.rate_of(case.probe.malloc_free), case.rate_of(case.probe.malloc_in_use)
    if free < _FREE_SHARE * case.growth.rate or used > (1 - _FREE_SHARE) * case.growth.rate:
        return []
    free_bytes = case.probe.malloc_free.at(case.growth.end)
    finding = Finding(
        ID,
        "problem",
        "memory is freed, but in holes that malloc can neither reuse nor give back",
        facts={"free_bytes": round(free_bytes)},
        evidence=[
            f"bytes in use change by {words.rate(used)}, while the free bytes that malloc keeps "
            f"grow by {words.rate(free)}, to {words.size(free_bytes)}"
        ],
        fix=fix(
            "hand the holes back to the system in the loop, every so many steps (with "
            "`import ctypes`):",
            ['ctypes.CDLL("libc.so.6").malloc_trim(0)'],
            "Or start the job with tcmalloc or jemalloc in LD_PRELOAD.",
        ),
    )
    gain = line_evidence.culprit(case)
    if gain is not None:
        finding.location = line_evidence.location(case, gain)
        finding.evidence.append(
            "this is the line that takes new pages instead of reusing the holes"
        )
    # Small blocks that stay are what keep the holes from joining.
    survivors = [
        each
        for each in case.holders
        if each.items_per_s and each.holder.payload_bytes and not each.holder.in_library
    ]
    for each in survivors[:1]:
        location, _ = additions.locate(each.holder, case.probe, case.sources)
        added = f" (added at {location})" if location else ""
        finding.evidence.append(
            f"the small items that {each.holder.path} keeps{added} may be what splits the holes"
        )
        finding.location = finding.location or location
    return [Claim(finding)]
