"""A finding is added with one file and one line in the list, as docs/development.md says."""

import json
import re
import shutil

from harness import PACKAGE, ROOT, finding_of


def test_the_rule_in_the_docs_runs_and_has_a_page(tool):
    docs = (ROOT / "docs" / "development.md").read_text()
    rule, line = re.findall(r"```(?:python|text)\n(.*?)```", docs, re.DOTALL)
    copy = shutil.copytree(PACKAGE, tool.folder / "copy" / "tensormedic")
    (copy / "analysis" / "rules" / "host" / "shm_full.py").write_text(rule)
    listed = copy / "analysis" / "rules" / "__init__.py"
    listed.write_text(listed.read_text().replace("RULES = [\n", "RULES = [\n" + line))
    tool.env = {"PYTHONPATH": str(copy.parent)}
    steps = "step 7 - loss: 0.1234\n" * 60000
    told = tool.call("explain", "-", "--json", stdin=f"{steps}Bus error (core dumped)\n{steps}")
    assert finding_of(json.loads(told.stdout), "shm-full")["severity"] == "warning"
    assert "Fix: " in tool.call("explain", "shm-full").stdout
