"""This Python is outside the range that this TensorFlow was tested on.

    Python 3.8 with TensorFlow 1.15

Fix: if it misbehaves, use a Python in that range.
"""

from tensormedic.analysis.doctor import tested_builds
from tensormedic.analysis.doctor.environment import Environment
from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.known_leaks import parse_version


def check(found: Environment) -> Notice | None:
    build = tested_builds.of(found.version)
    if build is None or build.pythons[0] <= parse_version(found.python) <= build.pythons[1]:
        return None
    nearest = build.pythons[parse_version(found.python) > build.pythons[1]]
    advice = f"if it misbehaves, use Python {'.'.join(map(str, nearest))}"
    return Notice(f"this TensorFlow was not tested on Python {found.python}", fix=advice)
