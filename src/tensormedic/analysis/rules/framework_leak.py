"""framework-leak: TensorFlow or Keras keeps memory on behalf of a call of the user's."""

from tensormedic.analysis import line_evidence
from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.rules import model_accumulation

ID = "framework-leak"

_DATASET_CALLS = ("from_tensor_slices", "from_generator", "map", "batch", "shuffle", "cache")


def check(case: Case) -> list[Claim]:
    charge = line_evidence.culprit(case)
    sites = model_accumulation.building_sites(case)
    if sites and (charge is None or charge.calls_framework):
        return [_each_model(case, sites[0])]
    if charge is None or charge.place is None:
        return _inside_fit(case)
    if not charge.calls_framework:
        return []
    finding = Finding(
        ID,
        "problem",
        f"{_framework(case)} keeps memory each time this line calls it",
        line_evidence.location(case, charge),
        facts=line_evidence.facts(case, charge),
        evidence=[*line_evidence.evidence(case, charge), "no variable of yours grows by that much"],
        fix=_fix(case, case.sources.calls(charge.place)),
    )
    return [Claim(finding)]


def _each_model(case: Case, site: str) -> Claim:
    finding = Finding(
        ID,
        "problem",
        f"{_framework(case)} keeps memory for each model built, even after clear_session",
        case.sources.location(case.sources.statement_start(case.stack(site)[0]), "inferred"),
        evidence=["the models themselves are freed, and no variable of yours grows by that much"],
        fix=fix(
            "build one model and reset it with set_weights, or train each in a process of its own:",
            [
                'with multiprocessing.get_context("spawn").Pool(1) as pool:',
                "    score = pool.apply(train_one, (settings,))",
            ],
        ),
    )
    return Claim(finding)


def _framework(case: Case) -> str:
    version = case.inside.versions.get("tensorflow")
    return f"TensorFlow {version}" if version else "Keras"


def _inside_fit(case: Case) -> list[Claim]:
    place = line_evidence.fit_line(case)
    if place is None or case.rate_of(case.inside.malloc_in_use) < 0.5 * case.growth.rate:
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


def _fix(case: Case, calls: list[str]) -> str:
    methods = {call.rpartition(".")[2]: call.rpartition(".")[0] or "model" for call in calls}
    if "predict" in methods:
        model = methods["predict"]
        code = (
            f"{model}(x, training=False).numpy()"
            if case.version() >= (2, 0)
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
