"""The machine has an NVIDIA GPU, and TensorFlow does not see it.

The `reason` is `cpu-build`, `windows` (native Windows after 2.10), `hidden` (by
`CUDA_VISIBLE_DEVICES`), `driver` or `unknown`.

    tf.config.list_physical_devices("GPU")  # []

Fix: as printed for that reason.

Facts: `reason`.
"""

from tensormedic.analysis.doctor.environment import Environment
from tensormedic.analysis.evidence import Notice


def check(found: Environment) -> Notice | None:
    is_broken = found.no_cards.startswith("the NVIDIA driver says")
    is_unseen = found.gpus_seen == 0 or found.has_cuda is False
    if not (is_broken or (found.cards and is_unseen)) or found.gpus_seen:
        return None
    reason, title, fix = _why(found)
    return Notice(f"TensorFlow sees no GPU: {title}", {"reason": reason}, fix=fix)


def _why(found: Environment) -> tuple[str, str, str]:
    visible = found.variables.get("CUDA_VISIBLE_DEVICES")
    if not found.cards:
        return "driver", found.no_cards, "make nvidia-smi work first; after a driver update, reboot"
    if found.platform == "win32" and found.version > (2, 10):
        return (
            "windows",
            "2.10 was the last release with GPU support on native Windows",
            "use WSL2, or TensorFlow 2.10",
        )
    if not found.has_cuda:
        package = "tensorflow-gpu" if found.version < (2, 1) else "tensorflow"
        return (
            "cpu-build",
            "this is a build for the CPU only",
            f"uninstall it, and install {package} of the same version",
        )
    if visible is not None:
        return (
            "hidden",
            f"CUDA_VISIBLE_DEVICES is {visible!r}, which may name no card",
            "unset it, or give an index from nvidia-smi",
        )
    return (
        "unknown",
        "the reason was not found",
        "list the devices with TF_CPP_MAX_VLOG_LEVEL=1 set, and pass the output to "
        "`tensormedic explain`",
    )
