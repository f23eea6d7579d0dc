"""Finds a Python loop that a tf.function's trace unrolls, and the time that this took."""

from tensormedic.analysis.source import flow
from tensormedic.analysis.source.files import Sources
from tensormedic.analysis.timeline import SHORTEST_JUDGED_S, Stretch
from tensormedic.recording.model import Place, ProbeData, Series

# A loop over a model's layers or weights makes fewer passes than this.
_MANY_PASSES = 100
# A trace that takes less of the run than this is its warm-up.
_SHARE_OF_THE_RUN = 0.2


def is_long(passes: Series) -> bool:
    return passes.values[-1] >= _MANY_PASSES


def stretch(probe: ProbeData, whole: Stretch) -> Stretch | None:
    """Returns the time of such a trace. Memory is level after it, which would hide the growth."""
    long = [each for each in probe.family("traced-passes").values() if is_long(each)]
    spans = [Stretch(each.times[0], each.times[-1]) for each in long]
    least_s = max(SHORTEST_JUDGED_S, _SHARE_OF_THE_RUN * whole.seconds)
    return next((each for each in spans if each.seconds >= least_s), None)


def traced_loop(
    stack: tuple[Place, ...], probe: ProbeData, sources: Sources
) -> tuple[Place, str] | None:
    """Returns the outermost loop around an op's lines that lies in the trace, with the function."""
    for trace in reversed(probe.traces):
        callers = probe.sites.get(trace.site, ())
        inside = [each for each in stack if each not in callers]
        if not callers or callers[0] not in stack:
            continue
        for place in reversed(inside):
            if loops := flow.loops((place,), sources):
                outermost = sources.file(place.file).place(loops[-1])
                return outermost, trace.name.rpartition("<locals>.")[2]
    return None
