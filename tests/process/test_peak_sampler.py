"""A peak between two readings is found from the kernel's mark, which also counts mapped files."""

import subprocess
import sys

import psutil
import pytest
from harness import MIB

from tensormedic.host import processes
from tensormedic.host.limits import Room
from tensormedic.recording.reader import read
from tensormedic.runtime.store import writer
from tensormedic.supervisor.peak_sampler import PeakSampler
from tensormedic.supervisor.shm_meter import ShmMeter

FILLS_AND_CLOSES = """
import mmap, sys, tempfile
def wait():
    print(flush=True)
    sys.stdin.readline()
half = 64 * 2**20
file = tempfile.TemporaryFile(dir=sys.argv[1])
file.truncate(2 * half)
pages = mmap.mmap({}, 2 * half, flags=mmap.MAP_PRIVATE)
wait()
sum(pages[n] for n in range(0, half, 4096))
wait()
for n in range(half, 2 * half, 4096):
    {}
pages.close()
wait()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts files in its mark")
@pytest.mark.parametrize(
    ("mapped", "touch", "is_spike"),
    [("-1", "pages[n] = 1", True), ("file.fileno()", "pages[n]", False)],
)
def test_a_mapped_file_that_is_closed_is_no_spike(tmp_path, mapped, touch, is_spike):
    folder = str(tmp_path / "recording")
    writer.claim(folder)
    run = writer.RunWriter(folder)
    run.begin(command=["job"])
    command = [sys.executable, "-c", FILLS_AND_CLOSES.format(mapped, touch), tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as job:
        sampler = PeakSampler(run, ShmMeter(job.pid, set()), lambda: Room(2**40, "machine", 2**40))
        process = psutil.Process(job.pid)
        while job.stdout.readline():
            sampler.note({process: processes.memory(process)})
            job.stdin.write(b"\n")
    sampler.finish()
    assert (read(folder).peaks[-1].bytes > 60 * MIB) is is_spike
