"""The recordings of a job, beside its source files as they are now."""

import os
from pathlib import Path

from tensormedic.analysis.patches import diffs
from tensormedic.analysis.patches.choice import Candidate
from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.host.source_file import SourceFile
from tensormedic.recording import folders
from tensormedic.recording.reader import read
from tensormedic.report.fix_answer import Change
from tensormedic.runtime.shared.terms import CELL_PREFIX
from tensormedic.runtime.store import redact


class RecordedJob:
    def __init__(self, folder: str) -> None:
        self.recordings = list(map(read, folders.find([folder])))
        folders.refuse_successive_runs(self.recordings)
        recorded = {k: v for each in self.recordings for k, v in each.sources.items()}
        paths = [each for each in recorded if not each.startswith(CELL_PREFIX)]
        copies = _copies(paths, diffs.folder(self.recordings[0], paths[:1]), folder)
        self.is_copy = bool(copies)
        # Git takes no diff of a link, so each file goes by its real path.
        found = {each: SourceFile.read(os.path.realpath(copies.get(each, each))) for each in paths}
        files = {path: each for path, each in found.items() if each}
        self._changed = [v.path for k, v in files.items() if redact.source(v.text) != recorded[k]]
        self._files = {path: each for path, each in files.items() if each.path not in self._changed}
        self._paths = {path: each.path for path, each in files.items()}
        # The recording has its secrets masked, and a patch must keep them.
        self.sources = recorded | {path: each.text for path, each in self._files.items()}
        for recording in self.recordings:
            recording.sources = self.sources
        self.report = diagnose(self.recordings)

    def change(self, candidate: Candidate) -> Change:
        cells = {k: v for k, v in candidate.texts.items() if k.startswith(CELL_PREFIX)}
        files = {self._file(k): v for k, v in candidate.texts.items() if k not in cells}
        within = diffs.folder(self.recordings[0], [each.path for each in files], current_folder())
        return Change(candidate.patch, files, cells, within)

    def _file(self, path: str) -> SourceFile:
        """Returns the file as it is saved, or else as it was recorded."""
        as_recorded = SourceFile(self._paths.get(path, path), "utf-8", self.sources[path])
        return self._files.get(path, as_recorded)

    def stale(self, change: Change, of_all: bool = False) -> str | None:
        """Says which file is not as it was recorded: one that is patched, or with `of_all` any."""
        lost = [each.path for each in change.files if each not in self._files.values()]
        for path in lost + self._changed * of_all:
            is_there = path in self._changed
            return f"{path} {'has changed since the recording' if is_there else 'cannot be read'}"
        return None


def current_folder() -> str:
    return os.path.realpath(os.getcwd())


def _copies(paths: list[str], project: str, recording: str) -> dict[str, str]:
    """Returns the files' new paths, if the project and its recording were moved or copied here."""
    here, folder = Path(current_folder()), Path(recording).resolve()
    if not project or not folder.is_relative_to(here) or folder.is_relative_to(project):
        return {}
    names = {each: diffs.name(each, project) for each in paths if each.startswith(project)}
    copies = {path: str(here / name) for path, name in names.items()}
    is_same = any(os.path.realpath(old) == os.path.realpath(new) for old, new in copies.items())
    return copies if os.path.exists(copies.get(paths[0], "")) and not is_same else {}
