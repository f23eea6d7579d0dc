"""Verdicts on programs that need no TensorFlow: look-alikes, workers and blind spots."""

import textwrap

import pytest
from generated import FORMAT_1, copy_as_worker, pileup
from harness import MIB, assert_healthy, only_problem

PRELUDE = """
import collections, ctypes, functools, mmap, multiprocessing, os, random, time
import numpy as np

def steps(seconds=7):
    started = time.time()
    while time.time() - started < seconds:
        time.sleep(0.02)
        yield (time.time() - started) / seconds
"""


def diagnose(tool, body, **options):
    return tool.diagnose(PRELUDE + textwrap.dedent(body), **options)


def test_bounded_buffers_stopped_in_mid_fill_are_healthy(tool):
    report = diagnose(
        tool,
        """
        LIMIT = 2000
        ring, trimmed = collections.deque(maxlen=2000), []
        load = functools.lru_cache(maxsize=2000)(lambda key: np.ones(10000))
        for progress in steps():
            ring.append(np.ones(10000))
            load(progress)
            trimmed.append(np.ones(10000))
            if len(trimmed) > LIMIT:
                trimmed.pop(0)
        """,
    )
    assert_healthy(report)
    bounds = {each["holder"]: each["facts"]["bound_items"] for each in report["findings"]}
    assert bounds == {"ring": 2000, "load": 2000, "trimmed": 2000}


def test_a_bound_that_does_not_fit_is_out_of_memory(tool):
    finding = only_problem(
        diagnose(
            tool,
            """
            ring = collections.deque(maxlen=10 ** 9)
            for progress in steps():
                ring.append(np.ones(20000))
            """,
        ),
        "out-of-memory",
    )
    assert "does not fit" in finding["title"]
    assert "--restart" not in finding["fix"]


def test_a_bound_that_does_not_fit_the_cap_gets_a_lower_one_that_does(tool):
    source = """
        ring = collections.deque(maxlen=2000)
        for progress in steps():
            ring.append(b"x" * 200000 + os.urandom(1))
    """
    finding = only_problem(diagnose(tool, source, flags=["--max-ram", "300MiB"]), "out-of-memory")
    assert finding["fix"].startswith("lower its bound to 1,000 or so")
    assert_healthy(diagnose(tool, source.replace("=2000", "=1000"), flags=["--max-ram", "300MiB"]))


def test_a_trim_that_removes_less_than_a_step_adds_is_no_bound(tool):
    source = """
        LIMITS, recent = [10], []
        for progress in steps():
            recent.append(np.ones(25000))
            recent.append(np.ones(25000))
            if len(recent) > LIMITS[0]:
                recent.pop(0)
    """
    finding = only_problem(diagnose(tool, source))
    assert finding["holder"] == "recent"
    assert "may_be_emptied_at_line" not in finding["facts"]


def test_a_name_that_looks_like_a_key_does_not_hide_a_trim(tool):
    source = """
        hf_tokenized_train_dataset, recent = steps(), []
        for progress in hf_tokenized_train_dataset:
            recent.append(np.ones(25000))
            if len(recent) > 1000:
                recent.pop(0)
    """
    report = diagnose(tool, source)
    assert_healthy(report)
    assert report["findings"][0]["facts"]["bound_items"] == 1000


def test_a_source_file_that_cannot_be_parsed_is_said_to_be_unread(tool):
    def spoiled(record):
        return {**record, "text": record["text"] + "$"} if record["kind"] == "source" else record

    tool.recording = copy_as_worker(tool.folder / "copy", "", spoiled)
    gap = "bounds and additions in train_gan.py (this Python cannot parse it)"
    assert gap in tool.report()["not_measured"]


@pytest.mark.parametrize("last_line", ["import plots", "time.sleep(1.5)"], ids=["import", "wait"])
def test_what_follows_a_loop_with_no_counted_steps_does_not_hide_its_leak(tool, last_line):
    tool.write("import time; time.sleep(0.8)", "site-packages/plots.py")
    source = f"""
        import sys
        sys.path.append("site-packages")
        kept = []
        for progress in steps(10):
            kept.append(np.ones(50000))
        {last_line}
    """
    assert only_problem(diagnose(tool, source))["holder"] == "kept"


def test_page_cache_address_space_floats_a_sawtooth_and_a_one_off_are_healthy(tool):
    report = diagnose(
        tool,
        """
        np.ones(20 * 10 ** 6, "float32").tofile("table")
        table = np.memmap("table", "float32", "r")
        reserved = mmap.mmap(-1, 8 * 2 ** 30, flags=mmap.MAP_PRIVATE)
        losses, chunks, late = [], [], None
        for progress in steps():
            start = int(progress * 0.99 * len(table))
            losses.append(float(table[start : start + 80000].sum()))
            chunks = chunks[: len(chunks) % 50] + [np.ones(100000)]
            if late is None and progress > 0.7:
                late = np.ones(5 * 10 ** 6)
        """,
    )
    assert_healthy(report)
    (virtual,) = [each for each in report["findings"] if each["id"] == "virtual-not-resident"]
    assert virtual["facts"]["virt_bytes"] > 8192 * MIB > 20 * virtual["facts"]["rss_bytes"]
    assert report["facts"]["smallest_visible_bytes_per_minute"] > 0


def test_a_late_cache_with_no_bound_is_a_leak_with_a_caveat(tool):
    finding = only_problem(
        diagnose(
            tool,
            """
            cache = {}
            for progress in steps(10):
                if progress > 0.5:
                    cache[random.random()] = np.ones(30000)
            """,
        )
    )
    assert finding["holder"] == "cache"
    assert any("level off if its keys are finite" in line for line in finding["evidence"])


@pytest.mark.matrix
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_each_worker_is_judged_by_itself(tool, method):
    report = diagnose(
        tool,
        f"""
        def work(leaks):
            kept = []
            if leaks:
                print(os.getpid(), flush=True)
            for progress in steps():
                kept.append(np.ones(30000 if leaks else 1))

        if __name__ == "__main__":
            context = multiprocessing.get_context({method!r})
            workers = [context.Process(target=work, args=(leaks,)) for leaks in (False, True)]
            [worker.start() for worker in workers]
            [worker.join() for worker in workers]
        """,
    )
    finding = only_problem(report)
    assert finding["holder"] == "work.<locals>.kept"
    assert finding["location"]["certainty"] == "measured"
    assert finding["facts"]["pids"] == [int(tool.outcome.stdout)]


def test_growth_with_no_holder_to_find_is_said_to_be_unexplained(tool):
    finding = only_problem(
        diagnose(
            tool,
            """
            for progress in steps(9):
                pixels = np.ones(30000)
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(pixels))
            """,
        )
    )
    assert (finding["id"], finding["holder"]) == ("unexplained-growth", None)
    assert finding["location"]["source"].strip() == "pixels = np.ones(30000)"


def test_without_the_probe_the_report_says_so_and_names_no_line(tool):
    script = tool.write(PRELUDE + "kept = [np.ones(30000) for _ in steps(14)]")
    assert tool.run("-E", script).status == 0
    report = tool.report()
    finding = only_problem(report)
    assert (finding["id"], finding["location"]) == ("unexplained-growth", None)
    assert any("outside view only" in gap for gap in report["not_measured"])


def test_a_short_run_is_inconclusive(tool):
    assert diagnose(tool, "kept = [np.ones(30000) for _ in steps(1)]")["verdict"] == "inconclusive"


def test_a_list_that_the_code_empties_later_carries_that_caveat(tool):
    finding = only_problem(
        diagnose(
            tool,
            """
            for epoch in range(1):
                outputs = []
                for progress in steps():
                    outputs.append(np.ones(30000))
            """,
        )
    )
    assert finding["facts"]["may_be_emptied_at_line"] == finding["location"]["line"] - 2


def test_processes_that_pile_up_are_growth(tool):
    finding = only_problem(
        diagnose(
            tool,
            """
            def idle():
                table = np.ones(10 ** 7)
                time.sleep(60)

            for progress in steps(10):
                multiprocessing.Process(target=idle, daemon=True).start()
                time.sleep(0.4)
            """,
        )
    )
    assert finding["facts"]["processes"] > 12


def test_a_pile_up_is_not_hidden_by_teardown_or_by_memory_that_others_free(tool):
    tool.recording = pileup(tool.folder / "pileup", range(1, 19), lambda index: 150, teardown_s=1)
    assert only_problem(tool.report())["title"] == "the job keeps starting processes that never end"


def test_forks_that_only_share_their_parents_pages_are_not_growth(tool):
    tool.recording = pileup(tool.folder / "pileup", range(1, 19), lambda index: 50)
    assert_healthy(tool.report())


@pytest.mark.parametrize(("late_mib", "verdict"), [(151, "healthy"), (600, "inconclusive")])
def test_a_late_process_leaves_the_run_unjudged_only_if_it_is_the_large_one(
    tool, late_mib, verdict
):
    tool.recording = pileup(tool.folder / "pileup", [1, 17], [150, late_mib].__getitem__)
    assert tool.report()["verdict"] == verdict


def test_a_generator_that_only_a_for_loop_refers_to_is_searched_and_let_go(tool):
    outcome = tool.run(
        tool.write(
            """
            import time, weakref

            class Witness:
                pass

            def batches():
                witness, seen = Witness(), []
                while True:
                    seen.append(b"x" * 100000)
                    yield weakref.ref(witness)

            deadline = time.time() + 12
            for witness in batches():
                time.sleep(0.02)
                if time.time() > deadline:
                    break
            time.sleep(1)
            print(witness())
            """
        )
    )
    assert only_problem(tool.report())["holder"] == "batches.<locals>.seen"
    assert outcome.stdout == "None\n"


@pytest.mark.parametrize(
    ("before", "step", "bound"),
    [
        ("args = argparse.Namespace(replay_size=3000)", "if len(memory) > args.replay_size:", 3000),
        ("config = dict(max_items=int('3000'))", "if len(memory) > config['max_items']:", 3000),
        ("depth = int('3000')", "if len(memory) > depth:", None),
    ],
    ids=["attribute", "key", "unseen"],
)
def test_a_list_trimmed_at_a_setting_is_healthy_in_mid_fill(tool, before, step, bound):
    report = tool.diagnose(
        f"""
        import argparse, time
        {before}
        memory = []
        for _ in range(350):
            memory.append(b"x" * 100000)
            {step}
                memory.pop(0)
            time.sleep(0.02)
        """
    )
    assert_healthy(report)
    assert report["findings"][0]["facts"].get("bound_items") == bound


def test_a_list_of_fixed_slots_is_healthy_and_a_stream_in_memory_is_not(tool):
    source = """
        import io, random, time
        slots, log = [None] * 2000, io.StringIO()
        for index in random.sample(range(2000), 350):
            slots[index] = b"x" * 100000
            time.sleep(0.02)
    """
    assert_healthy(tool.diagnose(source))
    finding = only_problem(
        tool.diagnose(
            source.replace('slots[index] = b"x" * 100000', 'log.write("x" * index * 100)')
        )
    )
    assert (finding["holder"], finding["location"]["line"]) == ("log", 4)


def test_an_older_job_is_traced_for_a_leak_but_not_for_a_jump_and_some_drift(tool):
    source = """
        libc = ctypes.PyDLL(None)  # it keeps the GIL, so no sample cuts a jump in two
        libc.malloc.restype = ctypes.c_void_p
        def take(size):
            libc.memset(ctypes.c_void_p(libc.malloc(size)), 1, size)
        time.sleep(2), take(2**23), time.sleep(24)
        take(2**25), time.sleep(4)
        take(1200000), time.sleep(4)
        print(time.time())
        for _ in steps(14):
            ctypes.memset(libc.malloc(200000), 1, 200000)
    """
    finding = only_problem(diagnose(tool, source))
    assert "libc.malloc(200000)" in finding["location"]["source"]
    began = float(tool.outcome.stdout)
    assert not [each for each in tool.records("window") if began - 10 < each["t"] < began]


def test_a_late_leak_is_not_lost_in_one_trend_with_warm_up(tool):
    """Recorded from benchmarks/corpus/late_retracing.py on a busy machine."""
    tool.recording = FORMAT_1.with_name("late-retracing")
    finding = only_problem(tool.report())
    assert (finding["id"], finding["holder"]) == ("retracing", "train_step")


@pytest.mark.parametrize("capacity", [3000, 10**8])
def test_a_log_handler_that_buffers_records_is_judged_by_its_capacity(tool, capacity):
    report = diagnose(
        tool,
        f"""
        import logging.handlers
        log = logging.getLogger("train")
        log.addHandler(logging.handlers.MemoryHandler({capacity}))
        for _ in steps():
            log.warning("skipped %s", np.ones(30000))
        """,
    )
    (finding,) = [each for each in report["findings"] if each["id"] == "retained-objects"]
    assert finding["facts"]["bound_items"] == capacity
    assert report["verdict"] == ("healthy" if capacity == 3000 else "out-of-memory")


@pytest.mark.matrix
def test_the_line_is_inferred_when_another_tracer_holds_the_slot(tool):
    report = diagnose(
        tool,
        """
        import sys
        LEAK = []

        def tracer(frame, event, argument):
            return tracer

        def leak():
            LEAK.append(b"x" * 300000)

        sys.settrace(tracer)
        for _ in steps():
            leak()
        """,
    )
    (finding,) = [each for each in report["findings"] if each["holder"]]
    assert finding["location"]["source"].strip() == 'LEAK.append(b"x" * 300000)'


@pytest.mark.parametrize("keys", [4, 20, 30])
def test_a_dict_of_lists_is_one_leak_and_its_fix_bounds_every_list(tool, keys):
    finding = only_problem(
        diagnose(
            tool,
            f"""
            by_class = collections.defaultdict(list)
            for number, _ in enumerate(steps()):
                by_class["class %d" % (number % {keys})].append(b"x" * 200000)
            """,
        )
    )
    assert (finding["holder"], finding["location"]["line"]) == ("by_class[*]", 12)
    assert f"this defaultdict of {keys} lists held" in " ".join(finding["evidence"])
    (trim,) = [line.strip() for line in finding["fix"].splitlines() if "del " in line]
    by_class = {f"class {number}": [0] * 1000 for number in range(keys)}
    for number in range(keys):
        exec(trim, {"by_class": by_class, "number": number})
    assert 0 < sum(map(len, by_class.values())) * 200000 <= 16 * MIB


def test_a_dict_of_bounded_deques_is_bounded_by_all_of_them(tool):
    report = diagnose(
        tool,
        """
        recent = {number: collections.deque(maxlen=100) for number in range(30)}
        for number, _ in enumerate(steps()):
            recent[number % 30].append(b"x" * 200000)
        """,
    )
    assert_healthy(report)
    assert [each["facts"]["bound_items"] for each in report["findings"]] == [3000]
