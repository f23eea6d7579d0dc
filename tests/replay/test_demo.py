"""The bundled demo."""

from harness import PACKAGE, only_problem


def test_the_demo_diagnoses_its_script_although_that_is_installed_code(tool):
    def run_the_demo(live):
        outcome = live.call("demo", "pipeline", "--output", "demo")
        live.recording = live.folder / "demo"
        assert outcome.status == 0
        assert "|         seen.append(batch)" in outcome.stderr

    tool.replay(run_the_demo, (PACKAGE / "_demos" / "pipeline.py").read_text())
    assert only_problem(tool.report())["holder"] == "shuffle.<locals>.seen"
    assert "|         seen.append(batch)" in tool.call("report", tool.recording).stdout
