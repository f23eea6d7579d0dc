"""Each cause on real TensorFlow: the line is named, and the printed fix makes the run healthy."""

import json

import pytest
from fixing import code_blocks, edited
from harness import (
    MIB,
    PACKAGE,
    PROGRAMS,
    assert_healthy,
    only_problem,
    problems,
)

pytestmark = pytest.mark.matrix

DEMOS = PACKAGE / "_demos"


@pytest.fixture(autouse=True)
def shared_module(tool):
    tool.copy("common.py")


def diagnose(tool, path, cause, line, verdict="leak"):
    source = path.read_text()
    finding = only_problem(tool.diagnose(source), verdict)
    assert finding["id"] == cause, finding
    assert source.splitlines()[finding["location"]["line"] - 1].strip() == line, finding
    assert finding["location"]["source"].strip() == line
    assert finding["facts"]["share"] > 0.5
    return source, finding, code_blocks(finding)


def assert_fixed(tool, source):
    before = tool.recording
    assert_healthy(tool.diagnose(source))
    compared = json.loads(tool.call("compare", before, tool.recording, "--json").stdout)
    assert compared["verdict"] == "fixed", compared["summary"]
    return compared


def test_retained_objects(tool):
    line = "seen.append(batch)"
    source, finding, code = diagnose(tool, DEMOS / "pipeline.py", "retained-objects", line)
    assert finding["holder"] == "shuffle.<locals>.seen"
    assert finding["location"]["certainty"] == "measured"
    batch_bytes = 16 * 40 * 40 * 3 * 4
    assert finding["facts"]["bytes_per_item"] == pytest.approx(batch_bytes, rel=0.2)
    assert tool.report()["facts"]["growth_bytes_per_step"] == pytest.approx(batch_bytes, rel=0.3)
    assert_fixed(tool, edited(source, line, append=code[0]))


@pytest.mark.matrix(since=(2, 0))
def test_retracing(tool):
    line = "loss = train_step(images, boxes_list)"
    source, finding, code = diagnose(tool, DEMOS / "detector.py", "retracing", line)
    assert finding["holder"] == "train_step"
    assert finding["facts"]["argument"].startswith("boxes_list[")
    assert finding["facts"]["change"] == "shape"
    assert "tensormedic.pad" in finding["fix"]
    compared = assert_fixed(tool, edited(source, "@tf.function", replace=code[0]))
    assert compared["before"]["facts"]["traces"] > compared["after"]["facts"]["traces"]
    assert len(tool.records("trace")) <= 2  # a first call that makes variables traces twice


@pytest.mark.matrix(since=(2, 0), until=(2, 3))
def test_a_persistent_tape_that_serves_every_step(tool):
    source = """
        import common, tensorflow as tf
        weights, tape = tf.Variable(tf.ones((200, 200))), tf.GradientTape(persistent=True)
        for _ in common.steps():
            with tape:
                loss = tf.reduce_sum(tf.tanh(weights * 2))
            tape.gradient(loss, weights)
    """
    finding = only_problem(tool.diagnose(source))
    assert (finding["id"], finding["holder"]) == ("retained-objects", "tape")
    assert_healthy(tool.diagnose(source.replace("with tape:", code_blocks(finding)[0])))


def test_graph_growth(tool):
    line = "sess.run(v1.assign(variable, value))"
    source, _, code = diagnose(tool, PROGRAMS / "assign_in_loop.py", "graph-growth", line)
    fixed = edited(source, line, replace=code[0])
    assert_healthy(
        tool.diagnose(edited(fixed, "sess.run(v1.global_variables_initializer())", append=code[1]))
    )


def test_model_accumulation(tool):
    line = "results.append((score, model))"
    path = PROGRAMS / "model_per_fold.py"
    source, finding, code = diagnose(tool, path, "model-accumulation", line)
    assert finding["holder"] == "results"
    assert finding["facts"]["models_built"] >= 5
    fixed = edited(source, line, replace=f"results.append(score)\n{code[0]}")
    assert_healthy(tool.diagnose(fixed))


@pytest.mark.matrix(since=(2, 15), until=(2, 15))
def test_a_call_in_a_comment_is_not_taken_for_one_that_ran(tool):
    source = """
        import common, gc
        x, y = common.batch()
        for _ in range(150):
            # common.load_keras().backend.clear_session()
            model = common.small_model()
            model.fit(x, y, verbose=0)
            del model
            gc.collect()
    """
    assert only_problem(tool.diagnose(source))["id"] == "model-accumulation"


def test_dataset_buffer(tool):
    line = "dataset = dataset.repeat().cache()"
    source, finding, code = diagnose(
        tool, PROGRAMS / "cache_after_repeat.py", "dataset-buffer", line
    )
    assert finding["facts"]["stage"] == "cache"
    assert_healthy(tool.diagnose(edited(source, line, replace=code[0])))


def test_uncollected_cycles(tool):
    line = "self.parent = parent"
    source, finding, code = diagnose(tool, PROGRAMS / "parent_links.py", "uncollected-cycles", line)
    assert finding["facts"]["cycle_bytes"] == pytest.approx(4 * 80000, rel=0.05)
    assert "remove gc.disable()" in finding["fix"]
    assert_healthy(
        tool.diagnose(edited(source.replace("gc.disable()", ""), "Node()", append=code[0]))
    )


def test_native_leak(tool):
    line = "address = libc.malloc(200000)"
    source, finding, code = diagnose(tool, PROGRAMS / "unfreed_buffer.py", "native-leak", line)
    assert finding["facts"]["side"] == "data pipeline"
    assert finding["facts"]["bytes_per_call"] == pytest.approx(200000, rel=0.2)
    assert_healthy(
        tool.diagnose(edited(source, "ctypes.memset(address, 1, 200000)", append=code[0]))
    )


def test_malloc_fragmentation(tool):
    line = 'packets = [bytearray(b"x") * 120000 for _ in range(5)]'
    source, finding, code = diagnose(
        tool, PROGRAMS / "shrunk_buffers.py", "malloc-fragmentation", line
    )
    assert finding["facts"]["free_bytes"] > 10 * MIB
    assert_healthy(tool.diagnose(edited(source, "headers += packets", append=code[0])))


@pytest.mark.matrix(since=(2, 9))
def test_kernel_cache(tool):
    source, _, code = diagnose(
        tool, PROGRAMS / "changing_shapes.py", "kernel-cache", "gradient(image)"
    )
    assert_healthy(
        tool.diagnose(edited(source, 'os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"', replace=code[0]))
    )


@pytest.mark.matrix(since=(2, 2))
def test_framework_leak_in_seeded_random_ops(tool):
    line = "noise = tf.random.normal((4, 4))"
    source, _, code = diagnose(tool, PROGRAMS / "seeded_noise.py", "framework-leak", line)
    assert code[0] in source
    assert_healthy(tool.diagnose(edited(source, line, replace=code[1])))


@pytest.mark.matrix(since=(2, 10), until=(2, 13))
def test_framework_leak_in_predict(tool):
    line = "values = model.predict(x, verbose=0)"
    source, _, code = diagnose(tool, PROGRAMS / "predict_in_loop.py", "framework-leak", line)
    assert_healthy(tool.diagnose(edited(source, line, replace=code[0])))


def test_two_leaks_on_a_loader_thread_are_two_findings_and_neither_is_the_fit_line(tool):
    report = tool.diagnose((PROGRAMS / "threaded_loader.py").read_text())
    held, native = problems(report)
    assert (held["id"], held["holder"]) == ("retained-objects", "<Loader>.served")
    assert held["location"]["source"].strip() == "self.served.append(np.ones(30000))"
    assert native["id"] == "native-leak"
    assert native["location"]["source"].strip() == "address = libc.malloc(150000)"
    assert held["facts"]["share"] == pytest.approx(240 / 390, abs=0.15)
    assert native["facts"]["share"] == pytest.approx(150 / 390, abs=0.15)
    assert report["facts"]["growth_bytes_per_epoch"] == pytest.approx(30 * 390000, rel=0.35)


@pytest.mark.matrix(since=(2, 3))
@pytest.mark.parametrize("source", ["generated", "mapped"])
def test_a_prefetch_of_elements_with_no_declared_shape(tool, source):
    line = "dataset = dataset.batch(2).prefetch(10000000)"
    tool.env["SOURCE"] = source
    text, finding, code = diagnose(
        tool, PROGRAMS / "deep_prefetch.py", "dataset-buffer", line, "out-of-memory"
    )
    assert "at least" in finding["title"]
    assert_healthy(tool.diagnose(edited(text, line, replace=code[0])))


@pytest.mark.matrix(since=(2, 3), until=(2, 15))
def test_a_list_that_a_layer_replaces_at_each_call_has_one_path(tool):
    source = """
        import common, numpy as np, tensorflow as tf
        class Attention(tf.keras.layers.Layer):
            def __init__(self):
                super().__init__()
                self.maps = []
        layer = Attention()
        for _ in common.steps(pause=0.01):
            layer.maps = layer.maps + [np.ones(30000)]
    """
    assert only_problem(tool.diagnose(source))["holder"] == "layer.maps"
    paths = {each["path"] for census in tool.records("census") for each in census["holders"]}
    assert not [path for path in paths if "_obj_reference_counts" in path]
