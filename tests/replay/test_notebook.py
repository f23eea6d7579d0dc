"""What the cell magic says of cells that ran in a real Jupyter kernel."""

import pytest
from harness import wait_until
from nbclient.exceptions import DeadKernelError

MODEL = """import keras
model = keras.Sequential([keras.Input((16,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
x, y = np.ones((8, 16), "float32"), np.ones((8, 1), "float32")
model.train_on_batch(x, y)
def remember(batch):
    kept.append(np.tile(batch, 600))"""


LOOP = """%%tensormedic

kept, deadline = [], time.time() + 9
while time.time() < deadline:
    loss = model.train_on_batch(x, y)
    {}
    time.sleep(0.02)
6 * 7"""


def on_one_line(text):
    return " ".join(text.split())


@pytest.fixture
def diagnose(tool, kernel):
    """Runs the cells, and returns the report on the last. A live run checks that it was shown."""

    def run(live, cells):
        *_, shown = map(kernel.run, cells)
        live.recording = max((live.folder / "tensormedic-runs").iterdir())
        report = live.call("report", live.recording).stdout.partition("recording: ")[0]
        assert on_one_line(report) in on_one_line(shown)

    def diagnose(*cells):
        tool.replay(lambda live: run(live, cells), cells)
        return tool.call("report", tool.recording).stdout

    return diagnose


def test_a_healthy_cell_passes_and_a_leaking_one_gets_its_cell_and_line(diagnose):
    assert diagnose(MODEL, LOOP.format("pass")).startswith("healthy: ")
    told = diagnose(LOOP.format("kept.append(np.tile(x, 600))"))
    assert "problem[retained-objects]: kept keeps" in told
    assert "--> Cell In[4]:6\n    6 |     kept.append(np.tile(x, 600))" in told
    # The freed list would hide the next leak for a while.
    assert "--> Cell In[2]:7, in remember" in diagnose("earlier = kept", LOOP.format("remember(x)"))


def test_a_cell_that_loads_data_is_no_leak(diagnose):
    cell = """%%tensormedic
%%time
images = []
for _ in range(70):
    images.append(np.ones(100000))
    time.sleep(0.1)
"""
    told = diagnose(cell + "x = np.stack(images)\nlen(x)")
    assert "normal[retained-objects]: images was filled with data, which Cell In[2]:7" in told
    told = on_one_line(diagnose("earlier = images", cell))
    assert "--> Cell In[4]:5" in told
    assert "if this cell loads data" in told


def test_a_kernel_that_died_leaves_its_cell_and_line(tool, kernel):
    def kill_the_kernel(live):
        with pytest.raises(DeadKernelError):
            kernel.run(cell)
        (live.recording,) = (live.folder / "tensormedic-runs").iterdir()
        wait_until((live.recording / "report.html").exists)

    cell = (
        "%%tensormedic\nkept = []\nfor _ in range(400):\n"
        "    kept.append(np.ones(40000))\n    time.sleep(0.02)\nos.kill(os.getpid(), 9)"
    )
    tool.replay(kill_the_kernel, cell)
    told = tool.call("report", tool.recording).stdout
    assert "--> Cell In[2]:4" in told
    assert "died in the recorded code" in told
