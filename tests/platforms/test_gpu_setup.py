"""What real TensorFlow takes of the simulated cards under `setup`, as the driver saw it."""

import pytest
from simulator import uuid

pytestmark = pytest.mark.gpu


def taken(tool, machine, *lines, env=None):
    outcome = tool.run_bare("\n".join(["import tensormedic", *lines, ""]), env)
    assert outcome.status == 0, outcome.stderr
    return machine.taken_by(outcome.pid)


def test_by_default_tensorflow_takes_the_card_and_touches_the_other(tool, machine):
    cards = taken(tool, machine, "import on_gpu", "on_gpu.tensor(100)")
    assert list(cards) == [0, 1]
    assert cards[0] > 14000


@pytest.mark.parametrize(
    ("gpu", "inherited", "expected"),
    [
        (None, None, [0, 1, 2]),
        (1, None, [1]),
        ([1, 2], None, [1, 2]),
        (uuid(2), None, [2]),
        ("auto", None, [2]),
        ("cpu", None, []),
        (0, "1,2", [1]),
    ],
    ids=["all", "index", "list", "uuid", "auto", "cpu", "inherited"],
)
def test_only_the_chosen_cards_get_a_context_and_they_grow(tool, machine, gpu, inherited, expected):
    machine.has_cards(16384, 16384, 16384)
    for card in (0, 1):
        machine.neighbour(card, mib=1000)
    env = inherited and {"CUDA_VISIBLE_DEVICES": inherited}
    lines = [f"tensormedic.setup(gpu={gpu!r})", "import on_gpu", "on_gpu.tensor(100)"]
    cards = taken(tool, machine, *lines, env=env)
    assert list(cards) == expected
    assert all(100 <= cards[first] < 300 for first in expected[:1])
    assert all(cards[other] < 10 for other in expected[1:])


def test_a_limit_without_growth_is_reserved_whole_after_the_import_too(tool, machine):
    lines = [
        "import on_gpu",
        "tensormedic.setup(1, growth=False, limit='4 GB')",
        "on_gpu.tensor(1)",
    ]
    assert taken(tool, machine, *lines) == {1: 4096}


@pytest.mark.parametrize(
    "first",
    [
        "on_gpu.tensor(100)",
        "on_gpu.run_in_session(100, on_gpu.v1.ConfigProto(gpu_options=greedy))",
        "on_gpu.tf.test.is_gpu_available(); on_gpu.tensor(100)",
    ],
    ids=["op", "session", "listing"],
)
def test_growth_and_a_limit_hold_whatever_starts_the_gpu(tool, machine, first):
    cards = taken(
        tool,
        machine,
        "tensormedic.setup(gpu=0, limit='25%')",
        "import on_gpu",
        "greedy = {'per_process_gpu_memory_fraction': 0.9}",
        first,
        "from tensorflow.python.client import device_lib",
        "limit = device_lib.list_local_devices()[-1].memory_limit",
        "assert limit == 2**32 or on_gpu.tf.__version__ == '1.3.0'  # which lists another figure",
        "assert tensormedic.setup(gpu=0, limit='4GiB') == ((0,), True, 2**32, False)",
    )
    assert 100 <= cards[0] < 300


def test_a_session_keeps_its_other_settings_and_its_config_is_not_changed(tool, machine):
    cards = taken(
        tool,
        machine,
        "tensormedic.setup(growth=False, limit='8GiB')",
        "import on_gpu",
        "options = {'visible_device_list': '1', 'per_process_gpu_memory_fraction': 0.125}",
        "config = on_gpu.v1.ConfigProto(gpu_options=options)",
        "on_gpu.run_in_session(1, config)",
        "assert config == on_gpu.v1.ConfigProto(gpu_options=options)",
    )
    assert cards == {1: 2048}


@pytest.mark.gpu(since=(1, 0), until=(1, 15))
def test_it_governs_the_session_that_keras_makes(tool, machine):
    lines = ["tensormedic.setup(gpu=1)", "import common", "common.small_model().get_weights()"]
    cards = taken(tool, machine, *lines)
    assert list(cards) == [1]
    assert 0 < cards[1] < 10


def test_it_still_works_once_the_cards_were_listed(tool, machine):
    lines = ["import on_gpu", "on_gpu.list_cards()", "tensormedic.setup(1, limit='1GiB')"]
    cards = taken(tool, machine, *lines, "on_gpu.tensor(100)", "on_gpu.run_in_session(1)")
    assert list(cards) == [1]
    assert 100 <= cards[1] < 300


def test_too_late_is_an_error_that_says_what_to_do(tool, machine):
    outcome = tool.run_bare("import on_gpu, tensormedic; on_gpu.tensor(1); tensormedic.setup()")
    assert "RuntimeError: TensorFlow has already started" in outcome.stderr
    assert "first line of the program" in outcome.stderr


def test_quiet_leaves_stderr_empty(tool, machine):
    outcome = tool.run_bare(
        """
        import tensormedic
        tensormedic.setup(quiet=True)
        import common, on_gpu
        common.load_keras()
        on_gpu.tensor(1)
        on_gpu.run_in_session(1)
        """,
        {"TF_ENABLE_ONEDNN_OPTS": "1"},
    )
    assert (outcome.status, outcome.stderr) == (0, "")
    assert machine.taken_by(outcome.pid)


def test_the_flags_of_run_do_the_same(tool, machine):
    script = tool.write(
        """
        import os, on_gpu
        on_gpu.tensor(100)
        print(os.getpid(), flush=True)
        on_gpu.tensor(2000)
        """
    )
    flags = ["--gpu", "1", "--gpu-growth", "--gpu-limit", "1GiB", "--quiet-tf"]
    outcome = tool.run(script, flags=flags)
    cards = machine.taken_by(outcome.stdout.strip())
    assert list(cards) == [1]
    assert 100 <= cards[1] < 300
    assert "ran out of memory" in outcome.stderr.splitlines()[0]
    assert "Bin (256)" in outcome.stderr
    assert "pci bus id" not in outcome.stderr
    assert "pci bus id" in (tool.recording / "stderr.log").read_text()
    assert tool.report()["findings"][0]["facts"]["limit_bytes"] == 2**30


def test_watching_does_not_start_the_runtime(tool, machine):
    outcome = tool.run("-c", "import os, time, on_gpu; time.sleep(2); print(os.getpid())")
    assert outcome.status == 0
    assert machine.taken_by(outcome.stdout.strip()) == {}
    assert tool.report()["facts"]["gpus"] == []


@pytest.mark.gpu(since=(2, 0))
def test_a_limit_binds_a_mig_instance_of_which_nvml_shows_the_whole_card(tool, machine):
    machine.is_of_kind("mig-host")
    lines = [
        "tensormedic.setup(0, growth=False, limit='4GiB')",
        "import on_gpu",
        "on_gpu.tensor(1)",
    ]
    assert taken(tool, machine, *lines) == {0: 4096}


@pytest.mark.gpu(since=(2, 15))
def test_an_allocator_that_the_script_chooses_late_is_warned_of_once(tool, machine):
    source = """
        import os
        os.environ["TF_GPU_ALLOCATOR"] = "cuda_malloc"
        import on_gpu
        on_gpu.tensor(1024)
        """
    outcome = tool.run(tool.write(source), flags=["--gpu", "0", "--gpu-limit", "256MiB"])
    assert outcome.status == 0, outcome.stderr
    assert outcome.stderr.count("limit is not in force, since TF_GPU_ALLOCATOR=cuda_malloc") == 1
