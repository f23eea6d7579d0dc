"""A real Jupyter kernel, given one cell at a time."""

import re

import nbformat
from harness import PATIENCE_S
from nbclient import NotebookClient

START = """%load_ext tensormedic
import gc, os, time
import numpy as np, psutil
def mib():
    return psutil.Process().memory_info().rss // 2**20"""


class Kernel:
    def __init__(self, folder):
        resources = {"metadata": {"path": str(folder)}}
        self.client = NotebookClient(
            nbformat.v4.new_notebook(), timeout=PATIENCE_S, allow_errors=True, resources=resources
        )

    def run(self, source):
        cells = self.client.nb.cells
        cells.append(nbformat.v4.new_code_cell(source))
        self.outputs = self.client.execute_cell(cells[-1], len(cells) - 1).outputs
        texts = (
            e.get("text") or e.get("data", {}).get("text/plain") or e.ename for e in self.outputs
        )
        return "\n".join(texts)

    def apply_fix(self, told):
        """Runs the printed code, and returns the MiB that it freed."""
        before = int(self.run("print(mib())"))
        self.run("\n".join(re.findall(r"(?m)^      (\S.*)", told.partition("fix:")[2])))
        return before - int(self.run("print(mib())"))
