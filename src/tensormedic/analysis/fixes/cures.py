"""Names, after a finding's own fix, the cure of tensormedic's that fits it."""

from tensormedic.analysis.finding import Finding

_RESTART = (
    "If it cannot be fixed and the job resumes from checkpoints, "
    "`tensormedic run --max-ram 90% --restart 10` gets it to the end."
)
_ISOLATE = "`tensormedic.isolated(train_one, settings)` gives all of a model's memory back."
_PAD = "`tensormedic.pad(items, length=...)` gives one shape and a mask."
_BY_ID = {
    "kernel-cache": _PAD,
    "framework-leak": _RESTART,
    "native-leak": _RESTART,
    "malloc-fragmentation": _RESTART,
    "unexplained-growth": _RESTART,
}


def name_in(finding: Finding) -> None:
    cure = _PAD if finding.facts.get("change") == "shape" else _BY_ID.get(finding.id)
    if "models_built" in finding.facts:
        cure = _ISOLATE
    is_on_gpu = finding.facts.get("memory") == "gpu"
    if (
        cure
        and finding.fix
        and finding.severity == "problem"
        and not (is_on_gpu and cure == _RESTART)
    ):
        finding.fix += "\n" + cure
