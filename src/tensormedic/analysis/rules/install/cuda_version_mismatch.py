"""cuDNN or the driver is older than this TensorFlow needs. It is not a memory problem.

    Loaded runtime CuDNN library: 7.4.2 but source was compiled with: 7.6.4.

Fix: install the newer one, and take the older copy off the library path.

Facts: `library`, `found`, `needed`.
"""

from tensormedic.analysis import hearings
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.logs.log import Log

ID = "cuda-version-mismatch"

_CUDNN = (
    r"Loaded runtime CuDNN library: (\d[\d.]*\d).{0,40}? but source was compiled with:? "
    r"(\d[\d.]*\d)"
)
_DRIVER = (
    r"CUDA driver version is insufficient for CUDA runtime|Possibly insufficient driver version"
)


@hearings.LOG.rule(order=10)
def check_log(log: Log) -> Finding | None:
    line = log.find(_CUDNN) or log.find(_DRIVER)
    if line is None:
        return None
    found = (
        old_cudnn(_dotted(line[1]), _dotted(line[2]))
        if line.groups()
        else old_driver("the CUDA that TensorFlow uses")
    )
    found.evidence.insert(0, log.quote(line))
    return found


def _dotted(version: str) -> str:
    """Early releases print 5.1.10 as 5110."""
    return (
        f"{version[0]}.{version[1]}.{int(version[2:])}"
        if version.isdigit() and len(version) == 4
        else version
    )


def old_cudnn(loaded: str, needed: str) -> Finding:
    return Finding(
        ID,
        "problem",
        f"cuDNN {loaded} was found, and this TensorFlow was built for {needed}",
        facts={"library": "cudnn", "found": loaded, "needed": needed},
        evidence=["this is not a memory problem"],
        fix=(
            f"install cuDNN {needed} or a later minor version, and take the other copy off "
            "the library path"
        ),
    )


def old_driver(needed: str) -> Finding:
    return Finding(
        ID,
        "problem",
        f"the NVIDIA driver is too old for {needed}",
        facts={"library": "driver"},
        evidence=["this is not a memory problem"],
        fix="upgrade the driver, or install a TensorFlow that was built for an older CUDA",
    )
