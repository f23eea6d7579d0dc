import re

import environments
import pytest
import saved_runs
import simulator
from replaying import ReplayTool


def is_kept(test):
    """The runs in an environment that only --env names are not saved."""
    marker = test.get_closest_marker("gpu") or test.get_closest_marker("matrix")
    return marker is None or environments.of_test(test) in environments.for_marker(marker)


@pytest.fixture
def tool(request, tmp_path, tmp_path_factory, python, monkeypatch):
    options, test, store = request.config.option, request.node, tmp_path_factory.mktemp("runs")
    subject, name = (each.removeprefix("test_") for each in (test.path.stem, test.name))
    archive = saved_runs.SAVED / subject / (re.sub(r"\W+", "-", name).strip("-") + ".tar.gz")
    if archive.exists() and not options.live:
        saved_runs.unpack(archive, store)
    monkeypatch.chdir(tmp_path)
    tool = ReplayTool(tmp_path, python, store, options.live)
    yield tool
    tool.stop_all()
    if options.record and is_kept(test) and any(store.iterdir()):
        saved_runs.pack(store, archive)


class ReplayedMachine(simulator.Machine):
    def neighbour(self, card, mib):
        start = super().neighbour
        return self.tool.replay(lambda live: start(card, mib), card, mib)


@pytest.fixture
def machine(request, tool, python, driver_for):
    machine = ReplayedMachine(tool)
    if request.config.option.live:
        machine.libraries.symlink_to(driver_for(python))
    yield machine
    machine.stop_all()


@pytest.fixture
def cgroup(request):
    return request.getfixturevalue("cgroup") if request.config.option.live else []


@pytest.fixture
def kernel(request):
    return request.getfixturevalue("kernel") if request.config.option.live else None
