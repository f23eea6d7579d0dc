"""`doctor` on real environments, sound and broken."""

import json

import pytest
from environments import tensorflow_version
from harness import MIB, finding_of, problems


@pytest.mark.matrix
def test_a_sound_environment_has_no_fault(tool, python):
    report = tool.doctor(env={"MALLOC_ARENA_MAX": "2", "HF_TOKEN": "hunter2"})
    assert report["verdict"] == "nothing-found"
    assert report["facts"]["tensorflow"].startswith("{}.{}.".format(*tensorflow_version(python)))
    assert report["facts"]["limit_bytes"] > 0
    assert finding_of(report, "memory-setting")["facts"]["variable"] == "MALLOC_ARENA_MAX"
    assert "hunter2" not in json.dumps(report)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("import os; os.kill(os.getpid(), 4)", "died of SIGILL"),
        ("import time; time.sleep(1000)", "did not answer in 5 seconds"),
        ("raise TypeError('too new')", "TypeError: too new"),
    ],
)
def test_it_survives_an_import_that_fails(tool, fault, words):
    """The fault lies in a package that TensorFlow imports first."""
    tool.write(fault, "broken/absl/__init__.py")
    timeout = ["--timeout", "5"] * ("sleep" in fault)
    report = tool.doctor(*timeout, "--leaks", env={"PYTHONPATH": str(tool.folder / "broken")})
    assert words in finding_of(report, "import-failed")["evidence"][0]
    assert report["facts"]["python"].startswith("3.")
    assert "trials" in report["not_measured"][0]


def test_a_second_build_and_a_mistaken_variable_are_found(tool):
    (tool.folder / "extra" / "tensorflow_gpu-2.10.0.dist-info").mkdir(parents=True)
    env = {"PYTHONPATH": str(tool.folder / "extra"), "TF_FORCE_GPU_ALLOW_GROWTH": "1"}
    report = tool.doctor(env=env)
    assert "pip uninstall tensorflow-gpu tensorflow-cpu" in problems(report)[0]["fix"]
    assert finding_of(report, "memory-setting")["severity"] == "warning"


def test_a_cpu_build_beside_a_held_card(tool, machine):
    neighbour = machine.neighbour(card=1, mib=8000)
    report = tool.doctor()
    assert finding_of(report, "gpu-not-seen")["facts"]["reason"] == "cpu-build"
    held = finding_of(report, "gpu-held-by-other-process")["facts"]
    assert held == {"gpu": 1, "held_bytes": 8300 * MIB, "pids": [neighbour]}


@pytest.mark.parametrize(
    ("program", "words"), [("/nowhere/python", "neither"), ("true", "did not run as Python")]
)
def test_what_is_no_interpreter_gets_a_clear_error(tool, program, words):
    outcome = tool.call("doctor", "--python", program)
    assert outcome.status == 2
    assert words in outcome.stderr
