"""Random programs log the same events watched as bare, with the close looks forced to be frequent.

For a long run: RANDOM_JOBS=40 pytest tests/process/test_same_events.py --env tf115 --env tf210
"""

import os

import pytest

pytestmark = [pytest.mark.matrix, pytest.mark.oldest]

LOOKS = 40


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_JOBS", "2"))))
def test_a_random_program_cannot_tell_that_it_is_watched(tool, seed):
    job = tool.copy("random_job.py", "restless_probe.py", "until.py")
    tool.env["PYTHONMALLOC"] = "debug"  # so that a use of freed memory is a crash
    watched = tool.run(job, seed, 15, LOOKS)
    assert watched.status == 0, watched.stderr
    assert not tool.records("fault")
    assert len(tool.records("census")) >= LOOKS

    rounds = watched.stdout.splitlines()
    arguments = ["random_job.py", str(seed), str(len(rounds))]
    bare = tool.run_bare(f"import sys\nsys.argv = {arguments}\nimport random_job")
    assert bare.status == 0, bare.stderr
    assert watched.stdout.split(", ") == bare.stdout.split(", ")
    assert "Traceback" not in watched.stderr
