"""Shared memory that piles up is a leak, with its line, and the printed fix ends it."""

import pytest
from harness import MIB, assert_healthy, only_problem

SEGMENTS = """
import time
from multiprocessing import shared_memory
started = time.time()
while time.time() - started < 7:
    segment = shared_memory.SharedMemory(create=True, size=2**21)
    segment.buf[:] = b"x" * 2**21
    segment.close()
    {fix}
    time.sleep(0.04)
"""
FILES = """
import os, tempfile, time
with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
    started = time.time()
    while time.time() - started < 7:
        path = os.path.join(folder, "batch-%f" % time.time())
        with open(path, "wb") as file:
            file.write(b"x" * 2**21)
        with open(path, "rb") as file:
            file.read()
        {fix}
        time.sleep(0.04)
"""


@pytest.mark.parametrize(
    ("source", "line", "title"),
    [(SEGMENTS, 5, "never unlinked"), (FILES, 6, "kept in RAM")],
    ids=["segments", "files"],
)
def test_it_is_found_and_its_fix_ends_it(tool, source, line, title):
    report = tool.diagnose(source.format(fix=""))
    finding = only_problem(report)
    assert (finding["id"], finding["holder"]) == ("shared-memory-leak", "/dev/shm")
    assert (finding["location"]["line"], title in finding["title"]) == (line, True)
    assert report["facts"]["peak_bytes"] > finding["facts"]["held_bytes"] > 100 * MIB
    (code,) = [each.strip() for each in finding["fix"].split("\n") if each.startswith("    ")]
    assert_healthy(tool.diagnose(source.format(fix=code)))


def test_it_is_stopped_at_the_cap(tool):
    report = tool.diagnose(SEGMENTS.format(fix=""), status=130, flags=["--max-ram", "220MiB"])
    assert (only_problem(report)["id"], report["facts"]["stops"]) == ("shared-memory-leak", 1)


def test_segments_that_stay_mapped_count_once(tool):
    source = SEGMENTS.replace("segment.close()", "kept.append(segment)").format(fix="")
    report = tool.diagnose("kept = []" + source)
    assert only_problem(report)["holder"] == "kept"
    made = max(each["bytes"] for each in tool.records("shm"))
    assert made < report["facts"]["peak_bytes"] < made + 50 * MIB
