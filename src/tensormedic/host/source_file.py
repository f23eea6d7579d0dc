"""One of the user's source files on disk, to be changed only where a patch changes it."""

import contextlib
import difflib
import io
import os
import shutil
import stat
import sys
import tempfile
import tokenize
from dataclasses import dataclass

from tensormedic._errors import UserError

_BOM = "\ufeff"


@dataclass(frozen=True)
class SourceFile:
    path: str
    encoding: str
    saved: str  # with its own line endings, and its byte order mark

    @classmethod
    def read(cls, path: str) -> "SourceFile | None":
        try:
            with open(path, "rb") as file:
                content = file.read()
            declared, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
            encoding = declared.removesuffix("-sig")
            return cls(path, encoding, content.decode(encoding))
        except (OSError, SyntaxError, ValueError):
            return None

    @property
    def text(self) -> str:
        """What Python reads, and what a recording holds."""
        return io.StringIO(self.saved.removeprefix(_BOM), newline=None).read()

    def as_saved(self, text: str) -> str:
        """Returns a new text in the file's form. A new line ends as its neighbour does."""
        body = self.saved.removeprefix(_BOM)
        saved = io.StringIO(body, newline="").readlines()
        old, new = (io.StringIO(each).readlines() for each in (self.text, text))
        endings = [each[len(each.rstrip("\r\n")) :] for each in saved]
        lines = [self.saved.removesuffix(body)]
        for kind, a, b, c, d in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
            ending = next(filter(None, [*endings[a::-1], "\n"]))
            lines += saved[a:b] if kind == "equal" else [e.replace("\n", ending) for e in new[c:d]]
        return "".join(lines)

    def encoded(self, saved: str) -> bytes:
        return saved.encode(self.encoding, "backslashreplace")


def write(changes: dict[SourceFile, str]) -> None:
    """Replaces each file in one step, and none before all of the new ones are on the disk."""
    staged: dict[str, str] = {}
    path = ""
    try:
        for file, text in changes.items():
            path = os.path.realpath(file.path)  # a link stays a link
            if not os.stat(path).st_mode & stat.S_IWUSR:  # root could write it all the same
                raise UserError(f"{file.path} is read-only; nothing was written")
            with open(path, "r+b") as old:  # which fails for another user's file
                if old.read() != file.encoded(file.saved):
                    raise UserError(f"{file.path} has changed in the meantime; nothing was written")
            staged[path] = _beside(path, file.encoded(file.as_saved(text)))
        for path, new in staged.items():
            os.replace(new, path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for each in staged.values():
            with contextlib.suppress(FileNotFoundError):
                os.remove(each)


def _beside(path: str, content: bytes) -> str:
    descriptor, name = tempfile.mkstemp(prefix=".tensormedic-", dir=os.path.dirname(path))
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        shutil.copymode(path, name)
        if sys.platform != "win32":
            with contextlib.suppress(OSError):  # only root may
                os.chown(name, os.stat(path).st_uid, os.stat(path).st_gid)
    except OSError:
        os.remove(name)
        raise
    return name
