"""The cell magic, in a real Jupyter kernel."""

import html
import re

import pytest
from harness import assert_line_recorded, wait_until
from kernels import Kernel
from nbclient.exceptions import DeadKernelError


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


def test_a_cell_shows_its_page_and_its_result_and_other_magics_may_follow(kernel, tool):
    tool.copy("until.py")
    kernel.run("import glob, until")
    cell = """%%tensormedic kept-here  # on a drive
%%time
kept, (folder,) = [], glob.glob("kept-here/*")
for _ in until.line_seen("kept", folder=folder):
    kept.append(np.ones(30000))
until.recorded("memory", times=3, folder=folder, files="run")
6 * 7"""
    told = kernel.run(cell)
    assert ("Wall time" in told, told.endswith("\n42")) == (True, True)
    (inline,) = [
        each.data["text/html"] for each in kernel.outputs if "text/html" in each.get("data", {})
    ]
    assert "<polyline" in html.unescape(inline)
    (tool.recording,) = (tool.folder / "kept-here").iterdir()
    assert_line_recorded(tool, "kept", 5)
    kernel.run("%%tensormedic kept-here\npass")
    assert len(list((tool.folder / "kept-here").iterdir())) == 2
    assert "takes no options" in kernel.run("%%tensormedic --help\npass")


def test_after_the_kernel_has_died_the_next_one_points_to_the_recording(kernel, tool):
    tool.copy("until.py")
    cell = """%%tensormedic
import glob, until
until.recorded("memory", folder=glob.glob("tensormedic-runs/*")[0], files="run")
os.kill(os.getpid(), 9)"""
    with pytest.raises(DeadKernelError):
        kernel.run(cell)
    (folder,) = (tool.folder / "tensormedic-runs").iterdir()
    assert folder.name in kernel.client.nb.cells[-1].outputs[0].text
    wait_until((folder / "report.html").exists)
    running = folder.with_name("notebook-of-another")
    running.mkdir()
    (running / "run.jsonl").touch()
    second = Kernel(tool.folder)
    with second.client.setup_kernel():
        assert f"{folder.name} did not finish" in second.run("%load_ext tensormedic")
        assert f"recording: {folder}" in second.run("%tensormedic")
