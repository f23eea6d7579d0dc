"""Jobs that run out of memory with no leak: the line, the parts, and a fix that makes them fit."""

import json
import textwrap

import pytest
from harness import MIB, only_problem, problems

CAP = ["--max-ram", "700MiB"]
STOPPED = {130, 137}
START = "import numpy as np, tensorflow as tf\nfrom tensorflow import keras\n"
LINEAR = """
    model = keras.Sequential([keras.layers.GlobalAveragePooling1D(), keras.layers.Dense(1)])
    model.compile("adam", "mse")
"""
CONV = """
    x = np.ones((2400, 32, 32, 3), "float32")
    model = keras.Sequential([
        keras.layers.Conv2D(48, 3, activation="relu"),
        keras.layers.GlobalAveragePooling2D(),
        keras.layers.Dense(1),
    ])
    model.compile("adam", "mse")
"""
# The line to change ends in "# here". For these, the fix is code that takes that line's place.
PASTED = {
    "arithmetic": """
        x = np.ones((80000, 1000), "float32")
        mean, scale = x[::100].mean(0), x[::100].max(0)
        x = (x - mean) / scale  # here
    """,
    "float64": """
        x = np.zeros((8000, 100, 100))  # here
        for index in range(len(x)):
            x[index] = np.random.rand(100, 100)
        print(x.sum())
    """,
    "from-tensor-slices": """
        x, y = np.ones((9000, 100, 100), "float32"), np.ones(9000, "float32")
        data = tf.data.Dataset.from_tensor_slices((x, y)).batch(64)  # here
    """
    + textwrap.indent(LINEAR, "    ")
    + "        model.fit(data, verbose=0)",
    "batch": CONV + "    model.fit(x, x[:, 0, 0, 0], batch_size=1600, verbose=0)  # here",
    "whole-set-call": CONV + "    scores = model(x).numpy()  # here",
    "predict": """
        x = np.ones((1500, 64, 64, 1), "float32")
        model = keras.Sequential([keras.layers.Conv2D(21, 1)])
        masks = model.predict(x, verbose=0).argmax(-1)  # here
    """,
    "dataset-buffer": """
        data = tf.data.Dataset.range(15000).map(lambda i: tf.fill((100, 60), i))
        data = data.shuffle(15000)  # here
        print(sum(1 for batch in data.batch(64)))
    """,
}
DESCRIBED = {
    "cast": """
        x = np.ones((14000, 64, 64, 3), "uint8")
        x = x.astype("float32") / 255  # here
    """,
    "one-hot": """
        labels = np.arange(40000) % 4000
        table = np.eye(4000, dtype="float32")[labels]  # here
    """,
    "join": """
        def load(count):
            images = []
            for index in range(count):
                images.append(np.random.rand(96, 96, 3).astype("float32"))
            return np.stack(images)  # here

        x = load(3400)
    """,
    "copy": """
        x = np.ones((90000, 1000), "float32")
        order = np.random.permutation(len(x))
        shuffled = x[order]  # here
    """,
    "large-weight": """
        model = keras.Sequential([
            keras.Input((128, 128, 16)),
            keras.layers.Flatten(),
            keras.layers.Dense(128),  # here
        ])
        model.compile("adam", "mse")
        model.fit(np.ones((8, 128, 128, 16), "float32"), np.ones((8, 128)), verbose=0)
    """,
    "workers": """
        import multiprocessing, time

        def spread(x):
            time.sleep(3)

        x = np.ones((30000, 1000), "float32")
        with multiprocessing.Pool(4) as pool:
            pool.map(spread, [x.copy(), x[1:], x[2:], x[3:]], 1)  # here
    """,
}
# Here the memory is taken on another line than the one to change.
ELSEWHERE = {
    "whole-set-call": """
        class Net(keras.Model):
            def __init__(self):
                super().__init__()
                self.wide = keras.layers.Conv2D(48, 3, activation="relu")

            def call(self, x):
                return tf.reduce_mean(self.wide(x))

        x = np.ones((4000, 32, 32, 1), "float32")
        score = Net()(x)  # here
    """,
    "float64": """
        def encode(count):
            table = np.zeros((count, 8000))  # here
            for row in range(count):
                table[row] = 1
            return table, count

        x, count = encode(6000)
        labels = np.ones((count, 8000), "float32")
    """,
    "batch": """
        BATCH_SIZE = 2000  # here
        x = np.ones((4000, 32, 32, 1), "float32")
        model = keras.Sequential([keras.layers.Conv2D(48, 3, activation="relu")])
        for start in range(0, len(x), BATCH_SIZE):
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(model(x[start : start + BATCH_SIZE]))
            tape.gradient(loss, model.weights)
    """,
    "workers": """
        import multiprocessing, time

        def start():
            global table
            table = np.ones((50000, 1000), "float32")  # here

        with multiprocessing.Pool(4, start) as pool:
            pool.map(time.sleep, [9] * 4, 1)
    """,
    "windows": """
        series, windows = np.ones((40000, 8), "float32"), []
        for start in range(39000):
            windows.append(series[start : start + 1000])
        x = np.stack(windows)  # here
    """,
}
SLOW_LOAD = """
    import time
    import numpy as np

    images = []
    for index in range(1200):
        images.append(np.ones(2**15))
        time.sleep(0.005)
    {after}
"""


def program(body):
    return START + textwrap.dedent(body).strip("\n") + "\n"


def marked_line(source):
    return next(n for n, line in enumerate(source.split("\n"), 1) if line.endswith("# here"))


def peak_of(report, memory="host"):
    peaks = [each for each in report["findings"] if each["id"] == "peak-memory"]
    (peak,) = [each for each in peaks if each["facts"]["memory"] == memory]
    assert sum(each["bytes"] for each in peak["facts"]["parts"]) == peak["facts"]["peak_bytes"]
    return peak


def bytes_of(peak, kind):
    return sum(each["bytes"] for each in peak["facts"]["parts"] if each["kind"] == kind)


def run_out(tool, source, cause):
    report = tool.diagnose(source, STOPPED, flags=CAP)
    assert report["verdict"] == "out-of-memory"
    assert problems(report)[0]["location"]["line"] == marked_line(source)
    assert peak_of(report)["facts"]["cause"] == cause
    assert "--restart" not in json.dumps(report["findings"])
    return problems(report)[0]


@pytest.mark.parametrize("cause", DESCRIBED)
def test_the_line_and_the_cause(tool, cause):
    assert "That saves at least" in run_out(tool, program(DESCRIBED[cause]), cause)["fix"]


@pytest.mark.parametrize("cause", ELSEWHERE)
def test_the_line_to_change_is_found_from_the_one_that_takes_the_memory(tool, cause):
    run_out(tool, program(ELSEWHERE[cause]), cause)


@pytest.mark.parametrize("cause", PASTED)
def test_the_printed_fix_makes_it_fit(tool, cause):
    source = program(PASTED[cause])
    fix, before = run_out(tool, source, cause)["fix"], tool.recording
    lines = source.split("\n")
    lines[marked_line(source) - 1] = textwrap.dedent(
        "\n".join(each for each in fix.split("\n") if each.startswith("    "))
    )
    assert tool.diagnose("\n".join(lines), flags=CAP)["facts"]["stops"] == 0
    compared = json.loads(tool.call("compare", before, tool.recording, "--json").stdout)
    assert compared["verdict"] == "fixed"


@pytest.mark.matrix
def test_with_room_the_variables_are_named_with_their_shapes(tool):
    source = """
        import time
        import numpy as np

        def main():
            data = {"x": np.ones((50000, 1000), "float32"), "unused": np.zeros(2**28, "uint8")}
            pieces = [np.ones((2**20, 2)) for _ in range(10)]
            time.sleep(1)
            whole = np.concatenate(pieces)
            time.sleep(1)

        main()
    """
    peak = peak_of(tool.diagnose(source))
    sizes = {each["name"]: each["bytes"] / MIB for each in peak["facts"]["parts"]}
    assert sizes["main.<locals>.data['x']: float32 (50000, 1000)"] == pytest.approx(191, abs=8)
    assert sizes["main.<locals>.whole: float64 (10485760, 2)"] == pytest.approx(160, abs=8)
    listed = "main.<locals>.pieces: list of 10 items, such as float64 (1048576, 2)"
    assert sizes[listed] == pytest.approx(160, abs=8)
    assert bytes_of(peak, "variable") <= 530 * MIB  # the array that was never written takes nothing
    assert (peak["severity"], peak["location"]["line"]) == ("normal", 8)
    told = tool.call("report", tool.recording).stdout.partition("normal[peak-memory]")[2]
    assert len(told.partition("\n\n")[0].split("\n")) <= 3
    table = tool.call("report", tool.recording, "--peak").stdout
    assert all(name in table for name in sizes)


def test_weights_gradients_and_optimizer_state(tool):
    peak = peak_of(tool.diagnose(program(DESCRIBED["large-weight"])))
    sizes = [bytes_of(peak, kind) / MIB for kind in ("weights", "gradients", "optimizer")]
    assert sizes == pytest.approx([128, 128, 256], rel=0.05)
    assert "GlobalAveragePooling2D()" in peak["fix"]


@pytest.mark.parametrize(("mib", "severity"), [(130, "normal"), (235, "warning"), (275, "problem")])
def test_a_peak_near_the_limit_is_a_problem_though_the_job_lives(tool, cgroup, mib, severity):
    source = f"import time\ntime.sleep(5)\nblock = b'x' * ({mib} * 2**20)\ntime.sleep(1)"
    report = tool.diagnose(source, prefix=cgroup)
    assert (peak_of(report)["severity"], peak_of(report)["location"]["line"]) == (severity, 3)


@pytest.mark.matrix
def test_the_kernel_kills_it_within_one_call_that_holds_the_gil(tool, cgroup):
    source = "import time\nsmall = b'x' * 2**26\ntime.sleep(1)\nlarge = small * 16\n"
    report = tool.diagnose(source, 137, prefix=cgroup)
    assert [each["id"] for each in problems(report)] == ["peak-memory", "host-oom-kill"]
    peak = peak_of(report)
    assert (peak["location"]["line"], peak["location"]["certainty"]) == (4, "measured")
    assert bytes_of(peak, "variable") == pytest.approx(64 * MIB, rel=0.1)


def test_a_refused_array_has_its_line_and_its_cause(tool):
    source = "import numpy as np\nlabels = np.arange(9)\ntable = np.eye(2**24)[labels]\n"
    (finding,) = problems(tool.diagnose(source, 1))
    assert (finding["id"], finding["location"]["line"]) == ("host-alloc-failed", 3)
    assert "table = labels" in finding["fix"]


@pytest.mark.parametrize(
    "after",
    ["x = np.stack(images)", "if not images: model.fit(images)"],
    ids=["stacked", "trained-on"],
)
def test_a_loop_that_loads_is_no_leak(tool, after):
    source = SLOW_LOAD.format(after=after)
    assert tool.diagnose(source)["verdict"] == "healthy"
    report = tool.diagnose(source, STOPPED, flags=["--max-ram", "250MiB"])
    assert report["verdict"] == "out-of-memory"
    assert (problems(report)[0]["holder"], problems(report)[0]["location"]["line"]) == ("images", 6)


def test_the_same_loop_with_no_use_for_its_list_is_a_leak(tool):
    report = tool.diagnose(SLOW_LOAD.format(after=""), STOPPED, flags=["--max-ram", "250MiB"])
    assert only_problem(report)["holder"] == "images"
    assert (peak_of(report)["severity"], peak_of(report)["location"]) == ("normal", None)


def test_a_load_that_was_cut_off_cannot_be_judged(tool):
    source = SLOW_LOAD.format(after="x = np.stack(images)")
    report = tool.diagnose(source.replace("0.005)", "0.005 if index < 1100 else exit(3))"), 3)
    assert report["verdict"] == "inconclusive"
    assert "whether it fits cannot be told" in report["summary"]


def test_the_page_draws_the_parts_and_marks_the_peak(tool):
    run_out(tool, program(DESCRIBED["cast"]), "cast")
    assert tool.call("report", tool.recording, "--html", "page.html").status == 0
    page = (tool.folder / "page.html").read_text()
    assert page.count('<b class="peak') == 1
    assert 'title="x: uint8 (14000, 64, 64, 3)"' in page.partition('<section id="peaks">')[2]


def test_a_recorded_block_has_its_peak(tool):
    source = """
        import time
        import numpy as np, tensormedic

        with tensormedic.record("recording"):
            time.sleep(2)
            x = np.ones((50000, 1000), "float32")
            time.sleep(1)
            y = np.exp(np.exp(x)).std()
            time.sleep(1)
    """

    def record(live):
        live.recording = live.folder / "recording"
        return live.run_bare(source).status

    assert tool.replay(record, source) == 0
    peak = peak_of(tool.report())
    assert peak["facts"]["peak_location"]["line"] == 8
    assert "x: float32 (50000, 1000)" in [each["name"] for each in peak["facts"]["parts"]]


@pytest.mark.gpu(since=(2, 5))
def test_each_pool_on_a_gpu_has_its_own_peak(tool, machine):
    source = """
        import time, on_gpu, tensorflow as tf

        def pass_through():
            hidden = [on_gpu.tensor(20) for _ in range(5)]
            time.sleep(0.01)

        def train():
            for step in range(100):
                tf.function(lambda: None)() if step == 0 else pass_through()

        weights = tf.Variable(on_gpu.tensor(32))
        with tf.device("GPU:1"):
            table = on_gpu.tensor(64)
        time.sleep(1)
        train()
    """
    report = tool.diagnose(source, flags=["--gpu-growth"])
    peaks = [each for each in report["findings"] if each["facts"].get("memory") == "gpu"]
    first, second = sorted(peaks, key=lambda each: each["title"])
    assert first["title"].startswith("GPU 0")
    assert bytes_of(first, "weights") == 32 * MIB
    assert first["facts"]["peak_bytes"] == sum(e["bytes"] for e in first["facts"]["parts"])
    assert first["facts"]["peak_bytes"] >= 132 * MIB
    assert second["facts"]["parts"][0] == {
        "name": "table: float32 (64, 1024, 256)",
        "kind": "variable",
        "bytes": 64 * MIB,
    }
    assert second["severity"] == "normal"
    assert "sleep" not in json.dumps(second["facts"]["peak_location"])


def test_memory_that_creeps_up_too_fast_to_judge_is_not_blamed_on_the_batch(tool):
    source = """
        import tensorflow as tf
        kept = tf.queue.FIFOQueue(10**6, tf.float32)

        @tf.function
        def step():
            kept.enqueue(tf.random.uniform([2**20]))

        while True:
            step()
    """
    report = tool.diagnose(source, STOPPED, flags=CAP)
    assert peak_of(report)["facts"]["cause"] is None
    assert "whether it is a leak" in json.dumps(peak_of(report))


def test_a_loop_is_not_excused_by_another_list_that_it_stacks(tool):
    source = SLOW_LOAD.format(after="print(np.array(marks).mean())")
    source = source.replace("images = []", "images, marks = [], []")
    source = source.replace("time.sleep(0.005)", "marks.append(time.sleep(0.005) or 1)")
    assert only_problem(tool.diagnose(source))["holder"] == "images"


def test_a_worker_that_keeps_what_it_loads_while_the_job_trains_is_a_leak(tool):
    source = """
        import multiprocessing, time
        import numpy as np

        def load():
            kept = []
            for index in range(100000):
                kept.append(np.ones(2**15))
                time.sleep(0.01)

        multiprocessing.Process(target=load, daemon=True).start()
        import keras
        model = keras.Sequential([keras.layers.Dense(1)])
        model.compile("sgd", "mse")
        for step in range(1000):
            model.train_on_batch(np.ones((2, 2)), np.ones(2))
            time.sleep(0.01)
    """
    assert only_problem(tool.diagnose(source))["holder"] == "load.<locals>.kept"
