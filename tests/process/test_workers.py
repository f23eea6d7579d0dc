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
