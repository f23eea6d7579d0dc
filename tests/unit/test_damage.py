"""Neither a step of the wall clock nor a cut file turns a leak into `healthy`.

DAMAGE_ROUNDS=50 tries fifty times as many places in each saved leak.
"""

import json
import os
import random
import shutil

import damage
import pytest
import saved_runs
from generated import FORMAT_1

from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.recording.reader import Reader, read
from tensormedic.runtime.shared import wire
from tensormedic.runtime.store.writer import RunWriter

ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", "1"))
FOLDERS = sorted(each.name for each in saved_runs.SAVED.iterdir())
STALLED_TEARDOWN = saved_runs.SAVED / "corpus" / "program-function_in_loop.tar.gz"


def report_on(folder):
    return diagnose([read(str(folder))])


def saved_leaks(subject, folder):
    for archive in sorted((saved_runs.SAVED / subject).iterdir()):
        for recording in saved_runs.unpack(archive, folder / archive.stem):
            if (recording / "run.jsonl").exists() and report_on(recording).verdict == "leak":
                yield recording, random.Random(archive.name + recording.name)


def some_damage(recording, chance):
    seconds = chance.choice([-1, 1]) * 10 ** chance.uniform(0.3, 5)
    yield damage.step_clock, seconds, chance.random(), chance.random() < 0.5
    path = chance.choice(sorted(recording.iterdir()))
    data = path.read_bytes()
    length = chance.randint(chance.choice([0, max(0, len(data) - 1500)]), len(data))
    yield damage.cut, path.name, length
    yield damage.cut, path.name, data.rfind(b"\n", 0, length) + 1


@pytest.mark.parametrize("subject", FOLDERS)
def test_no_damage_makes_a_saved_leak_healthy(tmp_path, subject):
    copy = tmp_path / "copy"
    for recording, chance in saved_leaks(subject, tmp_path):
        for harm, *how in [e for _ in range(ROUNDS) for e in some_damage(recording, chance)]:
            assert report_on(harm(recording, copy, *how)).verdict != "healthy", (recording, how)
            shutil.rmtree(copy)


@pytest.mark.parametrize("seconds", [3600, -3600, 7, -7])
@pytest.mark.parametrize(("monotonic", "error"), [(True, 1e-6), (False, 0.1)])
def test_a_leak_keeps_its_rate_across_a_step(tmp_path, seconds, monotonic, error):
    whole = report_on(FORMAT_1)
    report = report_on(damage.step_clock(FORMAT_1, tmp_path / "copy", seconds, 0.7, monotonic))
    assert [each.id for each in report.findings] == [each.id for each in whole.findings]
    for fact in ("growth_bytes_per_minute", "observed_seconds"):
        assert report.facts[fact] == pytest.approx(whole.facts[fact], rel=error)


@pytest.mark.parametrize("seconds", [3600, -3600, -0.5])
def test_a_process_that_starts_after_a_step_is_on_the_same_clock(tmp_path, monkeypatch, seconds):
    now = {"wall": 1.8e9, "monotonic": 50.0}
    monkeypatch.setattr(wire, "time", lambda: now["wall"])
    monkeypatch.setattr(wire, "monotonic", lambda: now["monotonic"])
    writer, reader = RunWriter(str(tmp_path)), Reader(str(tmp_path))
    writer.begin(command=[])
    reader.refresh()
    now.update(wall=1.8e9 + 2 + seconds, monotonic=52.0)
    writer.add("process", pid=os.getpid(), name="python", parent=1)
    journal = wire.Journal(str(tmp_path))
    journal.add("hello", format=1, pid=os.getpid(), python="3")
    journal.flush()
    (process,) = reader.refresh().processes
    assert (process.started, process.probe.started) == (1.8e9 + 2, 1.8e9 + 2)


def test_a_probe_with_a_monotonic_clock_of_its_own_keeps_its_place(tmp_path):
    copy = damage.step_clock(FORMAT_1, tmp_path / "copy", 3600, 0.5, monotonic=True)
    (path,) = copy.glob("process-*")
    records = map(json.loads, damage.whole_lines(path))
    path.write_text("".join(json.dumps({**e, "mono": e["mono"] + 999}) + "\n" for e in records))
    times = [read(str(each)).probes[0].held.times for each in (copy, FORMAT_1)]
    assert list(times[0]) == pytest.approx(list(times[1]), abs=0.002)


def test_a_torn_exit_record_still_marks_the_teardown(tmp_path):
    (recording,) = saved_runs.unpack(STALLED_TEARDOWN, tmp_path)
    (path,) = recording.glob("process-*")
    length = path.read_bytes().index(b'{"kind":"exit"') + 20
    copy = damage.cut(recording, tmp_path / "copy", path.name, length)
    assert read(str(copy)).probes[0].exited is not None
    report = report_on(copy)
    assert report.verdict == "leak"
    assert f"the end of {path.name} (it is cut short)" in report.not_measured


def test_a_lost_last_reading_of_the_steps_does_not_hide_a_slow_leak(tmp_path):
    (recording,) = saved_runs.unpack(STALLED_TEARDOWN, tmp_path)
    (path,) = recording.glob("process-*")
    length = path.read_bytes().rindex(b'{"kind":"counters"')
    assert report_on(damage.cut(recording, tmp_path / "copy", path.name, length)).verdict == "leak"


def test_an_empty_file_is_a_cut_unless_its_process_was_brief(tmp_path):
    (path,) = FORMAT_1.glob("process-*")
    copy = damage.cut(FORMAT_1, tmp_path / "copy", path.name, 0)
    (copy / "process-1-0.jsonl").touch()
    assert read(str(copy)).cut_files == {path.name}
