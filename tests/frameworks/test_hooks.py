"""What the probe records of real TensorFlow. A replayed verdict cannot show that it still does."""

import pytest
from environments import tensorflow_version
from harness import PACKAGE, PATIENCE_S, assert_line_recorded, wait_until

from tensormedic.recording.reader import read


def probe_data(tool):
    (probe,) = [each.probe for each in read(str(tool.recording)).processes if each.probe]
    return probe


def totals(probe, family):
    """Returns the last value of each counter of a family that counts by site, by its line."""
    found = {}
    for site, counter in probe.family(family).items():
        line = probe.sites[site][0].line if probe.sites[site] else None
        found[line] = found.get(line, 0) + counter.values[-1]
    return found


@pytest.mark.oldest
@pytest.mark.matrix
def test_each_hook_counts_what_the_program_did(tool, python):
    script = tool.copy("every_hook.py", "common.py", "until.py")
    line = {
        text.partition("  # ")[2]: n for n, text in enumerate(script.read_text().split("\n"), 1)
    }
    outcome = tool.run(script)
    assert outcome.status == 0, outcome.stderr
    assert not tool.records("fault")
    assert_line_recorded(tool, "kept", line["leak"])
    assert not [path for path in tool.recording.iterdir() if "987654.0" in path.read_text()]
    probe = probe_data(tool)
    counts = {name: counter.values[-1] for name, counter in probe.counters.items()}
    assert probe.version("tensorflow")[:2] == tensorflow_version(python)
    assert counts["step:train_on_batch"] == 3
    assert counts.get("step:fit") == 8 or counts["step:batch-hook"] >= 16
    assert counts["epochs"] == 2
    assert counts[f"step:session:{line['session']}"] == 4
    assert counts["python-ops"] == 4
    assert totals(probe, "ops")[line["op"]] == 4
    assert totals(probe, "models-built")[line["model"]] == 1
    assert {(each.stage, each.size) for each in probe.buffers} >= {("shuffle", 77)}
    if tensorflow_version(python) >= (2, 0):
        shapes = [each.arguments[0]["shape"] for each in probe.traces if each.name == "double"]
        assert shapes == [[1], [2], [3]]
        assert counts["step:function:double"] == 3
        assert counts[f"step:gradient:{line['gradient']}"] == 3


@pytest.mark.matrix(since=(2, 0))
def test_a_method_keeps_its_name_and_line_however_often_it_is_traced(tool):
    source = """
        import tensorflow as tf
        class Net:
            @tf.function
            def double(self, x):
                return 2 * x
        net = Net()
        for size in range(12):
            net.double(tf.ones((size,)))
    """
    assert tool.run(tool.write(source)).status == 0
    named = [(e.name, e.place and e.place.function) for e in probe_data(tool).traces]
    assert len(named) >= 12  # newer versions trace the first call twice
    assert set(named) == {("Net.double", "double")}


def test_an_allocator_failure_is_recorded_with_its_line_and_the_tensors_held(tool):
    source = """
        import tensorflow as tf, until
        until.recorded("modules", "train.py")
        weights = tf.ones((1024, 1024))
        tf.ones((2 ** 25, 2 ** 25))
    """
    tool.copy("until.py")
    assert tool.run(tool.write(source)).status == 1
    (failure,) = probe_data(tool).exhaustions
    assert failure.stack[0].line == 4
    assert [(each.path, each.bytes) for each in failure.tensors] == [("weights", 2**22)]


def test_the_demo_is_looked_into_although_it_is_installed_code(tool):
    source = (PACKAGE / "_demos" / "pipeline.py").read_text().splitlines()
    holder, tool.recording = "shuffle.<locals>.seen", tool.folder / "demo"
    demo = tool.start("demo", "pipeline", "--output", "demo", env={"SECONDS_TO_TRAIN": "999"})
    wait_until(lambda: any(holder in e["adds"] for w in tool.records("window") for e in w["lines"]))
    demo.terminate()  # a KeyboardInterrupt is now and then lost within TensorFlow, watched or not
    demo.communicate(timeout=PATIENCE_S)
    assert_line_recorded(tool, holder, source.index("        seen.append(batch)") + 1)


@pytest.mark.oldest
@pytest.mark.matrix
def test_owners_and_listed_calls_are_counted_by_the_line_that_made_them(tool, python):
    script = tool.copy("owners_and_calls.py", "until.py")
    line = {
        text.partition("  # ")[2]: n for n, text in enumerate(script.read_text().split("\n"), 1)
    }
    outcome = tool.run(script)
    assert outcome.status == 0, outcome.stderr
    assert not tool.records("fault")
    probe, found = probe_data(tool), {}
    for name, counter in probe.counters.items():
        family, is_by_site, site = name.partition("@")
        for place in probe.sites["@" + site][:1] if is_by_site else ():
            key = family.rstrip(":"), place.line
            found[key] = found.get(key, 0) + counter.values[-1]
    expected = {
        ("open:session", "open"): 3,
        ("open:session", "closed"): 0,
        ("calls:partial_run", "partial"): 2,
        ("sparse-untaken", "unfetched"): 1,
        ("sparse-untaken", "fetched"): 0,
    }
    if tensorflow_version(python) >= (2, 0):
        expected |= {
            ("calls:py_function", "eager"): 2,
            ("calls:py_function", "traced"): 0,
            ("calls:seeded_random", "random"): 3,
            ("calls:vectorized_map", "vectorized"): 1,
            ("calls:save", "save"): 1,
            ("calls:load", "load"): 2,
            ("calls:predict", "predict"): 2,
            ("open:iterator", "iterator"): 2,
            ("open:writer", "writer"): 1,
        }
        assert 1000 < found["traced-ops", line["unrolled"]] < 4000
        assert 500 < found["traced-passes", line["unrolled"]] <= 1500
    assert {key: found.get((key[0], line[key[1]]), 0) for key in expected} == expected
