"""`assert_no_leak` raises no false alarm on a real training step."""


def test_a_hundred_runs_on_a_healthy_step_all_pass(tool):
    tool.copy("common.py", "tested_steps.py")
    source = """
        import tensormedic, tested_steps
        for _ in range(100):
            tensormedic.assert_no_leak(tested_steps.healthy)
    """
    outcome = tool.run_bare(source, {"TMPDIR": str(tool.folder)})
    assert outcome.status == 0, outcome.stderr
