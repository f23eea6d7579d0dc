"""What the forms for sharing keep out."""

import html

from harness import PROGRAMS, only_problem
from saved_runs import JOB


def test_nothing_shared_holds_a_secret_or_a_value(tool):
    env = {"MY_SETTING": "hunter2-in-environment"}
    tool.run(tool.copy("hostile_names.py", "common.py"), "hunter2-as-argument", env=env)
    tool.call("report", tool.recording, "--html", "page.html")
    shared = [tool.call("report", tool.recording, form).stdout for form in ("--markdown", "--csv")]
    shared.append((tool.folder / "page.html").read_text())
    assert "retained-objects" in shared[0]
    assert "secret_values + 0" in shared[2]
    assert not [each for each in shared if "hunter2" in each or "987654.0" in each]


def test_the_users_text_stays_text(tool):
    script = tool.write(
        """
        import time
        kept = []
        for step in range(300):
            kept.append(b"x" * 200000)  # \x1b[2J [bold]данные[/]
            time.sleep(0.02)
        """,
        "моя папка/train.py",
    )
    outcome = tool.run(script)
    assert only_problem(tool.report())["location"]["file"] == f"{JOB}/моя папка/train.py"
    for told in (outcome.stderr, tool.call("report", tool.recording).stdout):
        assert "# \\x1b[2J [bold]данные[/]" in told
    narrow = tool.call("report", tool.recording, env={"PYTHONIOENCODING": "ascii"})
    assert "[bold]\\u0434" in narrow.stdout


def test_no_string_comment_key_argument_or_folder_is_shared(tool):
    script = tool.write((PROGRAMS / "secret_texts.py").read_text(), "zebra/train.py")
    tool.run(script, "--name", "zebra")
    told = tool.call("report", tool.recording, "--markdown", "--html", "page.html").stdout
    tool.call("compare", tool.recording, tool.recording, "--html", "both.html")
    pages = [html.unescape((tool.folder / each).read_text()) for each in ("page.html", "both.html")]
    assert not [each for each in (told, *pages) if "zebra" in each or JOB in each]
    for shared in (told, pages[0]):
        assert 'cache["..."].append(fetch("...", pwd="..."))  # ...' in shared
        assert 'auth=("...", "...")' in shared
        assert "del cache['...'][:-" in shared
    assert "# zebra's comment" in tool.call("report", tool.recording).stdout
