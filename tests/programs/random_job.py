"""A seeded random program that logs whatever a watcher could change. Usage: SEED ROUNDS [LOOKS]

With LOOKS, it goes on until the probe has also taken that many censuses and line samples.
"""

import collections
import functools
import gc
import itertools
import os
import random
import signal
import sys
import threading
import time
import warnings
import weakref

import restless_probe  # noqa: F401
import until

LEAK = []
SHARED = {}
THRESHOLDS = gc.get_threshold()
# Never empty: 3.6 subtracts from an empty set by copying it, and a finalizer can add to the copy.
FINALIZING_THREADS = {threading.get_ident()}
OWN_THREADS = {threading.get_ident()}


class Witness:
    def __init__(self, log, name):
        self.log, self.name, self.thread = log, name, threading.get_ident()
        self.rows = [[number] * 3 for number in range(8)]

    def __del__(self):
        self.log.append(("finalized", self.name, self.thread == threading.get_ident()))


class Knot:
    def __init__(self):
        self.itself, self.block = self, bytes(20000)

    def __del__(self):
        FINALIZING_THREADS.add(threading.get_ident())


def strays():
    """Counts the threads that ran a finalizer, and that the program never started."""
    return len(FINALIZING_THREADS - OWN_THREADS)


class Box:
    def __init__(self, content):
        self.content = content


class Slotted:
    __slots__ = ("content",)

    def __init__(self, content):
        self.content = content


class DeadlineError(Exception):
    pass


def suspended(content):
    yield
    del content


def started(generator):
    next(generator)
    return generator


def cached(content):
    cache = functools.lru_cache(None)(lambda key: [])
    cache(0).append(content)
    return cache


WRAPPERS = [
    lambda content: [1, content],
    lambda content: (content,),
    lambda content: {"key": content},
    lambda content: {**dict.fromkeys(range(40)), 40: content},
    lambda content: {Box(content)},
    lambda content: {Box(content): 1},
    lambda content: collections.deque([content]),
    lambda content: lambda: content,
    lambda content: functools.partial(print, content),
    lambda content: started(suspended(content)),
    cached,
    Box,
    Slotted,
]


def wrapped(rng, content):
    for _ in range(rng.randrange(4)):
        content = rng.choice(WRAPPERS)(content)
    return content


def linger(rng):
    """Lets the probe have the interpreter, willingly or not."""
    LEAK.append(bytes(2000))
    if rng.random() < 0.85:
        time.sleep(rng.choice([0, 0.0003, 0.002]))
    else:
        end = time.perf_counter() + 0.006
        while time.perf_counter() < end:
            pass


def drop_a_local(rng, log):
    held = wrapped(rng, Witness(log, "local"))
    linger(rng)
    del held


def return_from_a_function(rng, log):
    def inner(argument):
        _held = wrapped(rng, Witness(log, "returned"))
        linger(rng)

    inner(wrapped(rng, Witness(log, "argument")))


def replace_a_global(rng, log):
    key = threading.get_ident()
    for name in ("first", "second"):
        SHARED[key] = wrapped(rng, Witness(log, name))
        linger(rng)
    del SHARED[key]


def count_references(rng, log):
    content = rng.choice([list, dict, bytearray, lambda: Box(None)])()
    held = wrapped(rng, content)
    before = sys.getrefcount(content)
    linger(rng)
    log.append(sys.getrefcount(content) - before)
    del held


def watch_weakly(rng, log):
    box = Box(None)
    reference = weakref.ref(box, lambda _: log.append("called back"))
    held = wrapped(rng, box)
    del box
    linger(rng)
    del held
    log.append(reference() is None)


def resize_a_buffer(rng, log):
    buffer = bytearray(100)
    held = wrapped(rng, memoryview(buffer))
    linger(rng)
    del held
    try:
        buffer.extend(bytes(100))
    except BufferError:
        log.append("still exported")


def abandon_a_generator(rng, log):
    def batches():
        _held = wrapped(rng, Witness(log, "in a generator"))
        try:
            while True:
                linger(rng)
                yield
        finally:
            linger(rng)
            log.append("closed")

    for number, _ in enumerate(batches()):
        linger(rng)
        if number == 1:
            break


def keep_locals(rng, log):
    held = Witness(log, "in locals")
    names = locals()
    later = 1
    linger(rng)
    log.append(sorted(names))
    del names["held"], held, later


def look_around(rng, log):
    linger(rng)
    # In one step, or this thread could itself keep another's frame alive.
    strangers = next(map(set, itertools.starmap(sys._current_frames, [()]))) - OWN_THREADS
    log.append((sys.gettrace(), strangers, gc.isenabled(), gc.get_threshold() == THRESHOLDS))


def litter(rng, log):
    for _ in range(60):
        Knot()
    linger(rng)


def collect_a_cycle(rng, log):
    def fold():
        state = rng.choice([{}, vars(Box(None))])
        state.update(itself=state, witness=wrapped(rng, Witness(log, "in a cycle")))
        linger(rng)

    gc.disable()  # or it would be a matter of chance which of the lines below frees it
    fold()
    linger(rng)
    log.append(gc.isenabled())
    gc.collect(0)
    gc.enable()


def time_out(rng, log):
    error = rng.choice([DeadlineError, TimeoutError, KeyError, AttributeError, KeyboardInterrupt])
    raised = []

    def handler(number, frame):
        while frame and frame.f_code.co_name != "__del__":
            frame = frame.f_back
        if frame:  # Python drops whatever is raised in a finalizer, watched or not
            signal.setitimer(signal.ITIMER_REAL, 0.001)
            return
        raised.append(1)
        raise error

    def step(*values):
        return [value for value in values if value]

    def work():
        signal.setitimer(signal.ITIMER_REAL, rng.uniform(0.0002, 0.004))
        while not raised:
            step(LEAK, raised)

    signal.signal(signal.SIGALRM, handler)
    try:
        work()
        log.append("the timeout was lost")
    except error:
        log.append("timed out")


def in_threads(rng, log):
    def work(seed, own_log):
        OWN_THREADS.add(threading.get_ident())
        ready.wait()
        play(random.Random(seed), own_log, ANYWHERE, 6)

    logs = [[] for _ in range(rng.randint(1, 3))]
    ready = threading.Barrier(len(logs))
    threads = [threading.Thread(target=work, args=(rng.random(), each)) for each in logs]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, threads))
    log.append((logs, len(threading.enumerate())))


def fork(rng, log):
    def forking(seed):
        OWN_THREADS.add(threading.get_ident())
        reader, writer = os.pipe()
        pid = os.fork()
        if pid == 0:
            own_log = []
            play(random.Random(seed), own_log, ANYWHERE, 8)
            os.write(writer, repr((own_log, strays())).encode())
            if not from_thread:
                os._exit(3)
            return  # the last thread's end is the process's
        os.close(writer)
        with open(reader) as pipe:
            log.append((pipe.read(), os.waitpid(pid, 0)[1]))

    from_thread = rng.random() < 0.5
    thread = threading.Thread(target=forking, args=(rng.random(),))
    for act in (thread.start, thread.join) if from_thread else (thread.run,):
        act()


ANYWHERE = [
    drop_a_local,
    return_from_a_function,
    replace_a_global,
    count_references,
    watch_weakly,
    resize_a_buffer,
    abandon_a_generator,
    keep_locals,
    look_around,
    litter,
]
ON_THE_MAIN_THREAD = [*ANYWHERE, collect_a_cycle, time_out, time_out, in_threads, fork]


def play(rng, log, acts, count):
    for _ in range(count):
        act = rng.choice(acts)
        act(rng, log)
        log.append(act.__name__)


def see_a_thread_end():
    """The first to end makes glibc load a library, and a child forked meanwhile cannot exit."""
    names = []
    thread = threading.Thread(target=lambda: names.append(os.readlink("/proc/thread-self")))
    thread.start()
    thread.join()
    while os.path.exists("/proc/" + names[0]):
        time.sleep(0.001)


def main(seed, rounds, looks=0):
    see_a_thread_end()
    warnings.simplefilter("ignore", DeprecationWarning)  # of a fork beside threads
    rng = random.Random(seed)
    sys.setswitchinterval(rng.choice([0.005, 0.005, 0.0001]))
    while rounds > 0 or (looks and min(until.count("census"), 4 * until.count("window")) < looks):
        log = []
        play(rng, log, ON_THE_MAIN_THREAD, 20)
        print(log, strays(), flush=True)
        del LEAK[2000:]
        rounds -= 1


main(*map(int, sys.argv[1:]))
