"""Chooses among the patches for a line that makes a large array."""

import ast
from dataclasses import dataclass

from tensormedic.analysis.patch import Patches
from tensormedic.analysis.patches import chunks, dtypes, on_disk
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
    # An array on disk is of no use if TensorFlow then copies all of it into RAM.
    may_spill = version < (2, 0) or not _is_copied(program, program.at(at))
    is_loop = any(map(program.repeats, filter(None, [program.at(at)])))
    yield dtypes.whole_labels(program, at)
    yield chunks.reduced_early(program, at)
    if not is_loop and (array.fits or may_spill):
        yield chunks.computed_in_chunks(program, at, is_on_disk=not array.fits)
    if may_spill:
        yield on_disk.allocated(program, at) or on_disk.joined(program, at, array.is_of_arrays)
    yield dtypes.scaled_by_the_model(program, at, version)
    is_default = not array.dtype and program.calls_at(at, "zeros", "ones", "empty")
    if array.dtype == "float64" or is_default:
        yield dtypes.narrower(program, at, "float32")
    if is_float:
        yield dtypes.narrower(program, at, "float16")


def _is_copied(program: Values, statement: ast.stmt | None) -> bool:
    targets = [each for each in getattr(statement, "targets", ()) if isinstance(each, Variable)]
    for read in (each for target in targets for each in program.reads(target)):
        around = [e for e in program.ancestors(read) if not isinstance(e, ast.Tuple | ast.keyword)]
        if isinstance(around[0], ast.Call) and called(around[0]) in _COPY_IT_WHOLE:
            return True
    return False
