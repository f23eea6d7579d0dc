"""While the probe looks closely, the program cannot tell. Each script leaks, to make it look."""

import textwrap

import pytest

pytestmark = [pytest.mark.matrix, pytest.mark.oldest]

PRELUDE = """
import gc, sys, threading, time, until, weakref
LEAK = []

def leak():
    LEAK.append(b"x" * 300000)
    time.sleep(0.01)

def leaking(samples=0):
    def has_looked():
        return until.count("census") > 3 and until.count("window") and until.count("sample") > samples

    for _ in until.steps(has_looked, pause=0):
        leak()
        yield
"""  # noqa: E501


def run(tool, body):
    tool.copy("until.py")
    outcome = tool.run(tool.write(PRELUDE + textwrap.dedent(body)))
    assert outcome.status == 0, outcome.stderr
    assert not tool.records("fault")
    assert len(tool.records("census")) >= 3
    assert tool.records("window")
    return outcome.stdout.strip()


def test_no_method_of_the_users_objects_is_run(tool):
    printed = run(
        tool,
        """
        CALLS = []

        def spy(name):
            def method(*args):
                CALLS.append(name)
                raise RuntimeError(name)
            return method

        NAMES = "__len__ __getattribute__ __iter__ __getitem__ __repr__ __eq__ __sizeof__ __bool__"
        HOSTILE = {name: spy(name) for name in NAMES.split()}
        HOSTILE.update({name: property(spy(name)) for name in ("__class__", "__dict__", "shape")})
        META = "__eq__", "__getattribute__", "__hash__"
        Meta = type("Meta", (type,), {n: spy(n) for n in META})
        bases = object, list, dict, set, bytes
        things = [Meta("Hostile", (base,), dict(HOSTILE))() for base in bases]

        def step(first, second, third):
            LEAK.append(things)

        for _ in leaking():
            step(*things[:3])
        print(CALLS)
        """,
    )
    assert printed == "[]"


def test_a_deleted_object_is_freed_as_soon_as_without_us(tool):
    printed = run(
        tool,
        """
        import numpy as np

        def main():
            late = 0
            for _ in leaking():
                big = np.ones(10)
                watch = weakref.ref(big)
                time.sleep(0.1)  # where censuses find it
                del big
                late += watch() is not None
                LEAK.append(b"x" * 10 ** 6)
            print(late)

        gc.disable()
        main()
        """,
    )
    assert printed == "0"


def test_a_function_that_has_returned_is_not_kept(tool):
    printed = run(
        tool,
        """
        def step():
            batch = {1}
            time.sleep(0.05)  # where samples find it
            LEAK.append(b"x" * 500000)
            return weakref.ref(batch)

        gc.disable()
        batches = [step() for _ in leaking()]
        print(sum(each() is not None for each in batches))
        """,
    )
    assert printed == "0"


def test_locals_and_closure_variables_are_untouched(tool):
    printed = run(
        tool,
        """
        def main(rate=0.1):
            settings = locals()
            count = 0

            def work():
                nonlocal count
                for _ in range(done[0], 10 ** 9):
                    if stop:
                        return
                    count += 1
                    done[0] += 1

            def read():
                return count

            stop, done = False, [0]
            worker = threading.Thread(target=work)
            worker.start()
            for _ in leaking():
                LEAK.append(b"x" * 300000)
                for _ in range(200):
                    read()
            stop = True
            worker.join()
            print(sorted(settings), count == done[0])

        sys.setswitchinterval(1e-5)
        main()
        """,
    )
    assert printed == "['rate'] True"


def test_another_tracer_keeps_its_slot(tool):
    printed = run(
        tool,
        """
        def tracer(frame, event, argument):
            return tracer

        sys.settrace(tracer)
        print(all([sys.gettrace() is tracer for _ in leaking()]))
        """,
    )
    assert printed == "True"


def test_a_generator_that_only_a_for_loop_refers_to_is_searched_and_let_go(tool):
    printed = run(
        tool,
        """
        class Witness:
            pass

        def batches():
            witness, seen = Witness(), []
            while True:
                seen.append(b"x" * 100000)
                yield weakref.ref(witness)

        steps = until.line_seen("batches.<locals>.seen")
        for witness in batches():
            if next(steps, None) is None:
                break
        print(witness())
        """,
    )
    assert printed == "None"


def test_no_interrupt_is_swallowed_and_the_slot_is_left_empty(tool):
    printed = run(
        tool,
        """
        import itertools, signal
        raised = caught = 0

        def interrupt(*_):
            global raised
            raised += 1
            raise KeyboardInterrupt

        def spin(deadline):  # in 3.13, a loop's last jump lies outside the try around it
            while time.time() < deadline:
                len(LEAK)

        signal.signal(signal.SIGALRM, interrupt)
        for _ in itertools.chain(leaking(), range(50)):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.003)
                spin(time.time() + 60)
            except KeyboardInterrupt:
                caught += 1
        until.sampled(15)
        print(raised == caught > 50, sys.gettrace())
        """,
    )
    assert printed == "True None"


@pytest.mark.parametrize("loop", ["helper(buffer_size)", "own.resize(buffer_size + len([]))"])
def test_an_array_can_be_resized_in_place(tool, loop):
    printed = run(
        tool,
        f"""
        import numpy as np

        def helper(size):
            buffer = np.zeros(1)
            buffer.resize(size if size else 1)

        def main():
            own = np.zeros(1)
            for buffer_size, _ in enumerate(leaking()):
                {loop}
            print("resized")

        main()
        """,
    )
    assert printed == "resized"


def test_a_recursion_goes_as_deep_as_ever_and_can_be_caught(tool):
    printed = run(
        tool,
        """
        def deepest(depth):
            try:
                return deepest(depth + 1)
            except RecursionError:
                return depth

        def too_deep():
            too_deep()

        depths = []
        for _ in leaking():
            depths.append(deepest(0))
            try:
                too_deep()
            except RecursionError:
                pass
        print(sum(each != depths[0] for each in depths))
        """,
    )
    # A line sample can begin at the deepest point, and the last one may have no record.
    assert int(printed) <= len(tool.records("window")) + 1


def test_a_method_is_still_a_function_to_code_that_reads_its_class(tool):
    printed = run(
        tool,
        """
        import inspect

        class Loader:
            def __call__(self):
                "Loads."

        loader, seen = Loader(), set()
        threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
        for _ in leaking():
            method = vars(Loader)["__call__"]
            seen.add((inspect.isfunction(method), method.__doc__, str(inspect.signature(method))))
        print(*seen)
        """,
    )
    assert printed == "(True, 'Loads.', '(self)')"


def test_the_resizing_of_an_image_does_not_stop_a_line_sample(tool):
    run(
        tool,
        """
        class Image:
            def resize(self, size):
                return b"x" * max(size)

        images = []
        for _ in until.line_seen("images"):
            images.append(Image().resize((int("200000"), 1)))
        list(leaking())
        """,
    )
    assert not any(each["obstacle"] for each in tool.records("window"))


def test_a_generator_that_will_not_close_does_not_crash_the_program(tool):
    """It runs on after its weak references have been cleared, and is then freed."""
    tool.env["PYTHONMALLOC"] = "debug"
    printed = run(
        tool,
        """
        def batches():
            while True:
                try:
                    yield
                except GeneratorExit:
                    leak()

        sys.stderr = None  # Python complains of each
        for _ in leaking(samples=30):
            next(batches())
        print("done")
        """,
    )
    assert printed == "done"


def test_a_collection_that_our_thread_sets_off_does_not_deadlock(tool):
    """Python 3.11 can collect while it lists the threads, under a lock that freeing these takes."""
    printed = run(
        tool,
        """
        def nested(depth):
            return nested(depth - 1) if depth else time.sleep(0.002)

        def litter():
            while True:
                local = threading.local()
                local.knot = knot = [local]
                knot.append(knot)
                del local, knot
                nested(3)

        for _ in range(8):
            threading.Thread(target=litter, daemon=True).start()
        gc.set_threshold(10, 1, 1)
        for _ in leaking(samples=30):
            pass
        print(gc.isenabled())
        """,
    )
    assert printed == "True"


def test_a_census_sets_off_no_collections(tool):
    """Enough of them lead to a full one, which stops a program with a large heap."""
    printed = run(
        tool,
        """
        class Part:
            def __init__(self, depth):
                self.parts = [Part(depth - 1) for _ in range(5 * bool(depth))]

        TREES = [Part(4) for _ in range(40)]
        gc.collect()
        collections = gc.get_stats()[0]["collections"]
        for _ in until.steps(lambda: until.count("window"), pause=0):
            leak()
        print(gc.get_stats()[0]["collections"] - collections)
        """,
    )
    assert int(printed) <= 10  # left to themselves, three censuses set off fifty
