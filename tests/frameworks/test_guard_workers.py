"""The guard in a real job of two workers, of which only the second is short of RAM."""

import textwrap

import pytest
from cluster import worker_environments
from harness import PACKAGE, PATIENCE_S

START = "import os, tensormedic\nfrom guarded_worker import *\n"


def run_both(tool, source):
    """Returns each worker's stdout and stderr. Both must end well."""
    tool.copy("guarded_worker.py")
    script = tool.write(START + textwrap.dedent(source))
    tool.command, tool.env = [tool.python], {"PYTHONPATH": str(PACKAGE.parent)}
    workers = [tool.start(script, env=env) for env in worker_environments(2)]
    outputs = [each.communicate(timeout=PATIENCE_S) for each in workers]
    assert [each.returncode for each in workers] == [0, 0], "".join(err for _, err in outputs)
    return zip(*outputs, strict=True)


def saved(tool):
    return sorted(path.name for path in tool.folder.glob("*.keras"))


@pytest.mark.matrix(since=(2, 15))
def test_all_save_and_stop_at_one_step(tool):
    source = """
        os.environ["TENSORMEDIC_WATCHDOG"] = "mailbox-%d" % INDEX
        os.mkdir("mailbox-%d" % INDEX)
        for number in range(1000):
            step()
            limit = LIMIT if number >= 150 else None
            if tensormedic.should_stop(model, "%d.keras" % INDEX, limit):
                print(number)
                break
        """
    printed, said = run_both(tool, source)
    assert printed[0] == printed[1]
    assert 150 <= int(printed[0]) < 250
    assert "another worker's RAM is nearly out, so training stops; saved 0.keras" in said[0]
    assert saved(tool) == ["0.keras", "1.keras"]
    posted = [{path.name for path in (tool.folder / f"mailbox-{n}").iterdir()} for n in range(2)]
    assert (posted[0] - posted[1], "stop-done" in posted[1]) == ({"stop-peer"}, True)


@pytest.mark.matrix(since=(2, 15), until=(2, 15))  # the `fit` of Keras 3 fails in such a job
def test_the_callback_stops_fit_on_all(tool):
    source = """
        guard = tensormedic.keras_callback("shared.keras", LIMIT)
        model.fit(data, epochs=50, verbose=0, callbacks=[guard])
        print(guard.stopped, model.optimizer.iterations.numpy())
        """
    printed, _ = run_both(tool, source)
    assert printed[0] == printed[1]
    assert printed[0].startswith("True")
    assert saved(tool) == ["shared.keras"]


@pytest.mark.matrix(since=(2, 15))
def test_a_worker_whose_peer_has_no_guard_trains_on(tool):
    source = """
        tensormedic.should_stop()
        tensormedic.runtime.api.cures.agreement._ARRIVAL_S = 1
        for number in range(20):
            step()
            assert INDEX == 0 or not tensormedic.should_stop(model, "1.keras", LIMIT)
        """
    _, said = run_both(tool, source)
    assert said[1].count("did not all reach the same step") == 1
    assert saved(tool) == []


@pytest.mark.matrix(since=(2, 15))
def test_one_copy_is_enough_to_stop_and_with_none_all_train_on(tool):
    source = """
        os.makedirs("blocked.keras/inside", exist_ok=True)
        for path in ("0.keras" if INDEX == 0 else "blocked.keras", "blocked.keras"):
            answers = (step() and tensormedic.should_stop(model, path, LIMIT) for _ in range(200))
            print(any(answers))
        """
    printed, said = run_both(tool, source)
    assert printed == ("True\nFalse\n",) * 2
    assert "another worker saved, but saving to blocked.keras failed" in said[1]
    assert all("failed, so training goes on" in each for each in said)


@pytest.mark.matrix(since=(2, 3), until=(2, 10))
def test_a_tensorflow_that_cannot_agree_is_warned_of_and_trains_on(tool):
    source = """
        guard = tensormedic.keras_callback("%d.keras" % INDEX, LIMIT)
        endless = data.repeat()
        history = model.fit(endless, epochs=3, steps_per_epoch=4, verbose=0, callbacks=[guard])
        print(len(history.history["ram_mib"]), guard.stopped, tensormedic.should_stop(limit=LIMIT))
        """
    printed, said = run_both(tool, source)
    assert printed == ("3 False False\n", "3 False True\n")
    assert all(each.count("the guard will only log") == 1 for each in said)
    assert saved(tool) == []
