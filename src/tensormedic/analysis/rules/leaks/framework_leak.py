"""TensorFlow or Keras keeps memory each time your line calls it, and no variable holds it.

The tests reproduce `predict` in a loop on 2.10, and eager random ops after `tf.random.set_seed`.
From `doctor --leaks` it is a `warning`.

    for frame in video:
        model.predict(frame)

Fix: `model(x, training=False)` for the first, and one `tf.random.Generator` for the second.
Where each new model leaks, train each in a process of its own.

Facts: `bytes_per_call`, `side`, `trial`.
"""

import ast
from dataclasses import dataclass

from tensormedic.analysis import known_leaks, words
from tensormedic.analysis.doctor.environment import Environment, Trial
from tensormedic.analysis.evidence import Notice, Wording, fix
from tensormedic.analysis.finding import Location
from tensormedic.analysis.fixes import cures, names, own_line
from tensormedic.analysis.known_leaks import Version
from tensormedic.analysis.leaks import line_evidence
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence
from tensormedic.analysis.leaks.line_gains import LineGain
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Place

# Inside `fit`, most of the growth must be memory in use, and not holes.
_IN_USE_SHARE = 0.5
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


@dataclass(frozen=True)
class InEachCall(LeakEvidence):
    case: GrowthCase
    gain: LineGain
    calls: list[str]

    def word(self) -> Wording:
        title = f"{_framework(self.case)} keeps memory each time this line calls it"
        advice = _fix(self.case.version(), self.calls, self.case.sources, self.location)
        told = line_evidence.wording(self.case, self.gain, title, advice)
        return told.plus(line_evidence.NO_HOLDER, *_reports(self.case, self.calls))


@dataclass(frozen=True)
class InEachModel(LeakEvidence):
    case: GrowthCase

    def word(self) -> Wording:
        framework = _framework(self.case)
        title = f"{framework} keeps memory for each model built, even after clear_session"
        freed = f"the models themselves are freed, and {line_evidence.NO_HOLDER}"
        notes = [freed, *_reports(self.case, ["Model"])]
        return Wording(title, {}, notes, _EACH_IN_A_PROCESS, cures.RESTART)


@dataclass(frozen=True)
class InsideFit(LeakEvidence):
    case: GrowthCase

    def word(self) -> Wording:
        cleared = "whatever of your own code ran inside it (loaders, callbacks) gained little"
        advice = (
            "to find the part at fault, run it without validation_data, then without each "
            "callback; a newer TensorFlow may have the cure"
        )
        title = f"{_framework(self.case)} keeps memory inside fit"
        return Wording(title, {}, [cleared, line_evidence.NO_HOLDER], advice, cures.RESTART)


def check(case: GrowthCase) -> LeakEvidence | None:
    gain, sources = line_evidence.culprit(case), case.sources
    sites = case.rising_sites("models-built")
    if sites and (gain is None or gain.calls_framework):
        built_at = sources.start_location(case.stack(sites[0])[0], "inferred")
        return InEachModel(case, location=built_at)
    if gain is None or gain.place is None:
        fit = line_evidence.fit_line(case)
        if fit is None or case.rate_of(case.space.allocated) < _IN_USE_SHARE * case.growth.rate:
            return None
        return InsideFit(case, location=sources.start_location(fit, "inferred"))
    if not gain.calls_framework or _has_traced(case, gain.place):
        return None
    location = line_evidence.location(case, gain)
    return InEachCall(case, gain, _framework_calls(sources, gain.place), location=location)


def _framework_calls(sources: Sources, place: Place) -> list[str]:
    """Returns what the line calls, less the random numbers that are not TensorFlow's."""
    imports = sources.file(place.file).imports
    others = {name for name, package in imports if package in ("numpy", "random")}
    return [call for call in sources.calls(place) if call.partition(".")[0] not in others]


def check_trials(found: Environment) -> list[Notice]:
    """Reports what `doctor --leaks` measured."""
    return [_trial_notice(trial, found.version) for trial in found.trials if trial.leaks]


def _trial_notice(trial: Trial, version: Version) -> Notice:
    calls, rose = _TRIAL_CALLS[trial.name], f"memory rose in each third of {trial.calls:,} calls"
    return Notice(
        f"{trial.name} in a loop leaks {words.size(trial.bytes_per_call)} a call here",
        {"trial": trial.name, "bytes_per_call": trial.bytes_per_call},
        [f"{rose} after warm-up, and no collection gave it back"],
        _fix(version, calls, Sources({}), None) if calls else _EACH_IN_A_PROCESS,
    )


def _has_traced(case: GrowthCase, place: Place) -> bool:
    """Returns whether the line traced a function. Even a few traces may be what it gained."""
    since = min(case.growth.start, *(each.time - each.seconds for each in case.line_samples))
    return any(
        trace.time >= since and trace.place is not None and place in case.stack(trace.site)[:1]
        for trace in case.probe.traces
    )


def _reports(case: GrowthCase, calls: list[str]) -> list[str]:
    return [
        f"a known leak of this version, from {each.trigger}: {each.link}"
        for each in known_leaks.of(case.version())
        if any(f".{call}".endswith(f".{known}") for call in calls for known in each.calls)
    ]


def _framework(case: GrowthCase) -> str:
    version = case.probe.versions.get("tensorflow")
    return f"TensorFlow {version}" if version else "Keras"


def _single_prediction(version: Version, model: str, sources: Sources, at: Location | None) -> str:
    """Replaces `predict`. Like it, the code gives arrays, for a model of any number of outputs."""
    imports: list[str] = []
    template = "{}.predict_on_batch({})"
    if version >= (2, 0):  # on 2.10 predict_on_batch leaks a little too
        imports, each = names.spell("tensorflow.nest.map_structure", sources, at.file if at else "")
        template = each + "(lambda t: t.numpy(), {}({}, training=False))"
    why = "predict builds a new input pipeline on every call"
    match own_line.calls(sources, at, "predict"):
        case [call] if call.node.lineno == call.node.end_lineno and (x := call.argument("x")):
            line = call.edited((*own_line.span(call.node), template.format(model, ast.unparse(x))))
            if line is not None:
                return fix(f"{why}. Change the line to:", [*imports, line])
    return fix(f"{why}. In a loop, write:", [*imports, template.format(model, "x")])


def _fix(version: Version, calls: list[str], sources: Sources, at: Location | None) -> str:
    methods = {call.rpartition(".")[2]: call.rpartition(".")[0] or "model" for call in calls}
    if "predict" in methods:
        return _single_prediction(version, methods["predict"], sources, at)
    for method, single in (("fit", "train_on_batch"), ("evaluate", "test_on_batch")):
        if method in methods:
            why = f"{method} builds a new input pipeline on every call"
            code = f"{methods[method]}.{single}(x, y)"
            return fix(f"{why}. Call it once, or in a loop write:", [code])
    if not methods.keys().isdisjoint(_DATASET_CALLS):
        return "build the dataset once, before the loop, and iterate over that one in each epoch"
    if any("random" in call for call in calls):
        generator = "Generator" if version >= (2, 2) else "experimental.Generator"
        return (
            "with a global seed set, each eager random op gets a kernel of its own; draw from one "
            f"tf.random.{generator}, or make the call inside a tf.function"
        )
    return (
        "move what this line builds out of the loop, or call it inside a tf.function. If neither "
        "is possible, run it in a child process that exits, or try a newer TensorFlow"
    )
