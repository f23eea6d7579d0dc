import functools
import shutil
import signal
import sys
import uuid
from pathlib import Path

import psutil
import pytest
import simulator
from build_envs import CUDA_BUILDS, ENVIRONMENTS, interpreter
from harness import MIB, PROGRAMS, Tool, wait_until
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A shell's `&` ignores Ctrl-C, and every program that a test starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--env",
        action="append",
        default=[],
        choices=list(ENVIRONMENTS),
        help="run the matrix and gpu tests in this environment of scripts/build_envs.py",
    )


def pytest_generate_tests(metafunc):
    names = metafunc.config.getoption("env")
    if metafunc.definition.get_closest_marker("gpu"):
        names = [name for name in names if name in CUDA_BUILDS]
    elif not (names and metafunc.definition.get_closest_marker("matrix")):
        return
    metafunc.parametrize("python", [str(interpreter(name)) for name in names], ids=names)


def pytest_collection_modifyitems(config, items):
    """The GPU tests need a CUDA build of TensorFlow, which only --env can name."""
    if not set(config.getoption("env")) & set(CUDA_BUILDS):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("gpu")])
        items[:] = [item for item in items if not item.get_closest_marker("gpu")]


@pytest.fixture
def python():
    """The interpreter that runs the diagnosed program."""
    return sys.executable


@pytest.fixture
def tool(tmp_path, python):
    tool = Tool(tmp_path, python)
    yield tool
    tool.stop_all()


@pytest.fixture(scope="session")
def driver_for(tmp_path_factory):
    if shutil.which("cc") is None:
        pytest.skip("the simulated driver needs a C compiler")

    @functools.cache
    def build(python):
        folder = tmp_path_factory.mktemp("driver")
        simulator.build(folder, python)
        return folder

    return build


@pytest.fixture
def machine(tool, python, driver_for):
    """Everything that `tool` starts sees its cards."""
    machine = simulator.Machine(driver_for(python), tool.folder)
    tool.env = machine.env
    for name in ("common.py", "on_gpu.py"):
        shutil.copy(PROGRAMS / name, tool.folder)
    yield machine
    machine.stop_all()


@pytest.fixture
def cgroup():
    """A real memory cgroup of 320 MiB, as a prefix that starts a command inside it."""
    rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    v1 = [path for _, controllers, path in rows if controllers == "memory"]
    parent = Path(f"/sys/fs/cgroup/memory{v1[0]}" if v1 else f"/sys/fs/cgroup{rows[-1][2]}")
    group = parent / f"tensormedic-test-{uuid.uuid4().hex}"
    try:
        group.mkdir()
    except OSError:
        pytest.skip("cgroups cannot be made here")
    try:
        limit = group / ("memory.limit_in_bytes" if v1 else "memory.max")
        if not limit.exists() or psutil.swap_memory().total:
            pytest.skip("a memory limit would not kill here")
        limit.write_text(str(320 * MIB))
        yield ["sh", "-c", f'echo $$ > {group}/cgroup.procs && exec "$@"', "sh"]
    finally:
        wait_until(lambda: not (group / "cgroup.procs").read_text())
        group.rmdir()
