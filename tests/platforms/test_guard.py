"""A real `fit` that the Keras callback stops, and that is resumed until it ends."""

import csv
import shutil

import pytest
from harness import PACKAGE, PROGRAMS

INSTALLED = {"PYTHONPATH": str(PACKAGE.parent)}


@pytest.fixture(autouse=True)
def programs(tool):
    for name in ("common.py", "resumable_fit.py"):
        shutil.copy(PROGRAMS / name, tool.folder)


def fit(tool, mode):
    outcome = tool.run_bare(f"import sys; sys.argv[1:] = [{mode!r}]; import resumable_fit")
    assert outcome.status == 0, outcome.stderr
    return outcome.stdout.strip()


def logged(tool):
    with (tool.folder / "log.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.matrix
def test_a_run_that_is_stopped_and_resumed_ends_as_an_unbroken_one_does(tool):
    unbroken = fit(tool, "no-limit")
    (tool.folder / "log.csv").unlink()
    results = [fit(tool, "own-limit")]
    while results[-1] == "stopped" and len(results) < 8:
        results.append(fit(tool, "own-limit"))
    assert (results[0], results[-1]) == ("stopped", unbroken)
    assert [int(row["epoch"]) for row in logged(tool)] == list(range(12))
    assert float(logged(tool)[1]["ram_mib"]) - float(logged(tool)[0]["ram_mib"]) > 30
    assert all(each.name.endswith(".h5") for each in (tool.folder / "checkpoints").iterdir())


def test_under_the_watchdog_it_saves_and_is_restarted_until_it_finishes(tool):
    flags = ["--max-ram", "520MiB", "--restart", "8"]
    outcome = tool.run("resumable_fit.py", "no-limit", flags=flags, env=INSTALLED)
    assert outcome.status == 0
    assert "KeyboardInterrupt" not in outcome.stderr
    assert outcome.stdout.split()[0] == "stopped" != outcome.stdout.split()[-1]
    assert {int(row["epoch"]) for row in logged(tool)} == set(range(12))
