"""Which cards `setup` chooses on the simulated driver. TensorFlow is not imported."""

import json
import subprocess
import sys

import pytest
from harness import PACKAGE, PATIENCE_S
from simulator import uuid

_PROGRAM = """
import json, os, sys, tensormedic
try:
    applied = {call}._asdict()
except ValueError as error:
    applied = {{"error": str(error)}}
assert "tensorflow" not in sys.modules
print(json.dumps(dict(applied, visible=os.environ.get("CUDA_VISIBLE_DEVICES"))), flush=True)
"""


def setup(tool, arguments, inherited=None):
    env = {} if inherited is None else {"CUDA_VISIBLE_DEVICES": inherited}
    outcome = tool.run_bare(_PROGRAM.format(call=f"tensormedic.setup({arguments})"), env)
    assert outcome.stderr == ""
    return json.loads(outcome.stdout)


@pytest.mark.parametrize(
    ("arguments", "inherited", "gpus", "visible"),
    [
        ("", None, [0, 1, 2], None),
        ("0", None, [0], uuid(0)),
        ("[2, 0]", None, [2, 0], f"{uuid(2)},{uuid(0)}"),
        ("'1, 2'", None, [1, 2], f"{uuid(1)},{uuid(2)}"),
        ("'GPU-51000001'", None, [1], uuid(1)),
        ("'auto'", None, [2], uuid(2)),
        ("'CPU'", None, [], "-1"),
        ("1", f"{uuid(2)},{uuid(0)}", [0], uuid(0)),
        # CUDA numbers these unlike cards from the largest, so its 1 and 2 are nvidia-smi's 1 and 0.
        ("1", "1,2", [0], "2"),
        ("'auto'", "1,2", [1], "1"),
        ("'auto'", "", [], "-1"),
    ],
)
def test_choices(tool, machine, arguments, inherited, gpus, visible):
    machine.has_cards(4096, 8192, 16384)
    applied = setup(tool, arguments, inherited)
    assert (applied["gpus"], applied["visible"]) == (gpus, visible)


@pytest.mark.parametrize(
    ("arguments", "inherited", "words"),
    [
        ("2", None, "no GPU 2; choose from 0 (Simulated GPU, GPU-51000000"),
        ("1", "1", "no GPU 1 within CUDA_VISIBLE_DEVICES=1"),
        (repr(uuid(0)), "1", "within CUDA_VISIBLE_DEVICES=1"),
        ("'GPU-51'", None, "fits several"),
        ("[0, 0]", None, "twice"),
        ("-1", None, '"cpu"'),
        ("True", None, "does not name a GPU"),
        ("0, limit='17GiB'", None, "above the 16384 MiB of GPU 0"),
        ("0, limit=4096", None, "no unit"),
        ("0, growth='no'", None, "True or False"),
    ],
)
def test_a_refused_call_says_why_and_changes_nothing(tool, machine, arguments, inherited, words):
    applied = setup(tool, arguments, inherited)
    assert words in applied["error"]
    assert applied["visible"] == inherited


def test_with_no_driver_it_stays_on_the_cpu_unless_a_card_is_named(tool, machine):
    machine.has_cards()
    assert setup(tool, "")["gpus"] == []
    applied = setup(tool, "'auto', limit='4GiB'")
    assert (applied["gpus"], applied["limit_bytes"]) == ([], None)
    assert "no NVIDIA GPU was found" in setup(tool, "0")["error"]


def test_a_later_call_chooses_among_all_the_cards_and_keeps_what_it_does_not_name(tool, machine):
    applied = setup(tool, "0, limit='25%') and tensormedic.setup(1) and tensormedic.setup(")
    assert (applied["gpus"], applied["limit_bytes"]) == ([1], 2**32)


def test_a_spawned_worker_may_repeat_its_parents_call(tool, machine):
    outcome = tool.run_bare(
        """
        import multiprocessing, tensormedic
        print(tensormedic.setup(gpu=1).gpus, flush=True)
        if __name__ == "__main__":
            multiprocessing.get_context("spawn").Process().start()
        """
    )
    assert (outcome.stdout, outcome.stderr) == ("(1,)\n(1,)\n", "")


def test_auto_avoids_a_held_card(tool, machine):
    machine.neighbour(card=0, mib=1000)
    assert [setup(tool, "'auto'")["gpus"] for _ in range(2)] == [[1], [1]]


def test_jobs_that_start_together_spread_over_the_cards(machine):
    machine.has_cards(16384, 16384, 16384)
    program = _PROGRAM.format(call="tensormedic.setup('auto')") + "sys.stdin.read()"
    env = {**machine.env, "PYTHONPATH": str(PACKAGE.parent)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    jobs = [subprocess.Popen([sys.executable, "-c", program], env=env, **pipes) for _ in range(6)]
    chosen = [json.loads(job.stdout.readline())["gpus"][0] for job in jobs]
    for job in jobs:
        job.communicate(timeout=PATIENCE_S)
    assert sorted(chosen) == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--gpu", "7"], "--gpu: there is no GPU 7"),
        (["--gpu-limit", "4"], "--gpu-limit: '4' has no"),
    ],
)
def test_run_refuses_a_wrong_flag_before_it_starts_anything(tool, machine, flags, words):
    outcome = tool.run("-c", "print('ran')", flags=flags)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert words in outcome.stderr
    assert not tool.recording.exists()


@pytest.mark.parametrize("kind", ["unified", "jetson", "mig-container", "mig-host"])
def test_a_limit_is_a_share_of_what_cuda_sees_whatever_nvml_says(tool, machine, kind):
    machine.is_of_kind(kind)
    assert setup(tool, "limit='50%'")["limit_bytes"] == 2**33
    assert setup(tool, "0, limit='4GiB'")["limit_bytes"] == 2**32
    assert "above the 16384 MiB of GPU 0" in setup(tool, "limit='17GiB'")["error"]


def test_jobs_spread_over_cards_whose_room_is_not_told(tool, machine):
    machine.is_of_kind("mig-container")
    outcome = tool.run_bare(
        """
        import os, subprocess, sys, tensormedic
        inherited = dict(os.environ)
        print(tensormedic.setup("auto").gpus, flush=True)
        if len(sys.argv) == 1:
            subprocess.call([sys.executable, __file__, "second"], env=inherited)
        """
    )
    assert outcome.stdout == "(0,)\n(1,)\n"


@pytest.mark.parametrize("arguments", ["0", "'51000000-0000'", "0) and tensormedic.setup("])
def test_a_card_with_a_bare_uuid_is_found_and_exported_by_its_index(tool, machine, arguments):
    machine.has_cards(16384)
    machine.is_of_kind("jetson")
    applied = setup(tool, arguments)
    assert (applied["gpus"], applied["visible"]) == ([0], "0")


@pytest.mark.parametrize("allocator", ["cuda_malloc", "cuda_malloc_async", "memory_guard"])
def test_a_limit_is_not_claimed_under_an_allocator_that_ignores_it(tool, machine, allocator):
    source = "import tensormedic; print(tensormedic.setup(limit='1GiB').limit_bytes)"
    outcome = tool.run_bare(source, {"TF_GPU_ALLOCATOR": allocator})
    is_void = allocator != "memory_guard"
    assert outcome.stdout == ("None\n" if is_void else f"{2**30}\n")
    assert ("the GPU limit is not in force" in outcome.stderr) == is_void
