"""This TensorFlow version has leaks on record, each set off by a particular call.

The versions are those that the linked report names, or on which the leak was measured. A
neighbouring one may leak too.
`tensormedic doctor --leaks` measures yours.

    tensorflow==2.10.1  # with predict in a loop

Fix: the workaround that is printed with each.

Facts: `leaks`.
"""

from tensormedic.analysis import known_leaks
from tensormedic.analysis.doctor.environment import Environment
from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.known_leaks import Version
from tensormedic.analysis.logs import packages
from tensormedic.analysis.logs.log import Log

PHRASES = packages.PHRASES


def _known(version: Version, python: Version = ()) -> Notice | None:
    leaks = known_leaks.of(version, python)
    if not leaks:
        return None
    rows = [
        {
            "trigger": each.trigger,
            "fixed_in": each.fixed_in(version),
            "workaround": each.workaround,
            "link": each.report_for(version).link,
            "bytes_per_call": each.cost(version),
        }
        for each in leaks
    ]
    return Notice(
        f"TensorFlow {version[0]}.{version[1]} is reported to leak, but only with these calls",
        {"leaks": rows},
        [each.sentence(version) for each in leaks],
    )


def check_log(log: Log) -> Notice | None:
    return _known(known_leaks.tensorflow_version(packages.installed(log)))


def check(found: Environment) -> Notice | None:
    return _known(found.version, known_leaks.parse_version(found.python))
