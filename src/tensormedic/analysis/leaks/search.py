"""Tries each growth that was detected in a process, and keeps the one that is explained best."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from tensormedic.analysis import classify, rules, timeline, trend
from tensormedic.analysis.classify import Cause
from tensormedic.analysis.leaks import detect, process_pileup, shared_growth, unrolling
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence
from tensormedic.analysis.leaks.measure import measure
from tensormedic.analysis.leaks.one_off import OneOffs
from tensormedic.analysis.source.files import Sources
from tensormedic.analysis.spaces import Gpu, Host
from tensormedic.analysis.timeline import Stretch
from tensormedic.recording.model import ProbeData, Process, Recording

# A tensor on the GPU also keeps a handle on the host, and at times a copy with some padding.
_MIRROR_FACTOR = 1.3

Causes = list[Cause[LeakEvidence]]


@dataclass(frozen=True)
class ProcessGrowth:
    process: Process
    stretch: Stretch | None  # None if it was not watched for long enough
    case: GrowthCase | None = None
    causes: Causes = field(default_factory=list)

    @property
    def leak_rate(self) -> float:
        return sum(each.evidence.bytes_per_s for each in self.causes if each.severity != "normal")


def _explain(case: GrowthCase) -> Causes:
    return classify.growth(measure(case), case)


def on_host(recording: Recording, victim: Process | None) -> list[ProcessGrowth]:
    judged = detect.stretches(recording, victim)
    found = [_in_process(recording, each, stretches, victim) for each, stretches in judged]
    found += _in_shared_memory(recording, victim)
    first = next((each for each in found if each.stretch), None)
    if first is None or first.stretch is None or any(each.leak_rate for each in found):
        return found
    pileup = process_pileup.find(recording, first.stretch)
    if pileup is None:
        return found
    probe = first.process.probe or ProbeData()
    case = GrowthCase(probe, Host(recording, probe), pileup.growth, Sources(recording.sources))
    piled = replace(first, case=case, causes=list(map(classify.alone, rules.PILEUP.run(pileup))))
    return [piled if each is first else each for each in found]


def _in_shared_memory(recording: Recording, victim: Process | None) -> list[ProcessGrowth]:
    """Judges it over the stretches of a process that trains, or else of the oldest."""
    if not recording.shared.made:
        return []
    able = [each for each in detect.stretches(recording, victim, recording.shared.apart) if each[1]]
    able.sort(key=lambda each: timeline.stepping(each[0].probe) is None)
    for process, stretch in [(each, one) for each, stretches in able[:1] for one in stretches]:
        if found := shared_growth.find(recording, process, stretch, victim is not None):
            probe, pid = ProbeData(), recording.shared.pid  # no close look saw this memory
            maker = next((each for each in recording.processes if each.pid == pid), process)
            case = GrowthCase(probe, Host(recording, probe), found.growth, found.sources)
            causes = list(map(classify.alone, rules.SHARED.run(found)))
            return [ProcessGrowth(maker, stretch, case, causes)]
    return []


def _in_process(
    recording: Recording, process: Process, stretches: list[Stretch], victim: Process | None
) -> ProcessGrowth:
    died = process is victim
    probe, points = process.probe or ProbeData(), timeline.held_points(process)
    sources = Sources(recording.sources)
    case_of = partial(GrowthCase, probe, Host(recording, probe), sources=sources, has_run_out=died)
    one_offs = OneOffs(recording, process, victim is not None)

    def explain(case: GrowthCase) -> Causes:
        found = measure(case)
        return classify.growth(found, case, bool(found) and one_offs.explain(case, found))

    def attempts(stretch: Stretch) -> Iterator[tuple[GrowthCase, Causes]]:
        within = [point for point in points if stretch.start <= point[0] <= stretch.end]
        if best := _best_window(map(case_of, trend.growing_windows(within, died)), explain):
            yield best
        elif growth := trend.find_growth(trend.without_dips(within)):
            # Dropping readings can make a trend, so this one needs a count that rises with it.
            causes = explain(case := case_of(growth))
            if causes and all(e.evidence.unit == "item" or e.evidence.is_confirmed for e in causes):
                yield case, causes
        if trace := unrolling.stretch(probe, stretch):
            traced = [point for point in points if trace.start <= point[0] <= trace.end]
            for case in map(case_of, trend.growing_windows(traced)):
                if (causes := explain(case)) and all(e.evidence.unit == "op" for e in causes):
                    yield case, causes
        if growth := detect.in_garbage(probe, stretch):
            found = rules.GARBAGE.run(case := case_of(growth))
            yield case, [classify.alone(replace(each, bytes_per_s=growth.rate)) for each in found]
        if growth := detect.before_a_collection(probe, stretch, points):
            causes = explain(case := case_of(growth))
            if causes and all(each.evidence.is_confirmed for each in causes):
                yield case, causes
        for case in map(case_of, detect.before_epilogue(probe, within)):
            # A buffer that has just become full looks the same, so the source must rule that out.
            causes = explain(case)
            if causes and all(each.evidence.ends_only_with_its_loop for each in causes):
                yield case, causes

    harmless = []
    for stretch in stretches:
        for found in (ProcessGrowth(process, stretch, *each) for each in attempts(stretch)):
            if found.leak_rate:
                return found
            harmless += [found] if found.causes else []
    return harmless[0] if harmless else ProcessGrowth(process, next(iter(stretches), None))


def _best_window(
    cases: Iterator[GrowthCase], explain: Callable[[GrowthCase], Causes]
) -> tuple[GrowthCase, Causes] | None:
    """Returns the growth to report and its causes, or None if nothing grows.

    If the preferred window looks like warm-up or loading, shorter ones are tried, as a leak may
    begin late.
    """
    first = next(cases, None)
    if first is None:
        return None
    causes = explain(first)
    is_loading = any("one-off" in each.excuses for each in causes)
    if is_loading or all(
        e.evidence.basis == "eliminated" and e.severity == "normal" for e in causes
    ):
        for shorter in (each for each in cases if each.growth.seconds < first.growth.seconds):
            later = explain(shorter)
            if any(e.severity == "problem" and e.evidence.basis != "eliminated" for e in later):
                return shorter, later
    return first, causes


def on_gpu(recording: Recording) -> list[ProcessGrowth]:
    return list(filter(None, (_in_pools(recording, each) for each in recording.processes)))


def _in_pools(recording: Recording, process: Process) -> ProcessGrowth | None:
    probe = process.probe
    if probe is None or not probe.pools:
        return None
    space = Gpu(probe)
    for stretch in timeline.stretches(process, None):
        if growth := detect.on_gpu(probe, space, stretch):
            causes = _explain(case := GrowthCase(probe, space, growth, Sources(recording.sources)))
            # Without the allocator's figure, only the tensors that a holder keeps were seen.
            is_seen = space.allocated or any(each.id == "retained-objects" for each in causes)
            is_counted = any(each.evidence.unit for each in causes)
            if causes and is_seen and (is_counted or detect.is_plain(space, growth)):
                return ProcessGrowth(process, stretch, case, causes)
    return None


def without_mirrors(host: ProcessGrowth, gpu: list[ProcessGrowth]) -> ProcessGrowth:
    """Drops the growth on the host that has no cause but the process's leak on the GPU."""
    most = _MIRROR_FACTOR * sum(each.leak_rate for each in gpu if each.process is host.process)
    kept = [
        e for e in host.causes if e.evidence.basis != "eliminated" or e.evidence.bytes_per_s > most
    ]
    return replace(host, causes=kept)
