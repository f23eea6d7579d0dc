"""The Keras callback and `should_stop`, on real Keras."""

import csv
import shutil

import pytest
from harness import PROGRAMS


@pytest.fixture(autouse=True)
def programs(tool):
    for name in ("common.py", "resumable_fit.py"):
        shutil.copy(PROGRAMS / name, tool.folder)


def logged(tool):
    with (tool.folder / "log.csv").open() as file:
        return list(csv.DictReader(file))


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


def test_the_callback_needs_only_keras(tool):
    outcome = tool.run_bare(
        """
        import sys, keras, tensormedic
        sys.modules["tensorflow"] = None  # from here on it cannot be imported
        print(isinstance(tensormedic.keras_callback(), keras.callbacks.Callback))
        """
    )
    assert outcome.stdout == "True\n", outcome.stderr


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
