"""Chooses among the patches for a line that makes a large array."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tensormedic.analysis.patch import Patches, joined
from tensormedic.analysis.patches import chunks, dtypes, on_disk, pipelines
from tensormedic.analysis.source.program import called
from tensormedic.analysis.source.values import Values, Variable
from tensormedic.recording.model import Place

_COPY_IT_WHOLE = ("fit", "from_tensor_slices", "constant", "convert_to_tensor")


@dataclass(frozen=True)
class Array:
    """What is known of the array that a line makes."""

    at: Place
    dtype: str
    fits: bool  # in RAM, if the line made no temporaries
    is_of_arrays: bool = False  # the line reads arrays, and not lists of Python numbers


def for_line(program: Values, array: Array, version: tuple[int, ...]) -> Patches:
    at, is_float = array.at, "float" in array.dtype
    is_repeated = any(map(program.repeats, filter(None, [program.at(at)])))
    yield dtypes.whole_labels(program, at)
    yield chunks.reduced_early(program, at)
    if array.fits and not is_repeated:
        yield chunks.computed_in_chunks(program, at, is_on_disk=False)
    spilled = on_disk.allocated(program, at) or on_disk.joined(program, at, array.is_of_arrays)
    if not array.fits and not is_repeated:
        spilled = spilled or chunks.computed_in_chunks(program, at, is_on_disk=True)
    # An array on disk is of no use if TensorFlow then copies all of it into RAM.
    for call in _copiers(program, program.at(at)) if version >= (2, 0) else ():
        place = program.file(call).place(call)
        spilled = joined(spilled, next(iter(pipelines.read_in_place(program, place)), None))
    yield dtypes.scaled_by_the_model(program, at, version)
    yield spilled
    is_default = not array.dtype and program.calls_at(at, "zeros", "ones", "empty")
    if array.dtype == "float64" or is_default:
        yield dtypes.narrower(program, at, "float32")
    if is_float:
        yield dtypes.narrower(program, at, "float16")


def _copiers(program: Values, statement: ast.stmt | None) -> Iterator[ast.Call]:
    targets = [each for each in getattr(statement, "targets", ()) if isinstance(each, Variable)]
    for read in (each for target in targets for each in program.reads(target)):
        around = [e for e in program.ancestors(read) if not isinstance(e, ast.Tuple | ast.keyword)]
        if isinstance(around[0], ast.Call) and called(around[0]) in _COPY_IT_WHOLE:
            yield around[0]
