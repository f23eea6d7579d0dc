"""What the probe records of growth that needs no TensorFlow."""

import pytest
from harness import assert_line_recorded

pytestmark = [pytest.mark.matrix, pytest.mark.oldest]


def run(tool, source):
    tool.copy("until.py")
    outcome = tool.run(tool.write(source))
    assert outcome.status == 0, outcome.stderr
    assert not tool.records("fault")
    return outcome.stdout


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_has_a_probe_of_its_own(tool, method):
    source = f"""
        import multiprocessing, os, until
        def work():
            kept = []
            for _ in until.line_seen("work.<locals>.kept"):
                kept.append(b"x" * 300000)
            print(os.getpid(), flush=True)
        if __name__ == "__main__":
            worker = multiprocessing.get_context({method!r}).Process(target=work)
            worker.start()
            worker.join()
    """
    pid = int(run(tool, source))
    assert_line_recorded(tool, "work.<locals>.kept", 5)
    assert {each["pid"]: each["forked"] for each in tool.records("hello")}[pid] == (
        method == "fork"
    )


def test_memory_that_c_keeps_is_charged_to_its_line(tool):
    source = """
        import ctypes, until
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_void_p
        for _ in until.steps(lambda: until.count("window", '"meter":"malloc"')):
            address = libc.malloc(200000)
            ctypes.memset(address, 1, 200000)
    """
    run(tool, source)
    lines = [each for window in tool.records("window") for each in window["lines"]]
    top = max(lines, key=lambda each: each["net_bytes"])
    assert top["place"][1] == 5
    assert top["most_gained"] == pytest.approx(200000, rel=0.5)


def test_a_cycle_that_was_dropped_is_recorded(tool):
    source = """
        import gc, until
        class Node:
            def __init__(self):
                self.board, self.itself = b"x" * 100000 + bytes(id(self) % 2 + 1), self
        def step():
            node = Node()
        gc.disable()
        for _ in until.steps(lambda: until.count("garbage", "itself")):
            step()
    """
    run(tool, source)
    found = [each for record in tool.records("garbage") for each in record["found"]]
    assert ["Node", "itself"] in [link[:2] for each in found for link in each["links"]]


def test_a_waiting_coroutine_is_a_holder(tool):
    source = """
        import asyncio, until
        async def collect(queue):
            replies = []
            while True:
                replies.append(b"x" * await queue.get())
        async def serve(queue):
            await collect(queue)
        async def main():
            queue = asyncio.Queue()
            task = asyncio.ensure_future(serve(queue))
            for _ in until.line_seen("collect.<locals>.replies"):
                await queue.put(300000)
                await asyncio.sleep(0)
            task.cancel()
        asyncio.new_event_loop().run_until_complete(main())
    """
    run(tool, source)
    assert_line_recorded(tool, "collect.<locals>.replies", 5)


def test_a_bytearray_gets_its_line(tool):
    source = """
        import until
        log = bytearray()
        for _ in until.line_seen("log"):
            log.extend(b"x" * 300000)
    """
    run(tool, source)
    assert_line_recorded(tool, "log", 4)


def test_a_key_that_is_also_an_attribute_is_recorded_as_a_key(tool):
    """Shared reports leave keys out, and keep attributes."""
    source = """
        import until
        class Options(dict):
            def __init__(self):
                self.__dict__ = self
        logs = Options()
        logs.customer = []
        for _ in until.line_seen("logs['customer']"):
            logs.customer.append(b"x" * 300000)
    """
    run(tool, source)
    assert_line_recorded(tool, "logs['customer']", 8)
    assert "logs.customer" not in str(tool.records("census"))


def test_a_variable_that_is_rebound_in_the_midst_of_a_census_counts_once(tool):
    """multiprocessing gives the main module a second name."""
    source = """
        import multiprocessing, restless_probe, time, until
        crowd = [[[[] for _ in range(9)] for _ in range(9)] for _ in range(40)]
        block = b""
        for step in until.steps(lambda: until.count("census") > 30, pause=0.001):
            block = bytes(100000 * (step + 1))
        print(len(block))
    """
    tool.copy("restless_probe.py")
    last = int(run(tool, source))
    holders = [each for census in tool.records("census") for each in census["holders"]]
    assert max(each["bytes"] for each in holders if each["path"] == "block") < 1.01 * last
