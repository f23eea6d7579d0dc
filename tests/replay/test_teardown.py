"""What a program frees after its loop does not change the diagnosis of the loop."""

import pytest
from harness import PROGRAMS, assert_healthy, only_problem

# Blocks under malloc's mmap threshold, with a survivor above them, stay resident once freed.
FILL_AND_FREE = """
import ctypes, time
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
blocks, started = [], time.time()
while time.time() - started < 8:
    time.sleep(0.01)
    if time.time() - started < {filling_s}:
        blocks.append(libc.malloc(100000))
        ctypes.memset(blocks[-1], 1, 100000)
for address in blocks[:-1]:
    libc.free(ctypes.c_void_p(address))
time.sleep({lingering_s})
"""


def test_freed_memory_that_malloc_keeps_is_no_plateau(tool):
    finding = only_problem(tool.diagnose(FILL_AND_FREE.format(filling_s=8, lingering_s=2)))
    assert finding["id"] == "native-leak", finding


def test_a_list_that_is_emptied_after_the_loop_is_still_the_holder(tool):
    source = """
        import time, numpy as np
        kept, started = [], time.time()
        while time.time() - started < 8:
            time.sleep(0.01)
            kept.append(np.ones(12000))
        last = kept[-1]
        kept.clear()
        time.sleep(1)
    """
    finding = only_problem(tool.diagnose(source))
    assert finding["holder"] == "kept"
    assert finding["facts"]["held_bytes"] > 10 * 12000 * 8, finding


def test_a_buffer_that_was_full_before_it_was_freed_is_healthy(tool):
    assert_healthy(tool.diagnose(FILL_AND_FREE.format(filling_s=5.5, lingering_s=0.5)))


def test_a_sawtooth_that_climbs_again_was_not_torn_down(tool):
    source = """
        import time, numpy as np
        for seconds in (6, 2.2):
            chunks, started = [], time.time()
            while time.time() - started < seconds:
                time.sleep(0.01)
                chunks.append(np.ones(30000))
    """
    assert_healthy(tool.diagnose(source))


@pytest.mark.matrix(since=(2, 3))
def test_a_prefetch_that_is_freed_a_moment_before_the_exit(tool):
    tool.copy("common.py")
    tool.env["SOURCE"] = "generated"
    source = (PROGRAMS / "deep_prefetch.py").read_text() + "time.sleep(1)\n"
    finding = only_problem(tool.diagnose(source), "out-of-memory")
    assert finding["id"] == "dataset-buffer", finding
