"""Lets a test program go on until the probe has written a record, however busy the machine is."""

import os
import time

PATIENCE_S = 120


def count(kind, *words, folder=None, files=None):
    """Returns how many records of that kind hold all the words. By default, only our probe's."""
    folder = folder or os.environ["TENSORMEDIC_RECORDING"]
    wanted, found = ['{"kind":"%s"' % kind, *words], 0
    for name in os.listdir(folder):
        if name.startswith(files or "process-%d-" % os.getpid()):
            with open(os.path.join(folder, name)) as file:
                found += sum(all(word in line for word in wanted) for line in file)
    return found


def steps(is_done, pause=0.02):
    """Yields step numbers until `is_done()`, which is asked at every fifth."""
    deadline, step = time.time() + PATIENCE_S, 0
    while step % 5 or not is_done():
        if time.time() > deadline:
            raise SystemExit("the awaited record never came")
        yield step
        time.sleep(pause)
        step += 1


def recorded(kind, *words, times=1, **where):
    for _ in steps(lambda: count(kind, *words, **where) >= times):
        pass


def sampled(times):
    """Waits for that many more samples. The probe takes five a second if it gets a core."""
    recorded("sample", times=count("sample") + times)


def line_seen(holder, **where):
    """Yields step numbers until a window has seen a line add to that holder."""
    return steps(lambda: count("window", '"%s":' % holder, **where))


def held_mib(mib):
    """Returns blocks that bring the process's anonymous memory to that size, and no further."""
    blocks = []
    while True:
        with open("/proc/self/status") as status:
            (kib,) = [int(line.split()[1]) for line in status if line.startswith("RssAnon")]
        if kib >= mib * 1024:
            return blocks
        blocks.append(b"x" * 2**20)
