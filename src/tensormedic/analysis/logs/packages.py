"""The TensorFlow and Keras packages in the output of pip freeze, pip list or conda list."""

import re

from tensormedic.analysis.known_leaks import PACKAGE
from tensormedic.analysis.logs.log import Log

PHRASES = (
    "tensorflow==", "tensorflow  ", "tensorflow ", "tensorflow-", "tensorflow_", "nightly",
    "keras==", "keras ",
)  # fmt: skip

_NAME = rf"(?i:({PACKAGE}|keras))"
_VERSION = r"(\d{1,3}\.\d{1,3}[\w.+]{0,30})"
_PINNED = re.compile(rf"(?<![\w-]){_NAME}(?:==| \(){_VERSION}[\s)]")
# conda's own tensorflow-gpu only depends on tensorflow, so its rows count only if pip made them.
_LISTED = re.compile(rf"{_NAME} {_VERSION}(?: pypi_0 pypi| <pip>)?")
_NOT_INSTALLED = re.compile(
    r"(?:install|Collecting|requires|requirement|Uninstalling)\b[^=]{0,40}$"
)


def installed(log: Log) -> dict[str, str]:
    pinned = [
        each
        for each in _PINNED.finditer(log.text + " ")
        if not _NOT_INSTALLED.search(log.line_before(each))
    ]
    listed = filter(None, (_LISTED.fullmatch(line) for line in log.lines if len(line) < 80))
    return {each[1].lower().replace("_", "-"): each[2] for each in [*listed, *pinned]}
