"""The Keras callback and `should_stop`, on real Keras."""

import csv
import re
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
@pytest.mark.slow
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


@pytest.mark.slow
def test_under_the_watchdog_it_saves_and_is_restarted_until_it_finishes(tool):
    flags = ["--max-ram", "520MiB", "--restart", "8"]
    outcome = tool.run("resumable_fit.py", "no-limit", flags=flags, env=INSTALLED)
    assert outcome.status == 0
    assert "KeyboardInterrupt" not in outcome.stderr
    assert outcome.stdout.split()[0] == "stopped" != outcome.stdout.split()[-1]
    assert {int(row["epoch"]) for row in logged(tool)} == set(range(12))


def test_a_custom_loop_saves_and_a_failed_save_spoils_nothing(tool):
    outcome = tool.run_bare(
        """
        import os, common, tensormedic
        model = common.small_model()
        assert not tensormedic.should_stop(model, "a/model.keras")
        assert tensormedic.should_stop(model, "a/model.keras", limit="20MiB")
        common.load_keras().models.load_model("a/model.keras")
        saved = open("a/model.keras", "rb").read()

        def half_written(path):
            open(path, "w").write("half")
            raise OSError("disk full")

        model.save = half_written
        assert not tensormedic.should_stop(model, "a/model.keras", limit="21MiB")
        assert (open("a/model.keras", "rb").read(), os.listdir("a")) == (saved, ["model.keras"])
        tensormedic.should_stop(model, "b/model")
        """
    )
    assert "training goes on: OSError('disk full')" in outcome.stderr
    assert outcome.stderr.endswith("cannot save to b/model; end it in .keras or .weights.h5\n")


def test_a_request_to_stop_does_not_carry_over_to_the_next_program(tool):
    tool.write(
        """
        import time, tensormedic
        kept = []
        while not tensormedic.should_stop():
            kept.append(b"x" * 2**20)
            time.sleep(0.02)
        print(len(kept) > 50)
        """
    )
    twice = f"{tool.python} train.py; {tool.python} train.py"
    outcome = tool.call("run", "--max-ram", "120MiB", "--", "sh", "-c", twice)
    assert outcome.stdout == "True\nTrue\n"
    assert re.search(r"stopped at 1[01]\d MiB", outcome.stderr)


@pytest.mark.matrix
def test_a_stop_in_the_first_epoch_ends_fit_cleanly(tool):
    outcome = tool.run_bare(
        """
        import common, tensormedic
        guard = tensormedic.keras_callback("{epoch}.weights.h5", limit="20MiB")
        callbacks = [guard, common.load_keras().callbacks.CSVLogger("log.csv")]
        common.small_model().fit(*common.batch(), epochs=3, verbose=0, callbacks=callbacks)
        print(guard.stopped)
        """
    )
    assert outcome.stdout == "True\n", outcome.stderr
    assert (len(logged(tool)), (tool.folder / "0.weights.h5").exists()) == (1, True)
