"""gpu-held-by-other-process: another process holds much of the card."""

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding, Severity, fix
from tensormedic.analysis.gpu.usage import Neighbours

ID = "gpu-held-by-other-process"

_NOTABLE_SHARE, _CROWDING_SHARE = 0.1, 0.25


def check(neighbours: Neighbours) -> Finding | None:
    """For a job that did not fail. The driver and a desktop always take a little."""
    if neighbours.share < _NOTABLE_SHARE and not neighbours.named:
        return None
    return finding(neighbours, "warning" if neighbours.share >= _CROWDING_SHARE else "normal")


def finding(neighbours: Neighbours, severity: Severity) -> Finding:
    card, named = neighbours.card, neighbours.named
    found = Finding(
        ID,
        severity,
        f"other processes held {words.size(neighbours.bytes)} of the "
        f"{words.size(card.total_bytes)} of GPU {card.index}",
        facts={"gpu": card.index, "held_bytes": neighbours.bytes, "pids": [n.pid for n in named]},
        evidence=[
            f"process {each.pid}{f' ({each.name})' if each.name else ''}"
            f"{', of this same job,' if each.is_of_job else ''} held {words.size(each.bytes)}"
            for each in named[:5]
        ]
        or ["the driver does not name them here; this much was in use besides the job's own"],
    )
    if severity != "normal":
        found.fix = advice(is_own_job=any(each.is_of_job for each in named))
    return found


def advice(is_own_job: bool) -> str:
    if is_own_job:
        return fix(
            "each process that starts TensorFlow takes the card. Turn on growth in all of them, "
            "or hide the GPU from those that only load data:",
            ['import tensormedic; tensormedic.setup(gpu="cpu")'],
        )
    return fix(
        "see in nvidia-smi whether the holder is still needed; often it is an old notebook kernel. "
        "Or take the card with the most room:",
        ['import tensormedic; tensormedic.setup(gpu="auto")'],
    )
