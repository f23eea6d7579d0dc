"""Memory growth was turned on for only some of the visible GPUs.

    tf.config.experimental.set_memory_growth(gpus[0], True)  # of two

Fix: set it on every GPU, or make only one visible.
"""

from tensormedic.analysis.evidence import Notice, fix
from tensormedic.analysis.logs.log import Log

PHRASES = ("growth cannot differ",)

_ON_ALL = [
    'for gpu in tf.config.experimental.list_physical_devices("GPU"):',
    "    tf.config.experimental.set_memory_growth(gpu, True)",
]


def check_log(log: Log) -> Notice | None:
    line = log.find(r"Memory growth cannot differ between")
    title = "memory growth was turned on for only some of the visible GPUs"
    advice = fix("make only one visible, or set it on all of them:", _ON_ALL)
    return line and Notice(title, {}, [log.quote(line)], advice)
