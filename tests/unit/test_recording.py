"""Recordings: released ones keep opening, cut ones stay true, and code is not redacted."""

import json
import operator
import shutil
import tempfile
from pathlib import Path

import pytest
from generated import FORMAT_1, copy_as_worker
from hypothesis import given
from hypothesis import strategies as st

from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.recording.reader import Reader, read
from tensormedic.runtime.shared.wire import AppendOnlyFile, encode


def test_a_format_1_recording_opens_whole(tool):
    tool.recording = FORMAT_1
    report = tool.report()
    found = [(each["id"], each["holder"], each["location"]["line"]) for each in report["findings"]]
    assert sorted(found) == [("retained-objects", "previews", 39), ("retracing", "train_step", 37)]
    assert read(str(FORMAT_1)).damaged_records == 0


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_recording_cut_anywhere_opens_and_blames_nothing_else(supervisor_part, probe_part):
    with tempfile.TemporaryDirectory() as folder:
        for path in FORMAT_1.glob("*.jsonl"):
            data = path.read_bytes()
            part = supervisor_part if path.name == "run.jsonl" else probe_part
            Path(folder, path.name).write_bytes(data[: int(part * len(data))])
        recording = read(folder)
    assert recording.damaged_records == 0
    findings = diagnose([recording]).findings
    blamed = {(each.id, each.location.line) for each in findings if each.location}
    assert blamed <= {("retained-objects", 39), ("retracing", 37), ("unexplained-growth", 37)}


def test_a_live_reader_picks_up_a_line_that_was_half_written(tmp_path):
    data = (FORMAT_1 / "run.jsonl").read_bytes()
    reader = Reader(str(tmp_path))
    for length in (len(data) // 2, len(data) - 5):
        (tmp_path / "run.jsonl").write_bytes(data[:length])
        assert reader.refresh().ending is None
    (tmp_path / "run.jsonl").write_bytes(data)
    recording = reader.refresh()
    assert (recording.ending.status, recording.damaged_records) == (0, 0)


def test_a_recording_from_macos_says_what_that_system_does_not_tell(tool):
    def moved(record):
        return {**record, "platform": "darwin"} if record["kind"] == "run" else record

    assert not [gap for gap in diagnose([read(str(FORMAT_1))]).not_measured if "macOS" in gap]
    tool.recording = copy_as_worker(tool.folder / "mac", "", moved)
    report = tool.report()
    assert report["verdict"] == "leak"
    assert [gap for gap in report["not_measured"] if "swapped" in gap and "macOS" in gap]


def test_damaged_lines_are_counted_and_the_rest_is_used(tool):
    tool.recording = shutil.copytree(FORMAT_1, tool.folder / "damaged")
    junk = b'\x00\xff\n[1]\n{"kind":"memory","t":1}\n{"kind":"from the future","t":1}\n'
    AppendOnlyFile(str(tool.recording / "run.jsonl")).append(junk)
    report = tool.report()
    assert report["verdict"] == "leak"
    assert "3 records that could not be read" in report["not_measured"]


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_the_probe_writes_valid_json(value):
    assert json.loads(encode(value).encode("ascii")) == value


def test_a_last_census_that_missed_some_items_keeps_the_holder(tmp_path):
    times = read(str(FORMAT_1)).processes[0].probe.census_times

    def lightened(record):
        if record["kind"] == "census" and record["t"] == times[-1]:
            record["holders"] = [{**each, "bytes": 1000} for each in record["holders"]]
        return record

    probe = read(str(copy_as_worker(tmp_path / "run", "", lightened))).processes[0].probe
    holder = probe.holders["previews"]
    *_, before, last = map(operator.truediv, holder.size.values[-2:], holder.length.values[-2:])
    assert last == pytest.approx(before)  # for each item, so that the holder still grows
