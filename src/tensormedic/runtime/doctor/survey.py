"""Describes the interpreter that runs it: survey.py ANSWERS. Python 3.6 syntax.

Each answer is written as soon as it is known, since importing TensorFlow may crash or hang.
"""

import ctypes
import importlib
import json
import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_METADATA = re.compile(r"(.+?)-(\d[^-]*).*\.(?:dist|egg)-info")
_LOADED = re.compile(r"/\S*/lib(cudart|cudnn)\.so[.\d]*$", re.MULTILINE)


def _interpreter() -> "dict[str, Any]":
    packages: "dict[str, str]" = {}
    for folder in filter(os.path.isdir, sys.path):
        for found in filter(None, map(_METADATA.fullmatch, sorted(os.listdir(folder)))):
            packages.setdefault(found.group(1).lower().replace("_", "-"), found.group(2))
    return {
        "python": sys.version.split()[0],
        "platform": sys.platform,
        "is_conda": os.path.isdir(os.path.join(sys.prefix, "conda-meta")),
        "packages": packages,
    }


def _tensorflow() -> "dict[str, Any]":
    tf: "Any" = importlib.import_module("tensorflow")
    built: "Any" = getattr(tf.sysconfig, "get_build_info", dict)()
    return {
        "tensorflow": tf.__version__,
        "has_cuda": bool(tf.test.is_built_with_cuda()),
        "built_cuda": str(built.get("cuda_version", "")),
    }


def _gpus() -> "dict[str, Any]":
    """Counts the GPUs. It makes no context, so it takes nothing from a running job."""
    tf: "Any" = sys.modules["tensorflow"]
    experimental = getattr(getattr(tf, "config", None), "experimental", None)
    if not hasattr(experimental, "list_physical_devices"):
        return {}
    return {"gpus_seen": len(tf.config.experimental.list_physical_devices("GPU"))}


def _libraries() -> "dict[str, Any]":
    """Returns the versions of the CUDA and cuDNN that TensorFlow has loaded."""
    found: "dict[str, Any]" = {}
    if not os.path.exists("/proc/self/maps"):
        return found
    with open("/proc/self/maps") as maps:
        paths = {each.group(1): each.group() for each in _LOADED.finditer(maps.read())}
    version = ctypes.c_int()
    if "cudart" in paths:
        query = getattr(ctypes.CDLL(paths["cudart"]), "cudaRuntimeGetVersion", None)
        if query is not None and not query(ctypes.byref(version)):
            found["cuda"] = "%d.%d" % (version.value // 1000, version.value % 1000 // 10)
    if "cudnn" in paths:
        query = getattr(ctypes.CDLL(paths["cudnn"]), "cudnnGetVersion", None)
        number = query() if query is not None else 0
        major = 10000 if number >= 90000 else 1000  # cuDNN 9 widened the field
        if number >= 1000:
            found["cudnn"] = "%d.%d" % (number // major, number % major // 100)
    return found


def main(path: str) -> None:
    sys.path.pop(0)  # this folder is none of the user's
    stages: "list[Callable[[], dict[str, Any]]]" = [_interpreter, _tensorflow, _gpus, _libraries]
    for stage in stages:
        try:
            answer = stage()
        except Exception as error:
            answer = {"error": "%s: %s" % (type(error).__name__, error)}
        with open(path, "a") as file:
            file.write(json.dumps(answer) + "\n")
        if "error" in answer:
            break


if __name__ == "__main__":
    main(sys.argv[1])
