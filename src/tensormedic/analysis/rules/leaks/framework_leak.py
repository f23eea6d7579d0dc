"""TensorFlow or Keras keeps memory each time your line calls it, and no variable holds it.

The tests reproduce `predict` in a loop on 2.10, and eager random ops after `tf.random.set_seed`.
From `doctor --leaks` it is a `warning`.

    for frame in video:
        model.predict(frame)

Fix: `model(x, training=False)` for the first, and one `tf.random.Generator` for the second.
Where each new model leaks, train each in a process of its own.

Facts: `bytes_per_call`, `side`, `trial`.
"""

from tensormedic.analysis import hearings, known_leaks, words
from tensormedic.analysis.doctor.environment import Trial
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.known_leaks import Version
from tensormedic.analysis.leaks import line_evidence
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.analysis.rules.leaks import model_accumulation
from tensormedic.recording.model import Place

ID = "framework-leak"

_DATASET_CALLS = ("from_tensor_slices", "from_generator", "map", "batch", "shuffle", "cache")
_TRIAL_CALLS = {
    "predict": ["predict"],
    "fit": ["fit"],
    "train_on_batch": ["train_on_batch"],
    "rebuilding a model": [],
    "rebuilding a dataset": ["from_tensor_slices"],
}
_EACH_IN_A_PROCESS = fix(
    "build one model and reset it with set_weights, or train each in a process of its own:",
    [
        'with multiprocessing.get_context("spawn").Pool(1) as pool:',
        "    score = pool.apply(train_one, (settings,))",
    ],
)


@hearings.BY_ELIMINATION.rule(order=50)
def check(case: GrowthCase) -> list[Claim]:
    gain = line_evidence.culprit(case)
    sites = model_accumulation.building_sites(case)
    if sites and (gain is None or gain.calls_framework):
        return [_each_model(case, sites[0])]
    if gain is None or gain.place is None:
        return _inside_fit(case)
    if not gain.calls_framework or _has_traced(case, gain.place):
        return []
    finding = Finding(
        ID,
        "problem",
        f"{_framework(case)} keeps memory each time this line calls it",
        line_evidence.location(case, gain),
        facts=line_evidence.facts(case, gain),
        evidence=[*line_evidence.evidence(case, gain), "no variable of yours grows by that much"],
        fix=_fix(case.version(), case.sources.calls(gain.place)),
    )
    finding.evidence += _reports(case, case.sources.calls(gain.place))
    return [Claim(finding)]


def _has_traced(case: GrowthCase, place: Place) -> bool:
    """Too few traces to call it retracing may still be what this line gained."""
    since = min(case.growth.start, *(each.time - each.seconds for each in case.line_samples))
    return any(
        trace.time >= since and trace.place is not None and place in case.stack(trace.site)[:1]
        for trace in case.probe.traces
    )


def _each_model(case: GrowthCase, site: str) -> Claim:
    finding = Finding(
        ID,
        "problem",
        f"{_framework(case)} keeps memory for each model built, even after clear_session",
        case.sources.location(case.sources.statement_start(case.stack(site)[0]), "inferred"),
        evidence=["the models themselves are freed, and no variable of yours grows by that much"],
        fix=_EACH_IN_A_PROCESS,
    )
    finding.evidence += _reports(case, ["Model"])
    return Claim(finding)


def _reports(case: GrowthCase, calls: list[str]) -> list[str]:
    names = {call.rpartition(".")[2] for call in calls}
    return [
        f"a known leak of this version, from {each.trigger}: {each.link}"
        for each in known_leaks.of(case.version())
        if names.intersection(each.calls)
    ]


def _framework(case: GrowthCase) -> str:
    version = case.probe.versions.get("tensorflow")
    return f"TensorFlow {version}" if version else "Keras"


def _inside_fit(case: GrowthCase) -> list[Claim]:
    place = line_evidence.fit_line(case)
    if place is None or case.rate_of(case.probe.malloc_in_use) < 0.5 * case.growth.rate:
        return []
    finding = Finding(
        ID,
        "problem",
        f"{_framework(case)} keeps memory inside fit",
        case.sources.location(case.sources.statement_start(place), "inferred"),
        evidence=[
            "whatever of your own code ran inside it (loaders, callbacks) gained little",
            "no variable of yours grows by that much",
        ],
        fix="to find the part at fault, run it without validation_data, then without "
        "each callback; "
        "a newer TensorFlow may have the cure",
    )
    return [Claim(finding)]


def of_trial(trial: Trial, version: Version) -> Finding:
    """What `doctor --leaks` measured."""
    calls = _TRIAL_CALLS[trial.name]
    return Finding(
        ID,
        "warning",
        f"{trial.name} in a loop leaks {words.size(trial.bytes_per_call)} a call here",
        facts={"trial": trial.name, "bytes_per_call": round(trial.bytes_per_call)},
        evidence=[
            f"memory rose in each third of {trial.calls:,} calls after warm-up, and no "
            "collection gave it back"
        ],
        fix=_fix(version, calls) if calls else _EACH_IN_A_PROCESS,
    )


def _fix(version: Version, calls: list[str]) -> str:
    methods = {call.rpartition(".")[2]: call.rpartition(".")[0] or "model" for call in calls}
    if "predict" in methods:
        model = methods["predict"]
        code = (
            f"{model}(x, training=False).numpy()"
            if version >= (2, 0)
            else f"{model}.predict_on_batch(x)"
        )
        return fix("predict builds a new input pipeline on every call. In a loop, write:", [code])
    for method, single in (("fit", "train_on_batch"), ("evaluate", "test_on_batch")):
        if method in methods:
            return fix(
                f"{method} builds a new input pipeline on every call. Call it once, or "
                "in a loop write:",
                [f"{methods[method]}.{single}(x, y)"],
            )
    if not methods.keys().isdisjoint(_DATASET_CALLS):
        return "build the dataset once, before the loop, and iterate over that one in each epoch"
    if any("random" in call for call in calls):
        return (
            "with a global seed set, each eager random op gets a kernel of its own; draw from one "
            "tf.random.Generator, or make the call inside a tf.function"
        )
    return (
        "move what this line builds out of the loop, or call it inside a tf.function. If neither "
        "is possible, run it in a child process that exits, or try a newer TensorFlow"
    )
