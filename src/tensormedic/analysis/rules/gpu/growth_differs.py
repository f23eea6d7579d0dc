"""Memory growth was turned on for only some of the visible GPUs.

    tf.config.experimental.set_memory_growth(gpus[0], True)  # of two

Fix: set it on every GPU, or make only one visible.
"""

from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.finding import fix
from tensormedic.analysis.logs.log import Log

PHRASES = ("growth cannot differ",)


def check_log(log: Log) -> Notice | None:
    line = log.find(r"Memory growth cannot differ between")
    if line is None:
        return None
    return Notice(
        "memory growth was turned on for only some of the visible GPUs",
        notes=[log.quote(line)],
        fix=fix(
            "make only one visible, or set it on all of them:",
            [
                'for gpu in tf.config.experimental.list_physical_devices("GPU"):',
                "    tf.config.experimental.set_memory_growth(gpu, True)",
            ],
        ),
    )
