"""Every reading of the timeline, one a row."""

import csv
from collections.abc import Iterator
from typing import TextIO

from tensormedic.analysis import timeline
from tensormedic.analysis.run import curves, workers
from tensormedic.recording.model import Recording, Series
from tensormedic.report.text import printable

_HEADER = ("time", "seconds", "worker", "pid", "gpu", "measure", "value")
_FORMULA_STARTS = ("=", "+", "-", "@")

Column = tuple[int | None, int | None, str, list[tuple[float, float]]]


def write(recordings: list[Recording], stream: TextIO) -> None:
    writer, start = csv.writer(stream, lineterminator="\n"), curves.grid(recordings, 1).start
    writer.writerow(_HEADER)
    for name, recording in zip(workers.names(recordings), recordings, strict=True):
        worker = "'" * name.startswith(_FORMULA_STARTS) + printable(name)
        rows = [
            (time, f"{time - start:.3f}", worker, pid, gpu, measure, round(value))
            for pid, gpu, measure, points in _columns(recording)
            for time, value in points
        ]
        writer.writerows(sorted(rows, key=lambda row: row[0]))


def _points(series: Series) -> list[tuple[float, float]]:
    return list(zip(series.times, series.values, strict=True))


def _columns(recording: Recording) -> Iterator[Column]:
    yield None, None, "headroom_bytes", _points(recording.headroom)
    yield None, None, "shm_bytes", _points(recording.shared.apart)
    pids = {each.pid for each in recording.processes}
    for card in recording.cards.values():
        yield None, card.index, "gpu_total_used_bytes", _points(card.used)
        for pid in pids & card.by_pid.keys():
            yield pid, card.index, "gpu_reserved_bytes", _points(card.by_pid[pid])
    for process in recording.processes:
        yield process.pid, None, "ram_bytes", timeline.held_points(process)
        yield process.pid, None, "ram_peak_bytes", _points(process.peak)
        if probe := process.probe:
            yield process.pid, None, "epochs", _points(probe.counters.get("epochs", Series()))
            traces = probe.family("traces").values()
            times = sorted({time for each in traces for time in each.times})
            yield process.pid, None, "traces", [(t, sum(e.at(t) for e in traces)) for t in times]
            for pool in probe.pools:
                yield process.pid, pool.card, "gpu_in_use_bytes", _points(pool.in_use)
