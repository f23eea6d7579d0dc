"""Findings about how the job takes its cards, whether or not anything went wrong."""

from tensormedic.analysis.finding import Finding
from tensormedic.analysis.gpu import usage
from tensormedic.analysis.rules.gpu import (
    gpu_held_by_other_process,
    gpu_preallocated,
    growth_set_too_late,
    idle_gpu_context,
)
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Recording


def findings(recording: Recording) -> list[Finding]:
    """Workers that are set up alike share one finding."""
    sources, job = Sources(recording.sources), {process.pid for process in recording.processes}
    found: list[Finding | None] = []
    for process in recording.processes:
        uses = usage.uses(recording, process)
        if not uses:
            continue
        main = max(uses, key=lambda each: (each.peak_bytes or 0, each.reserved_bytes or 0))
        found.append(growth_set_too_late.check(main, sources))
        found.append(gpu_preallocated.check(main))
        found.append(idle_gpu_context.check(uses))
        # With no figure for use, any card that the job took whole may be the one that it uses.
        for use in (
            [main] if main.peak_bytes else [each for each in uses if each.took_whole_pool] or [main]
        ):
            if use.card is not None and use.card.used:
                last = min(process.gone or float("inf"), use.card.used.times[-1])
                found.append(
                    gpu_held_by_other_process.check(
                        usage.neighbours(recording, use.card, last, job)
                    )
                )
    first: dict[str, Finding] = {}
    for finding in filter(None, found):
        first.setdefault(finding.id, finding)
    return list(first.values())


def facts(recording: Recording) -> list[dict[str, object]]:
    return [use.facts() for each in recording.processes for use in usage.uses(recording, each)]
