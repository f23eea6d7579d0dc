"""Finds the modules of TensorFlow and Keras under the names that any release gives them."""

import sys

from .. import usercode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PREFIXES = [
    ("tensorflow.contrib.keras.python.", ""),
    ("tensorflow.contrib.data.python.", "data."),
    ("tensorflow.python.keras._impl.", ""),
    ("tensorflow.python.", ""),
    ("tensorflow_core.python.", ""),
    ("tf_keras.src.", "keras."),
    ("keras.src.", "keras."),
    ("keras.", "keras."),
]


def short_name(module: str) -> str:
    """Returns a module's name without its release's prefix. Any other module's gets a slash."""
    for prefix, replacement in _PREFIXES:
        if module.startswith(prefix):
            return replacement + module[len(prefix) :]
    return "/" + module


def names_in(short: str) -> "dict[str, Any]":
    """Returns the globals of one of TensorFlow's modules, or none if it was not imported."""
    return usercode.namespace(sys.modules.get("tensorflow.python." + short))


def eager_context() -> "Any":
    """Returns the eager context if there is one. Asking TensorFlow for it would make one."""
    return names_in("eager.context").get("_context")


def is_running(context: "Any") -> bool:
    return getattr(context, "_context_handle", None) is not None


def virtual_devices(options: "Any") -> "Any":
    """Returns how GPUOptions splits each card. Early releases have no such field."""
    return getattr(getattr(options, "experimental", None), "virtual_devices", ())


def versions() -> "dict[str, str]":
    found = {}
    for name in ("tensorflow", "keras", "tf_keras"):
        version = usercode.namespace(sys.modules.get(name)).get("__version__")
        if type(version) is str:
            found[name] = version
    core = names_in("framework.versions")
    if "__version__" in core:  # 1.15 and 2.0 load their top module lazily
        found.setdefault("tensorflow", str(core["__version__"]))
    return found
