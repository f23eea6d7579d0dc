"""Has the patch writers work on source text, and runs what they write."""

import contextlib
import io
import textwrap

from tensormedic.analysis.patch import applied
from tensormedic.analysis.source.files import Sources
from tensormedic.analysis.source.values import Values
from tensormedic.recording.model import Place

FILE = "/job/train.py"


class Script:
    """The line that ends in `# here` is the one that a finding names."""

    def __init__(self, source, **others):
        self.text = textwrap.dedent(source).lstrip("\n")
        self.texts = {FILE: self.text}
        self.texts |= {f"/job/{name}.py": textwrap.dedent(text) for name, text in others.items()}
        self.program = Values(Sources(self.texts))
        marked = [n for n, line in enumerate(self.text.split("\n"), 1) if line.endswith("# here")]
        self.places = [Place(FILE, each, "") for each in marked]
        self.here = next(iter(self.places), None)
        self.statement = self.program.at(self.here)

    def patched(self, patch):
        return applied(patch.edits, self.texts)[FILE]

    def added(self, patch):
        old = set(self.text.split("\n"))
        return [each.strip() for each in self.patched(patch).split("\n") if each not in old]

    def assert_same_output(self, patch):
        """Returns the patched program's variables."""
        (before, _), (after, names) = run(self.text), run(self.patched(patch))
        assert patch.safe
        assert before
        assert after == before
        return names


def run(source):
    names, printed = {"__name__": "__main__"}, io.StringIO()
    with contextlib.redirect_stdout(printed):
        exec(source, names)
    return printed.getvalue(), names
