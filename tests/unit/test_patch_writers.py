"""A finding can name any line. For each, a writer gives a patch that compiles, or none."""

import ast
import random
from pathlib import Path

import pytest
from patching import FILE, Script

from tensormedic.analysis.patch import applied
from tensormedic.analysis.patches import (
    arrays,
    calls,
    chunks,
    containers,
    graphs,
    limits,
    models,
    pipelines,
    releases,
    settings,
    tracing,
)
from tensormedic.analysis.source import additions
from tensormedic.recording.model import Buffer, Holder, Place

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
PROGRAMS = sorted(
    each for name in ("corpus", "reported", "peaks") for each in (BENCHMARKS / name).glob("*.py")
)
WITH_A_FUTURE_IMPORT = BENCHMARKS / "peaks" / "next_word.py"
CHOSEN = sorted({*random.Random(0).sample(PROGRAMS, 12), WITH_A_FUTURE_IMPORT})
KNOWN_CALLS = ("predict", "fit", "py_function", "seeded_random", "vectorized_map", "load")


def patches_for(program, at):
    statement, found, version = program.at(at), program.calls_at(at), (2, 15)
    addition = additions.addition_at(at, program.sources)
    for kind in ("list", "dict", "ndarray", "cycle"):
        holder = Holder("__main__.kept", type=kind, item="float32 array", views=True)
        yield from containers.for_holder(program, holder, addition, 100)
        yield from limits.for_holder(program, holder, 100)
    for fits in (True, False):
        yield from arrays.for_line(program, arrays.Array(at, "float64", fits, True), version)
    yield from (calls.for_call(program, kind, at, version) for kind in KNOWN_CALLS)
    yield from graphs.for_lines(program, [at], (1, 15))
    yield from pipelines.read_in_place(program, at)
    for stage in ("cache", "shuffle"):
        yield from pipelines.for_buffer(
            program, at, Buffer(0.0, stage, "", True, None, None, None, []), 100
        )
    yield chunks.called_on_batches(program, at)
    yield limits.lowered(program, addition, 1000, 10)
    yield models.clear_session(program, statement, "tensorflow.keras", False, False)
    yield models.reuse(program, statement, version)
    yield releases.collect(program, statement, (3, 10))
    yield releases.close(program, statement, "close")
    yield releases.close_figure(program, statement)
    yield releases.free(program, statement)
    yield releases.reset_tape(program, found)
    yield settings.narrower(program, at)
    yield tracing.for_keras(program, found)
    if isinstance(statement, ast.FunctionDef):
        yield tracing.eagerly(program, statement)


@pytest.mark.parametrize("path", CHOSEN, ids=lambda each: each.name)
def test_no_line_makes_a_writer_fail_or_write_what_does_not_compile(path):
    script = Script(path.read_text("utf-8"))
    places = {Place(FILE, each.lineno, "") for each in script.program.all(ast.stmt)}

    found = {patch for at in places for patch in patches_for(script.program, at) if patch}

    assert found
    for patch in found:
        compile(applied(patch.edits, script.texts)[FILE], path.name, "exec")
