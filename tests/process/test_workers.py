"""The names and folders of real workers."""


def test_a_restarted_worker_is_not_refused_and_a_script_may_name_itself(tool):
    script = """import os, until
os.environ["TF_CONFIG"] = '{"task": {"type": "ps", "index": %s}}' % os.environ["SLURM_PROCID"]
until.recorded("environment", '"ps-')"""
    tool.copy("until.py")
    tool.recording = tool.folder / "job"
    for rank in "011":
        env = {"SLURM_PROCID": rank, "SLURM_NTASKS": "2"}
        arguments = ("run", "--output", tool.recording, "--", tool.python, "-c", script)
        assert tool.call(*arguments, env=env).status == 0
    names = [each["name"] for each in tool.report()["facts"]["workers"]]
    assert names == ["ps-0", "rank-1", "rank-1-2"]


def test_a_requeued_job_trains_and_records_beside_the_old_recording(tool):
    def run(output):
        return tool.call("run", "--output", output, "--", tool.python, "-c", "print('trained')")

    run("runs/7")
    before = {path: path.read_bytes() for path in (tool.folder / "runs/7").iterdir()}
    for output, folder in [("runs/7", "runs/7-2"), ("runs/7/", "runs/7-3")]:
        outcome = run(output)
        assert (outcome.status, outcome.stdout) == (0, "trained\n")
        assert f"already holds a recording; recording in {folder}\n" in outcome.stderr
        assert tool.call("report", folder).stderr == ""
    assert {path: path.read_bytes() for path in (tool.folder / "runs/7").iterdir()} == before
    assert "there is also runs/7-3" in tool.call("report", "runs/7").stderr
    assert "there is also runs/7-3" in tool.call("compare", "runs/7-2", "runs/7").stderr
    assert tool.call("compare", "runs/7", "runs/7-3").stderr == ""


def test_a_block_that_is_recorded_again_goes_beside_its_folder_or_inside_the_current_one(tool):
    outcome = tool.run_bare(
        """
        import os, tensormedic
        for output in ("out", "out", ".", "."):
            with tensormedic.record(output, show=False) as recording:
                print(os.path.relpath(recording.folder))
        """
    )
    assert outcome.stdout.split() == ["out", "out-2", ".", "again"], outcome.stderr
