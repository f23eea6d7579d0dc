"""A finding is added by adding one file, as docs/development.md says."""

import json
import re
import shutil

from harness import PACKAGE, ROOT, finding_of


def test_the_rule_in_the_docs_is_heard_and_has_a_page(tool):
    docs = (ROOT / "docs" / "development.md").read_text()
    copy = shutil.copytree(PACKAGE, tool.folder / "copy" / "tensormedic")
    rule = re.search(r"```python\n(.*?)```", docs, re.DOTALL)[1]
    (copy / "analysis" / "rules" / "host" / "shm_full.py").write_text(rule)
    tool.env = {"PYTHONPATH": str(copy.parent)}
    told = tool.call("explain", "-", "--json", stdin="Bus error (core dumped)\n")
    assert finding_of(json.loads(told.stdout), "shm-full")["severity"] == "warning"
    assert "Fix: " in tool.call("explain", "shm-full").stdout
