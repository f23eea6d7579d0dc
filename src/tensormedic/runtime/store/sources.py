"""Copies the user's source files into the recording, since they get edited while a job runs."""

import os
import tokenize

from tensormedic.runtime.store import redact
from tensormedic.runtime.store.writer import RunWriter

_MAX_FILE_BYTES = 512 * 1024
_MAX_TOTAL_BYTES = 4 * 1024 * 1024


class Copier:
    def __init__(self, writer: RunWriter) -> None:
        self._writer = writer
        self._tried: "set[str]" = set()
        self._total_bytes = 0

    def copy(self, files: "list[str]") -> bool:
        """Returns whether any was new."""
        new = [file for file in dict.fromkeys(files) if file not in self._tried]
        self._tried.update(new)
        for file in new:
            self._copy(file)
        return bool(new)

    def _copy(self, file: str) -> None:
        try:
            if os.path.getsize(file) > _MAX_FILE_BYTES:
                return
            with tokenize.open(file) as source:
                text = source.read()
        except (OSError, SyntaxError, ValueError):  # gone, zipped or compiled
            return
        self.add(file, text)

    def add(self, name: str, text: str) -> None:
        if len(text) <= min(_MAX_FILE_BYTES, _MAX_TOTAL_BYTES - self._total_bytes):
            self._total_bytes += len(text)
            self._writer.add("source", file=name, text=redact.source(text))
