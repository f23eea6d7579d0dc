"""Several processes each really start TensorFlow.

A line that a process prints only once is repeated with no restart between, or carries the
prefixes of different processes. The notice about CPU instructions and thread ids are no
evidence.

    Successfully opened dynamic library libcuda.so.1
    Successfully opened dynamic library libcuda.so.1

Fix: import TensorFlow only where it is needed, hide the GPU from workers, or turn on growth in
each.

Facts: `processes`.
"""

from tensormedic.analysis.evidence import Notice, fix
from tensormedic.analysis.logs import starts
from tensormedic.analysis.logs.log import Log

PHRASES = starts.PHRASES


def check_log(log: Log) -> Notice | None:
    counted = starts.count(log)
    if counted.repeated is None:
        return None
    return Notice(
        f"{counted.most_at_once} processes each start TensorFlow, and each can take GPU "
        "memory of its own",
        {"processes": counted.most_at_once},
        [
            log.quote(counted.repeated),
            "that line comes from several processes, with no restart between them. Spawned "
            "workers do this, since each imports your script again",
        ],
        fix(
            "if they are the ranks of a distributed job, this is expected; give each a GPU "
            "of its own. If they only load data, hide the GPU from them before they import "
            "TensorFlow:",
            ['os.environ["CUDA_VISIBLE_DEVICES"] = "-1"'],
        ),
    )
