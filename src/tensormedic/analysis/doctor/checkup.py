"""From what is known of an environment to one report."""

from itertools import chain

from tensormedic.analysis import hearings, words
from tensormedic.analysis.doctor import tested_builds
from tensormedic.analysis.doctor.environment import Environment, Trial
from tensormedic.analysis.finding import Finding, Report, in_order
from tensormedic.analysis.gpu.usage import Neighbour, Neighbours
from tensormedic.analysis.known_leaks import parse_version
from tensormedic.analysis.leaks import forecast
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.rules.gpu import gpu_held_by_other_process
from tensormedic.analysis.rules.install import (
    cuda_library_missing,
    cuda_version_mismatch,
    gpu_not_seen,
    import_failed,
    package_conflict,
    untested_python,
)
from tensormedic.analysis.rules.leaks import framework_leak, known_leak
from tensormedic.logfile.tidy import tidy
from tensormedic.recording.model import Card

_FACTS = (
    "executable",
    "python",
    "platform",
    "tensorflow",
    "has_cuda",
    "cuda",
    "cudnn",
    "driver",
    "gpus_seen",
)


def check(found: Environment) -> Report:
    # conda's tensorflow-gpu is an empty package that depends on tensorflow.
    packages = {
        k: v for k, v in found.packages.items() if not (found.is_conda and k == "tensorflow-gpu")
    }
    library = _missing_library(found)
    findings: list[Finding | None] = [
        package_conflict.check(packages),
        library,
        None if library else import_failed.check(found),
        *_versions(found),
        None if library else gpu_not_seen.check(found),
        untested_python.check(found),
        *(framework_leak.of_trial(each, found.version) for each in found.trials if each.leaks),
        *(gpu_held_by_other_process.check(_holders(found, card)) for card in found.cards),
        *chain.from_iterable(hearings.ENVIRONMENT.answers(found)),
        known_leak.check(found.version, parse_version(found.python)),
    ]
    report = Report(
        "nothing-found",
        "no fault in this environment",
        findings=in_order([each for each in findings if each]),
    )
    for first in report.findings[:1]:
        if first.severity != "normal":
            report.verdict, report.summary = first.severity, first.title
    report.details, report.facts = _details(found), _facts(found)
    report.not_measured = [
        f"the trial of {each.name} ({each.error})" for each in found.trials if each.error
    ]
    if found.has_cuda and found.cards and found.gpus_seen is None:
        report.not_measured.append(
            "whether TensorFlow sees the GPU (before 1.14, asking would take its memory)"
        )
    return report


def _missing_library(found: Environment) -> Finding | None:
    if found.gpus_seen or not (found.cards or found.error):
        return None
    finding = cuda_library_missing.check_log(Log(tidy(f"{found.stderr}\n{found.error}\n")))
    build = tested_builds.of(found.version)
    if finding is not None and build is not None:
        finding.evidence.append(
            f"this TensorFlow was tested with CUDA {build.cuda} and cuDNN {build.cudnn}"
        )
    return finding


def _versions(found: Environment) -> list[Finding]:
    build = tested_builds.of(found.version)
    if build is None or not found.has_cuda or not found.cards:
        return []
    findings = []
    # conda builds against other versions than the tested ones.
    cuda = parse_version(found.built_cuda if "." in found.built_cuda else build.cuda)
    # From CUDA 11, any driver of the same major version will do.
    if found.driver_cuda and found.driver_cuda < (cuda[:1] if cuda >= (11,) else cuda):
        findings.append(cuda_version_mismatch.old_driver(f"CUDA {'.'.join(map(str, cuda))}"))
    if (
        found.cudnn
        and not found.is_conda
        and parse_version(found.cudnn) < parse_version(build.cudnn)
    ):
        findings.append(cuda_version_mismatch.old_cudnn(found.cudnn, build.cudnn))
    return findings


def _holders(found: Environment, card: Card) -> Neighbours:
    named = [
        Neighbour(pid, found.process_names.get(pid, ""), round(each.values[-1]), False)
        for pid, each in card.by_pid.items()
    ]
    return Neighbours(
        card, round(card.used.values[-1]), sorted(named, key=lambda each: -each.bytes)
    )


def _facts(found: Environment) -> dict[str, object]:
    known = vars(found)
    return {
        **{name: None if known[name] == "" else known[name] for name in _FACTS},
        "keras": found.packages.get("keras"),
        "limit_bytes": found.limit and found.limit.bytes,
        "limit_source": found.limit and found.limit.source,
        "cards": [
            {
                "gpu": c.index,
                "name": c.name,
                "total_bytes": c.total_bytes,
                "used_bytes": round(c.used.values[-1]),
            }
            for c in found.cards
        ],
        "trials": [
            {
                "name": t.name,
                "leaks": t.leaks,
                "bytes_per_call": round(t.bytes_per_call),
                "calls": t.calls,
            }
            for t in found.trials
            if not t.error
        ],
    }


def _details(found: Environment) -> dict[str, str]:
    build = tested_builds.of(found.version)
    kind = {True: ", a CUDA build", False: ", a CPU build", None: ""}[found.has_cuda]
    details = {
        "Python": f"{found.python} ({found.executable})",
        "TensorFlow": (found.tensorflow or "did not import") + kind,
        "Keras": found.packages.get("keras", "not installed as a package"),
    }
    if build is not None and (found.has_cuda or "libcu" in found.error):
        details["CUDA"] = f"{found.cuda or 'none seen loaded'}; tested with {build.cuda}"
        details["cuDNN"] = f"{found.cudnn or 'none seen loaded'}; tested with {build.cudnn}"
    if found.driver:
        details["driver"] = (
            f"{found.driver}, for CUDA up to {'.'.join(map(str, found.driver_cuda))}"
        )
    for card in found.cards:
        details[f"GPU {card.index}"] = (
            f"{card.name}, {words.size(card.used.values[-1])} of "
            f"{words.size(card.total_bytes)} in use"
        )
    if found.no_cards:
        details["GPU"] = f"none ({found.no_cards})"
    elif found.gpus_seen is not None:
        details["seen by TensorFlow"] = words.counted(found.gpus_seen, "GPU")
    if found.limit is not None:
        details["RAM"] = (
            f"{words.size(found.free_bytes)} left of {forecast.limit_name(found.limit)}"
        )
    return details | {
        f"{each.name} in a loop": _outcome(each) for each in found.trials if not each.error
    }


def _outcome(trial: Trial) -> str:
    if trial.leaks:
        return f"leaks {words.size(trial.bytes_per_call)} a call"
    return (
        f"no leak above {words.size(trial.smallest_visible_bytes)} a call, in {trial.calls:,} calls"
    )
