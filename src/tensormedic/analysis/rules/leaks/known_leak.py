"""This TensorFlow version has leaks on record, each set off by a particular call.

The versions are those that the linked report names, so a neighbouring one may leak too.
`tensormedic doctor --leaks` measures yours.

    tensorflow==2.10.1  # with predict in a loop

Fix: the workaround that is printed with each.

Facts: `leaks`.
"""

from tensormedic.analysis import hearings, known_leaks
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.known_leaks import Version
from tensormedic.analysis.logs import packages
from tensormedic.analysis.logs.log import Log

ID = "known-leak"


def check(version: Version, python: Version = ()) -> Finding | None:
    leaks = known_leaks.of(version, python)
    if not leaks:
        return None
    names = ("trigger", "fixed_in", "workaround", "link")
    return Finding(
        ID,
        "normal",
        f"TensorFlow {version[0]}.{version[1]} is reported to leak, but only with these calls",
        facts={"leaks": [{name: getattr(each, name) for name in names} for each in leaks]},
        evidence=[each.sentence() for each in leaks],
    )


@hearings.LOG.rule(order=230)
def check_log(log: Log) -> Finding | None:
    return check(known_leaks.tensorflow_version(packages.installed(log)))
