"""The cell magic, in a real Jupyter kernel."""

import html
import re

import nbformat
import pytest
from harness import PATIENCE_S, wait_until
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

START = """%load_ext tensormedic
import gc, os, time
import numpy as np, psutil
def mib():
    return psutil.Process().memory_info().rss // 2**20"""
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


class Kernel:
    def __init__(self, folder):
        resources = {"metadata": {"path": str(folder)}}
        self.client = NotebookClient(
            nbformat.v4.new_notebook(), timeout=PATIENCE_S, allow_errors=True, resources=resources
        )

    def run(self, source):
        cells = self.client.nb.cells
        cells.append(nbformat.v4.new_code_cell(source))
        self.outputs = self.client.execute_cell(cells[-1], len(cells) - 1).outputs
        texts = (
            e.get("text") or e.get("data", {}).get("text/plain") or e.ename for e in self.outputs
        )
        return "\n".join(texts)

    def apply_fix(self, told):
        """Runs the printed code, and returns the MiB that it freed."""
        before = int(self.run("print(mib())"))
        self.run("\n".join(re.findall(r"(?m)^      (\S.*)", told.partition("fix:")[2])))
        return before - int(self.run("print(mib())"))


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    kernel = Kernel(tmp_path)
    with kernel.client.setup_kernel():
        kernel.run(START)
        yield kernel


def test_a_healthy_cell_passes_and_a_leaking_one_gets_its_cell_and_line(kernel):
    kernel.run(MODEL)
    told = kernel.run(LOOP.format("pass"))
    assert "\nhealthy: " in told
    assert told.endswith("\n42")
    told = kernel.run(LOOP.format("kept.append(np.tile(x, 600))"))
    assert "problem[retained-objects]: kept keeps" in told
    assert "--> Cell In[4]:6\n    6 |     kept.append(np.tile(x, 600))" in told
    (inline,) = [
        each.data["text/html"] for each in kernel.outputs if "text/html" in each.get("data", {})
    ]
    assert "<polyline" in html.unescape(inline)
    # The freed list would hide the next leak for a while.
    kernel.run("earlier = kept")
    assert "--> Cell In[2]:7, in remember" in kernel.run(LOOP.format("remember(x)"))


def test_what_only_the_output_history_holds(kernel):
    kernel.run("images = np.ones(10**7)\nimages")
    assert "notebook-history" not in kernel.run("%%tensormedic\npass")
    kernel.run("del images")
    told = kernel.run("%%tensormedic\npass")
    assert "Out[2] (ndarray) holds 76 MiB" in told
    assert kernel.apply_fix(told) > 60
    assert "notebook-history" not in kernel.run("%%tensormedic\npass")


def test_what_only_the_last_traceback_holds(kernel):
    kernel.run("def train():\n    batch = np.ones(10**7)\n    raise KeyError")
    told = kernel.run("%%tensormedic\ntrain()")
    assert "ended by KeyError" in told
    assert kernel.outputs[-1].ename == "KeyError"
    told = kernel.run("%%tensormedic\npass")
    assert "train.<locals>.batch (ndarray) holds 76 MiB" in told
    assert "--> Cell In[2]:3, in train" in told
    assert kernel.apply_fix(told) > 60
    assert "kept-traceback" not in kernel.run("%%tensormedic\npass")


def test_a_cell_that_builds_its_model_at_each_run(kernel):
    kernel.run("import keras\ngc.disable()  # so that the old models' end is not left to chance")
    cell = "model = keras.Sequential([keras.Input((3000,)), keras.layers.Dense(3000)])"
    kernel.run(cell)
    assert "model-accumulation" not in kernel.run(f"%%tensormedic\n{cell}")
    told = kernel.run(f"%%tensormedic\n{cell}")
    assert "has built its model 3 times" in told
    assert "--> Cell In[5]:2" in told
    fix = "\n".join(["model = None", *re.findall(r"(?m)^      (\S.*)", told)])
    for _ in range(3):
        assert "model-accumulation" not in kernel.run(f"%%tensormedic\n{fix}\n{cell}")


def test_after_the_kernel_has_died_the_next_one_points_to_the_recording(kernel, tmp_path):
    with pytest.raises(DeadKernelError):
        kernel.run(
            "%%tensormedic\nkept = []\nfor _ in range(400):\n"
            "    kept.append(np.ones(40000))\n    time.sleep(0.02)\nos.kill(os.getpid(), 9)"
        )
    (folder,) = (tmp_path / "tensormedic-runs").iterdir()
    assert folder.name in kernel.client.nb.cells[-1].outputs[0].text
    wait_until((folder / "report.html").exists)
    running = folder.with_name("notebook-of-another")
    running.mkdir()
    (running / "run.jsonl").touch()
    second = Kernel(tmp_path)
    with second.client.setup_kernel():
        assert f"{folder.name} did not finish" in second.run("%load_ext tensormedic")
        told = second.run("%tensormedic")
    assert "--> Cell In[2]:4" in told
    assert "died in the recorded code" in told


def test_a_cell_that_loads_data_is_no_leak_and_other_magics_may_follow(kernel, tmp_path):
    cell = """%%tensormedic kept-here  # on a drive
%%time
images = []
for _ in range(70):
    images.append(np.ones(100000))
    time.sleep(0.1)
"""
    told = kernel.run(cell + "x = np.stack(images)\nlen(x)")
    assert "normal[retained-objects]: images was filled with data, which Cell In[2]:7" in told
    assert ("Wall time" in told, told.endswith("\n70")) == (True, True)
    kernel.run("earlier = images")
    told = " ".join(kernel.run(cell).split())
    assert "--> Cell In[4]:5" in told
    assert "if this cell loads data" in told
    assert len(list((tmp_path / "kept-here").iterdir())) == 2
    assert "takes no options" in kernel.run("%%tensormedic --help\npass")
