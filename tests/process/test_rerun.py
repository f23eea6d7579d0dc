"""A rerun has the patched text in the place of each file, and is otherwise the same job."""

import json

import pytest

from tensormedic.recording.model import Recording
from tensormedic.supervisor import rerun

JOB = """
    import inspect, json, multiprocessing, os, sys
    import helper
    def word():
        return "old"
    def facts():
        return [word(), helper.word, inspect.getsource(word), os.path.abspath(__file__), __name__]
    if __name__ == "__main__":
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            found = [facts(), pool.apply(facts), sys.argv[1:], sys.path[0], os.getcwd()]
        found.append(bool(__spec__))
        with open("facts.json", "w") as file:
            json.dump(found, file)
"""


def run(tool, command, patched, seconds=600):
    recorded = Recording("", command=command, directory=str(tool.folder))
    folder = tool.folder / f"rerun-{len(patched)}"
    return rerun.run(recorded, patched, str(folder), 2**40, seconds)


@pytest.mark.oldest
@pytest.mark.matrix
@pytest.mark.parametrize("start", ["{} train.py a", "{} -m train a"])
def test_only_the_text_differs(tool, python, start, monkeypatch):
    monkeypatch.setattr("tensormedic.host.system.outlast_signals", lambda handler: None)
    files = [tool.write(JOB), tool.write('word = "old"', "helper.py")]
    command, facts = ["sh", "-c", start.format(python)], tool.folder / "facts.json"
    run(tool, command, {})
    plain = facts.read_text()
    ran = run(tool, command, {str(e): e.read_text().replace('"old"', '"new"') for e in files})
    assert (ran.recording.ending.status, ran.unloaded) == (0, []), ran.recording.stderr
    assert plain.count('"old"') == 4
    assert json.loads(facts.read_text()) == json.loads(
        plain.replace('old"', 'new"').replace('old\\"', 'new\\"')
    )
    assert '"old"' in files[0].read_text()


def test_a_job_that_goes_on_is_killed_and_judged_as_it_stood(tool, python, monkeypatch):
    monkeypatch.setattr("tensormedic.host.system.outlast_signals", lambda handler: None)
    ran = run(tool, [str(python), "-c", "import time; time.sleep(9999)"], {}, seconds=0)
    assert ran.recording.ending is None
