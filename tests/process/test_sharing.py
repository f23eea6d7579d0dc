"""What `run` leaves behind for others to read."""


def test_a_page_is_made_of_a_run_with_no_readings(tool):
    outcome = tool.run("-c", "pass")
    assert f"with charts: {tool.recording / 'report.html'}" in outcome.stderr
    assert "inconclusive" in (tool.recording / "report.html").read_text()


def test_secrets_stay_out_of_every_file(tool):
    tool.copy("until.py")
    script = tool.write(
        """
        import sys, until
        API_KEY = "hunter2"
        print("password=hunter2", file=sys.stderr)
        until.recorded("source", "API_KEY", files="run")
        """
    )
    arguments = ["--hf-token", "hunter2", "--db=postgres://me:hunter2@db/x"]
    outcome = tool.run(script, *arguments, env={"AWS_SECRET": "hunter2"})
    assert (outcome.status, "password=hunter2" in outcome.stderr) == (0, True)
    assert all(b"hunter2" not in path.read_bytes() for path in tool.recording.iterdir())
