"""Shared memory that the job made is its memory, once. Another program's is not."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from harness import MIB, WITH_COMMAND, wait_until

from tensormedic.host.system import names_in_shm
from tensormedic.supervisor.shm_files import ShmFiles
from tensormedic.supervisor.shm_meter import ShmMeter
from tensormedic.supervisor.tree_meter import TreeMeter

OBEYS = """
import ctypes, mmap, os, subprocess, sys
def write(name, mib, mode="w+b"):
    file = open(name, mode, buffering=0)
    file.write(b"x" * int(mib * 2**20))
    return file
def touch(name):
    with open(name, "r+b") as file:
        mapped = mmap.mmap(file.fileno(), 0)
    mapped.find(b"y")
    return mapped
for line in sys.stdin:
    exec(line)
    print(flush=True)
"""
SANDBOX = ["runsc", "--rootless", "--network=none", "--ignore-cgroups", "do"]


class Program:
    """A real process that runs each line that it is given."""

    def __init__(self, folder):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([sys.executable, "-c", OBEYS], cwd=folder, **pipes)
        self.pid = self.process.pid

    def do(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        assert self.process.stdout.readline()


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        yield Path(name)


@pytest.fixture
def programs(folder):
    both = Program(folder), Program(folder)
    yield both
    for each in both:
        each.process.communicate()


@pytest.fixture
def mib_after(folder, programs):
    """Has a program run a line, looks, and returns the MiB that are then the job's."""
    programs[0].do("write('older', 8)")
    files = ShmFiles(programs[0].pid, {"older"}, str(folder))

    def run(program, line):
        program.do(line)
        files.look()
        return sum(each.bytes for each in files.of_the_job()) / MIB

    yield run
    os.close(files.notices.descriptor)


def test_a_file_counts_for_its_maker_until_it_is_removed(programs, mib_after):
    job, other = programs
    assert mib_after(job, "os.mkdir('d'); f = write('d/a', 3)") == 3
    assert mib_after(other, "f = write('d/b', 5)") == 3
    assert mib_after(job, "f.close(); os.rename('d/a', 'd/c'); os.rename('d', 'e')") == 3
    assert mib_after(job, "write('e/c', 1, 'ab'); m = touch('e/b')") == 4
    assert mib_after(other, "os.remove('e/c')") == 0


def test_of_an_older_file_only_what_the_job_adds_counts(programs, mib_after):
    job, _ = programs
    assert mib_after(job, "m = touch('older'); f = write('older', 1 / 256, 'ab')") < 0.01
    assert mib_after(job, "f.write(b'x' * 2**21)") == 2


def test_a_file_of_a_child_and_one_that_is_only_mapped_count(programs, mib_after):
    job, _ = programs
    child = "subprocess.Popen(['sh', '-c', 'exec 3>a; head -c 1048576 /dev/zero >&3; echo; cat']"
    assert mib_after(job, f"p = {child}, stdin=-1, stdout=-1); p.stdout.readline()") == 1
    mapped = "ctypes.CDLL(None).mmap(None, 2**21, 3, 1, f.fileno(), 0)"
    assert mib_after(job, f"f = write('b', 2); {mapped}; f.close()") == 3


def test_files_that_were_closed_before_the_look_count_if_the_job_wrote_as_much(programs, mib_after):
    job, other = programs
    for index in range(4):
        assert mib_after(other, f"write('theirs-{index}', 1).close()") <= index
        mib = mib_after(job, f"write('ours-{index}', 1).close()")
    assert mib == 4


def test_a_file_of_the_job_vouches_for_its_like_until_a_neighbour_makes_one(programs, mib_after):
    job, other = programs
    quickly = "f = open('part-%d', 'wb'); os.posix_fallocate(f.fileno(), 0, %d * 2**20); f.close()"
    assert mib_after(job, "f = write('part-0', 1)") == 1
    assert mib_after(other, quickly % (1, 9)) == 1
    assert mib_after(job, quickly % (2, 1)) == 2
    assert mib_after(other, "f = write('part-3', 1)") == 1


def test_the_cap_counts_a_mapped_file_once_and_not_one_of_another_program(folder, programs):
    job, other = programs
    other.do("write('theirs', 64)")
    shm = ShmMeter(job.pid, names_in_shm())
    meter, members = TreeMeter(shm), [psutil.Process(job.pid)]
    before = meter.bytes(members, 0, 0)
    job.do("f = write('ours', 64); g = os.memfd_create('g'); os.posix_fallocate(g, 0, 2**25)")
    wait_until(lambda: sum(each.bytes for each in shm.blocks([job.pid]).values()) == 96 * MIB)
    job.do("maps = touch('ours'), touch('theirs'), touch('/proc/self/fd/%d' % g)")
    assert meter.bytes(members, 0, 0) - before == pytest.approx(96 * MIB, abs=8 * MIB)


def test_a_detached_system_v_segment_counts_for_its_maker(programs):
    shm, make = (
        ShmMeter(programs[0].pid, set()),
        "c = ctypes.CDLL(None); s = c.shmget(0, 2**23, 896)",
    )
    fill = "c.shmat.restype = ctypes.c_void_p; a = c.shmat(s, None, 0); ctypes.memset(a, 1, 2**23)"
    try:
        for each in programs:
            each.do(f"{make}; {fill}; c.shmdt(ctypes.c_void_p(a))")
        blocks = wait_until(lambda: shm.blocks([programs[0].pid]))
        assert [each.bytes for each in blocks.values()] == [8 * MIB]
    finally:
        for each in programs:
            each.do("c.shmctl(s, 0, None)")


def test_files_in_dev_shm_get_the_job_stopped(tool, folder):
    tool.copy("until.py")
    script = f"""
        import time, until
        until.recorded("memory", files="run")
        with open("{folder}/data", "wb") as file:
            for _ in range(110):
                file.write(b"x" * 2**20)
            time.sleep(999)
    """
    tool.run(tool.write(script), flags=["--max-ram", "100MiB"])
    assert len(tool.records("stop")) == 1


def test_a_job_that_is_killed_at_the_cap_leaves_no_segment_behind(tool):
    script = """
        import signal, time
        from multiprocessing import shared_memory
        signal.signal(signal.SIGTERM, lambda *_: time.sleep(999))
        segment = shared_memory.SharedMemory(create=True, size=110 * 2**20)
        print(segment.name, flush=True)
        for start in range(0, segment.size, 4096):
            segment.buf[start] = 1
        time.sleep(999)
    """
    outcome = tool.run(tool.write(script), flags=["--max-ram", "100MiB", "--grace", "1"])
    path = Path("/dev/shm", outcome.stdout.strip())
    was_left = path.exists()
    path.unlink(missing_ok=True)
    assert (outcome.status, was_left) == (137, False)


@pytest.mark.parametrize(("each_adds_mib", "stops"), [(0, 0), (150, 1)])
def test_under_gvisor_forked_workers_count_for_what_they_add(tool, each_adds_mib, stops):
    if not shutil.which("runsc") or subprocess.call([*SANDBOX, "true"], stdin=subprocess.DEVNULL):
        pytest.skip("gVisor does not run here")
    tool.copy("until.py")
    script = f"""
        import os, time, until
        data = b"x" * 200 * 2**20
        for _ in range(3):
            if not os.fork():
                break
        own = b"y" * {each_adds_mib} * 2**20
        until.recorded("process", times=4, files="run")
        until.recorded("headroom", times=until.count("headroom", files="run") + 2, files="run")
        time.sleep({999 * stops})
    """
    # What is written in the sandbox stays in it, so the report comes by stdout.
    both = '"$@" run --output out --max-ram 600MiB --grace 1 train.py >&2; "$@" report out --json'
    tool.write(script)
    outcome = tool.call(prefix=[*SANDBOX, "sh", "-c", both, "sh"], env=WITH_COMMAND)
    assert json.loads(outcome.stdout)["facts"]["stops"] == stops, outcome.stderr
