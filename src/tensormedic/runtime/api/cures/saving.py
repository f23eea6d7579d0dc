"""Saves a model so that a kill at any moment leaves the old file or the new one."""

import os
import shutil
import tempfile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def check(model: "Any", path: str) -> None:
    """Raises ValueError now if saving would fail once memory has run out. Makes no folder."""
    folder = os.path.dirname(os.path.abspath(path))
    while not os.path.lexists(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    try:
        os.rmdir(tempfile.mkdtemp(dir=folder))
    except OSError as error:
        raise ValueError("cannot save to %s: %s" % (path, error.strerror)) from None
    is_keras_3 = hasattr(model, "stateless_call")
    if is_keras_3 and not path.endswith((".keras", ".h5")):
        raise ValueError("Keras 3 cannot save to %s; end it in .keras or .weights.h5" % path)


def format_of(path: "str | None") -> str:
    """Returns the ending by which Keras chooses how to save."""
    if path is None:
        return "nothing"
    endings = (".weights.h5", ".h5", ".hdf5", ".keras")
    return next((each[1:] for each in endings if path.endswith(each)), "folder")


def save(model: "Any", path: str) -> None:
    folder, name = os.path.split(os.path.abspath(path))
    os.makedirs(folder, exist_ok=True)
    staging = tempfile.mkdtemp(prefix=".saving-", dir=folder)
    try:
        staged = os.path.join(staging, name)
        (model.save_weights if name.endswith(".weights.h5") else model.save)(staged)
        _flush(staged)
        if os.path.isdir(path):  # a SavedModel; no system replaces a folder in one step
            if not os.path.exists(os.path.join(path, "saved_model.pb")):
                raise IsADirectoryError("%s is a folder, and holds no saved model" % path)
            aside = os.path.join(folder, name + ".previous")
            shutil.rmtree(aside, ignore_errors=True)
            os.replace(path, aside)
            os.replace(staged, path)
            shutil.rmtree(aside, ignore_errors=True)
        else:
            os.replace(staged, path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _flush(path: str) -> None:
    inside = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
    for each in inside or [path]:
        with open(each, "rb+") as file:
            os.fsync(file.fileno())
