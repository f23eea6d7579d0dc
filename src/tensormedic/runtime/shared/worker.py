"""The name that a cluster gives to this part of a job."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping

_ROLES = ("chief", "master", "worker", "ps", "evaluator")
# Each launcher's rank and size, the innermost first: one Slurm task may run mpirun or torchrun.
_RANKS = (
    ("HOROVOD_RANK", "HOROVOD_SIZE"),
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
)
_PUNCTUATION = dict.fromkeys(map(ord, '{":,'), " ")


def name(environment: "Mapping[str, str]") -> str:
    """Returns a name such as "worker-1" that is safe for a folder, or "" for a job of one part."""
    return task(environment) or _rank(environment) or _pod(environment)


def task(environment: "Mapping[str, str]") -> str:
    """Reads the name from TF_CONFIG, without `json`, which the probe may not import."""
    text = environment.get("TF_CONFIG", "").partition('"task"')[2].partition("}")[0]
    words = text.translate(_PUNCTUATION).split()
    following = dict(zip(words, words[1:]))
    role, index = following.get("type"), following.get("index", "0")
    return "%s-%d" % (role, int(index)) if role in _ROLES and _is_number(index) else ""


def _rank(environment: "Mapping[str, str]") -> str:
    for rank_name, size_name in _RANKS:
        rank, size = environment.get(rank_name, ""), environment.get(size_name, "")
        if _is_number(rank) and _is_number(size):
            return "rank-%d" % int(rank) if int(size) > 1 else ""
    return ""


def _pod(environment: "Mapping[str, str]") -> str:
    """Names a pod of an indexed Kubernetes Job, which is not told how many there are."""
    index = environment.get("JOB_COMPLETION_INDEX", "")
    return "pod-%d" % int(index) if _is_number(index) else ""


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 10
