"""A real Windows Python with TensorFlow 2.10, under Wine."""

import json
from pathlib import Path

import build_windows
import pytest
from harness import LOGS, MIB, PACKAGE, Tool, finding_of, only_problem

WORD = "мои данные 訓練"


class WindowsTool(Tool):
    patience_s = 600  # importing TensorFlow alone takes a minute

    def run_arguments(self, *program, flags=()):
        super().run_arguments()
        self.recording = Path(f"{WORD} {self.recording.name}")
        return ["run", "--output", self.recording, *flags, "--", self.python, *program]

    def write(self, source, name=f"{WORD}.py"):
        return super().write(source, name).name


@pytest.fixture
def tool(tmp_path):
    """In a folder with spaces, Cyrillic and Japanese, with output that can spell none of them."""
    if not build_windows.STAMP.exists():
        pytest.skip("run scripts/build_windows.py first")
    tool = WindowsTool(tmp_path / WORD, f"Z:{build_windows.PYTHON}")
    tool.folder.mkdir()
    tool.copy("common.py")
    tool.command = ["wine", str(build_windows.PYTHON), "-m", "tensormedic"]
    tool.env = {
        **build_windows.VARIABLES,
        "PYTHONPATH": f"Z:{PACKAGE.parent}",
        "PYTHONIOENCODING": "cp437",
    }
    yield tool
    tool.stop_all()


def test_run_finds_a_leak_in_keras_and_report_gives_it_in_every_form(tool):
    source = """
        import numpy as np
        from common import batch, small_model, steps
        model, история = small_model(), []
        for step in steps():
            model.train_on_batch(*batch())
            история.append(np.ones(60000))
        raise SystemExit(3)
    """
    outcome = tool.run(tool.write(source))
    assert outcome.status == 3, outcome.stderr
    assert "problem[retained-objects]" in outcome.stderr
    finding = only_problem(tool.report())
    assert (finding["holder"], finding["location"]["line"]) == ("история", 6)
    assert finding["location"]["file"].endswith(f"\\{WORD}.py")
    assert f"{WORD}.py:6" in tool.call("report", tool.recording, "--markdown").stdout
    assert f"{WORD}.py:6" in (tool.folder / tool.recording / "report.html").read_text()


def test_max_ram_stops_the_job_through_the_probe(tool):
    source = """
        import time
        kept = []
        try:
            while True:
                kept.append(b"x" * 500000)
                time.sleep(0.02)
        except KeyboardInterrupt:
            print("saved")
    """
    outcome = tool.run(tool.write(source), flags=["--max-ram", "250MiB"])
    assert outcome.stdout.split() == ["saved"], outcome.stderr
    report = tool.report()
    assert only_problem(report)["location"]["line"] == 5
    assert report["facts"]["peak_bytes"] == pytest.approx(250 * MIB, rel=0.1)


def test_fix_proves_a_patch_and_writes_it_with_the_line_endings_of_the_file(tool):
    source = """
        import time
        import numpy as np
        история = []
        for step in range(600):
            история.append(np.ones(60000))
            time.sleep(0.03)
        print(np.std(история[-5:]))
    """
    script = tool.folder / tool.write(source)
    old = script.read_bytes().replace(b"\n", b"\r\n")
    script.write_bytes(old)
    assert tool.run(script.name).status == 0
    outcome = tool.call("fix", tool.recording, "--prove", "--apply", "--json")
    assert json.loads(outcome.stdout)["proven"], outcome.stderr
    added = "    del история[:-5]\r\n    time".encode()
    assert script.read_bytes() == old.replace(b"    time", added)


def test_explain_reads_what_powershell_saved(tool):
    log = (LOGS / "tf222-oversized-dense.log").read_text().replace("\n", "\r\n")
    (tool.folder / f"{WORD}.log").write_bytes(log.encode("utf-16"))
    assert "problem[oversized-tensor]" in tool.call("explain", f"{WORD}.log").stdout


def test_doctor_knows_this_version(tool):
    told = tool.call("doctor", "--python", tool.python, "--json")
    report = json.loads(told.stdout)
    assert (report["facts"]["platform"], report["facts"]["tensorflow"]) == ("win32", "2.10.1")
    assert finding_of(report, "known-leak")


def test_setup_quiets_tensorflow_and_record_diagnoses_a_block(tool):
    source = """
        import sys, time, tensormedic
        tensormedic.setup(gpu="cpu", quiet=True)
        import tensorflow as tf
        print(int(tf.add(1, 2)), file=sys.stderr)
        with tensormedic.record(show=False) as recording:
            kept = []
            for _ in range(400):
                kept.append(tf.ones([400, 300]) * 2)
                time.sleep(0.02)
        assert recording.verdict == "leak", str(recording)
        print(recording.verdict, recording.report["findings"][0]["location"]["line"])
    """
    tool.command = tool.command[:2]
    outcome = tool.call(tool.write(source))
    assert outcome.status == 0, outcome.stderr
    assert (outcome.stderr.split(), outcome.stdout.split()) == (["3"], ["leak", "8"])


def test_a_bare_python_is_the_one_on_the_path_and_not_our_own(tool, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    for each in build_windows.PYTHON.parent.iterdir():
        (other / each.name).symlink_to(each)
    script = tool.write("import sys; print(ascii(sys.executable))")
    path = f"Z:{other};Z:{other}/Library/bin"
    outcome = tool.call("run", "--", "python", script, env={"WINEPATH": path})
    assert r"\\other\\python" in outcome.stdout, outcome.stderr


def test_the_probe_gives_the_line_of_the_peak(tool):
    source = """
        import time, numpy as np
        данные = np.ones(2**24)
        time.sleep(8)
        copies = [time.sleep(0.1) or данные[:2**21].copy() for _ in range(200)]
        time.sleep(60)
    """
    tool.run(tool.write(source), flags=["--max-ram", "600MiB"])
    peak = finding_of(tool.report(), "peak-memory")
    assert (peak["severity"], peak["location"]["line"]) == ("problem", 4)
    assert "данные: float64 (16777216,)" in [each["name"] for each in peak["facts"]["parts"]]


def test_batch_finds_a_size(tool):
    source = """
        import numpy as np
        from tensorflow import keras
        model = keras.Sequential([keras.layers.Dense(1024), keras.layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(np.ones((40, 256, 1)), np.ones((40, 256, 1)), batch_size=2)
    """
    outcome = tool.call(
        "batch", "--json", "--memory", "4GiB", "--", tool.python, tool.write(source)
    )
    assert json.loads(outcome.stdout)["batch_size"] == 40, outcome.stderr
