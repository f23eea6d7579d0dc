"""Lists the growth line by line: where it is kept, and where it is allocated."""

from dataclasses import asdict

from tensormedic.analysis.leaks import line_gains
from tensormedic.analysis.leaks.merge import JobGrowth

_SMALLEST_SHARE = 0.05


def shares(growth: JobGrowth) -> list[dict[str, object]]:
    """Gives shares and not rates, since watching lines slows the program that it measures."""
    if (case := growth.fastest) is None:
        return []
    rows = [("cause", e.cause.evidence.location, e.share) for e in growth.leaks]
    gains = line_gains.surviving(case.line_samples, [], case.sources)
    total = sum(each.rate for each in gains)
    rows = [row for row in rows if row[1]] + [
        ("allocation", each.place and case.sources.location(each.place), each.rate / total)
        for each in gains
        if each.rate >= _SMALLEST_SHARE * total
    ]
    return [
        {"role": role, "location": location and asdict(location), "share": round(share, 2)}
        for role, location, share in rows
    ]
