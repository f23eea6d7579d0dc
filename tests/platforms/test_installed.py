"""Installed as users would, and run far from the checkout."""

import json
import shutil
import subprocess
import sys

import pytest
from build_envs import interpreter
from harness import ROOT, only_problem

UV = [sys.executable, "-m", "uv", "--quiet"]
LEAK = """
import numpy as np
from common import batch, small_model, steps
model, kept = small_model(), []
for step in steps():
    model.train_on_batch(*batch())
    kept.append(np.ones(50000))
"""


def call(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def built(name):
    if not interpreter(name).exists():
        pytest.skip(f"run scripts/build_envs.py {name} first")
    return interpreter(name)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(*UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def assert_does_the_main_job(tool, command):
    tool.command = [str(command)]
    tool.copy("common.py")
    assert only_problem(tool.diagnose(LEAK))["location"]["line"] == 6
    assert "<polyline" in (tool.recording / "report.html").read_text()
    assert "Fix: " in tool.call("explain", "retracing").stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_pip_installs_a_command_that_works(tool, wheel, origin):
    environment, repository = tool.folder / "venv", tool.folder / "repository"
    if origin == "git":  # of the files as they are now, committed or not
        ignored = shutil.ignore_patterns(".*", "__pycache__", "tensormedic-runs")
        shutil.copytree(ROOT, repository, ignore=ignored)
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for arguments in (["init"], ["add", "."], ["commit", "--message", "copy"]):
            call(*git, *arguments)
    call(sys.executable, "-m", "venv", environment)
    source = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    call(environment / "bin" / "pip", "install", "--quiet", source, cwd=environment)
    assert_does_the_main_job(tool, environment / "bin" / "tensormedic")


def test_uv_installs_a_tool_that_diagnoses_another_environment(tool, wheel, monkeypatch):
    tool.python = built("tf13")
    monkeypatch.setenv("UV_TOOL_DIR", str(tool.folder / "tools"))
    monkeypatch.setenv("UV_TOOL_BIN_DIR", str(tool.folder / "bin"))
    call(*UV, "tool", "install", "--python", sys.executable, wheel, cwd=tool.folder)
    assert_does_the_main_job(tool, tool.folder / "bin" / "tensormedic")


@pytest.mark.parametrize("name", ["tf13", "tf23"])
def test_the_wheel_goes_into_an_old_environment_and_changes_nothing_there(tool, wheel, name):
    # A copy, since other tests need the original without tensormedic.
    call("cp", "--archive", "--reflink=auto", built(name).parents[1], tool.folder / name)
    python = tool.folder / name / "bin" / "python"

    def packages():
        listed = json.loads(call(python, "-m", "pip", "list", "--format", "json", cwd=tool.folder))
        return {each["name"]: each["version"] for each in listed}

    before = packages()
    call(python, "-m", "pip", "install", "--quiet", wheel)
    after = packages()
    assert after.pop("tensormedic")
    assert after == before
    source = """
        import tensormedic
        applied = tensormedic.setup(gpu="cpu", quiet=True)
        from common import batch, small_model
        small_model().train_on_batch(*batch())
        print(applied.quiet, tensormedic.__file__)
    """
    tool.copy("common.py")
    tool.command = [str(python)]
    outcome = tool.call(tool.write(source))
    assert outcome.stdout.startswith(f"True {tool.folder / name}"), outcome.stderr
    assert "tensorflow/core" not in outcome.stderr
