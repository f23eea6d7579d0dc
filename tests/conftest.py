import sys

import pytest
from build_envs import ENVIRONMENTS, interpreter
from harness import Tool
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--env",
        action="append",
        default=[],
        choices=list(ENVIRONMENTS),
        help="run the matrix tests in this environment of scripts/build_envs.py, not in our own",
    )


def pytest_generate_tests(metafunc):
    names = metafunc.config.getoption("env")
    if names and metafunc.definition.get_closest_marker("matrix"):
        metafunc.parametrize("python", [str(interpreter(name)) for name in names], ids=names)


@pytest.fixture
def python():
    """The interpreter that runs the diagnosed program."""
    return sys.executable


@pytest.fixture
def tool(tmp_path, python):
    tool = Tool(tmp_path, python)
    yield tool
    tool.stop_all()
