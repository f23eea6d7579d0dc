"""A Keras model is built again and again, and the old ones or their graphs stay.

    for fold in folds:
        model = build_model()
        histories.append(model.fit(*fold))  # a History refers to its model

In a notebook it is also a cell that builds its model again at each run, and gains memory each time.

Fix: keep scores, not models or their `History`; call `clear_session()` and `gc.collect()`
between models.

Facts: `models_built`, `models_alive`.
"""

import re

from tensormedic.analysis import hearings, known_leaks, words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.analysis.source import additions
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import ProbeData, Recording

ID = "model-accumulation"

_NOTABLE_GAIN = 8 * words.MIB


def building_sites(case: GrowthCase) -> list[str]:
    built = case.probe.family("models-built")
    return [site for site, each in built.items() if case.keeps_rising([each]) and case.stack(site)]


@hearings.COUNTED.rule(order=30)
def check(case: GrowthCase) -> list[Claim]:
    built, rising = case.probe.family("models-built"), building_sites(case)
    if not rising:
        return []
    alive = case.probe.family("models-alive")
    site = max(rising, key=lambda each: (case.rise(alive[each]), case.rise(built[each])))
    ops = list(case.probe.family("ops").values())
    graph_grows = case.keeps_rising(ops) and sum(map(case.rise, ops)) > 0.1 * sum(
        each.at(case.growth.end) for each in ops
    )
    clears = bool(case.sources.mentioning("clear_session("))
    count, living = built[site].values[-1], alive[site].at(case.growth.end)
    if clears and not graph_grows and case.rise(alive[site]) < 2:
        return []  # the user does all that they can; if it still grows, the cause lies elsewhere

    stack = case.stack(site)
    place = next((each for each in stack if each.function != "__init__"), stack[0])
    finding = Finding(
        ID,
        "problem",
        f"{words.counted(count, 'model')} were built, and their memory is not released",
        case.sources.location(case.sources.statement_start(place)),
        facts={"models_built": round(count), "models_alive": round(living)},
        evidence=[f"{living:,.0f} of them are still alive"] if living > 2 else [],
    )
    if graph_grows and not clears:
        total = sum(each.at(case.growth.end) for each in ops)
        finding.evidence.append(
            f"each adds its layers to one shared graph, which has {words.counted(total, 'op')}"
        )
    elif living <= 2:
        finding.evidence.append(
            "the model objects are freed, but what TensorFlow traced and cached for them stays"
        )
    release = [_clear_session(case.sources, case.probe), "gc.collect()"]
    finding.fix = fix(
        "release each model before building the next one (with `import gc`):", release
    )
    keeper = next(
        (each.holder for each in case.holders if each.holder.models and each.items_per_s), None
    )
    if keeper is not None:
        finding.holder = keeper.path
        location, _ = additions.locate(keeper, case.probe, case.sources)
        finding.evidence.append(f"{keeper.path} keeps them; they are built at {finding.location}")
        finding.location = location or finding.location
        finding.fix = fix(
            f"keep each model's score or saved weights in {keeper.path}, not the model "
            "or its History. "
            "Then, before building the next one (with `import gc`):",
            release,
        )
        if clears:
            finding.fix = (
                f"keep each model's score or saved weights in {keeper.path}, not "
                "the model or its History"
            )
    finding.evidence += [
        "some of the growth may stay, since this version is known to leak from "
        f"{each.trigger}: {each.link}"
        for each in known_leaks.of(case.version())
        if "Model" in each.calls
    ]
    lines = {each.place for each in case.line_gains if each.place and each.calls_framework}
    return [Claim(finding, lines=lines | set(stack))]


@hearings.REMARKS.rule()
def check_reruns(recording: Recording) -> list[Finding]:
    """The first run of a cell is meant to take memory."""
    sources = Sources(recording.sources)
    return [
        Finding(
            ID,
            "warning",
            f"this cell has built its model {len(gains)} times, and the old ones' memory stays",
            sources.location(place),
            facts={"models_built": len(gains)},
            evidence=["its last runs gained " + ", ".join(map(words.size, gains[1:][-5:]))],
            fix=fix(
                "drop every name of the old model and its History, as in `model = history = None`, "
                "and then, at the top of the cell (with `import gc`):",
                [_clear_session(sources, probe), "gc.collect()"],
            ),
        )
        for probe in (each.probe for each in recording.processes if each.probe)
        for place, gains in probe.notebook.rebuilds.items()
        if len(gains) >= 3 and min(gains[-2:]) >= _NOTABLE_GAIN
    ]


def _clear_session(sources: Sources, probe: ProbeData) -> str:
    """Standalone Keras 2 and tf.keras keep separate state, so it must be the one in use."""
    texts = [file.text for file in sources.mentioning("keras")]
    for name in ("tf_keras", "keras"):
        is_imported = any(re.search(rf"(?m)^\s*(import|from) {name}\b", text) for text in texts)
        if is_imported and name in probe.versions:
            return f"{name}.backend.clear_session()"
    return "tf.keras.backend.clear_session()"
