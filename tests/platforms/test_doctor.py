"""`doctor` on CUDA builds, and its trials on a release that leaks."""

import shutil

import pytest
from environments import tensorflow_version
from harness import finding_of, problems


@pytest.mark.gpu
def test_a_cuda_build_is_examined_without_taking_memory_and_told_what_it_lacks(
    tool, machine, python
):
    report = tool.doctor()
    assert report["verdict"] == "nothing-found"
    assert report["facts"]["gpus_seen"] == (2 if tensorflow_version(python) > (1, 3) else None)
    assert not machine.was_touched()
    partial = shutil.copytree(machine.env["LD_LIBRARY_PATH"], tool.folder / "partial")
    for library in partial.glob("libcudnn*"):
        library.unlink()
    (finding,) = problems(tool.doctor(env={"LD_LIBRARY_PATH": str(partial)}))
    assert finding["facts"]["library"].startswith("libcudnn.so.")


@pytest.mark.matrix(since=(2, 10), until=(2, 10))
def test_the_trials_find_the_leak_of_predict_and_clear_train_on_batch(tool):
    report = tool.doctor("--leaks")
    leaks = {each["name"]: each["leaks"] for each in report["facts"]["trials"]}
    assert (len(leaks), leaks["predict"], leaks["train_on_batch"]) == (5, True, False)
    assert "training=False" in report["findings"][0]["fix"]
    assert "issues/58676" in finding_of(report, "known-leak")["evidence"][0]
