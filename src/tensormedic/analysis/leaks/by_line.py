"""The growth, line by line: where it is kept, and where it is allocated."""

from dataclasses import asdict

from tensormedic.analysis.finding import Finding
from tensormedic.analysis.leaks import line_gains
from tensormedic.analysis.leaks.case import GrowthCase
from tensormedic.analysis.leaks.detect import ProcessGrowth
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import ProbeData, Recording

_SMALLEST_SHARE = 0.05


def shares(
    recording: Recording, judgement: ProcessGrowth, findings: list[Finding]
) -> list[dict[str, object]]:
    """Shares, not rates: watching lines slows the program that it measures."""
    rows: list[dict[str, object]] = [
        {"role": "cause", "location": asdict(each.location), "share": each.facts["share"]}
        for each in findings
        if each.location is not None
    ]
    if judgement.growth is None:
        return rows
    sources, probe = Sources(recording.sources), judgement.process.probe or ProbeData()
    samples = GrowthCase(probe, judgement.growth, sources, None, judgement.on_gpu).line_samples
    gains = line_gains.surviving(samples, [], sources)
    total = sum(each.rate for each in gains)
    return rows + [
        {
            "role": "allocation",
            "location": each.place and asdict(sources.location(each.place)),
            "share": round(each.rate / total, 2),
        }
        for each in gains
        if each.rate >= _SMALLEST_SHARE * total
    ]
