"""Patches that keep a large array in a temporary file, whose pages the system can take back."""

import ast

from tensormedic.analysis.patch import Patch
from tensormedic.analysis.patches.draft import Draft
from tensormedic.analysis.source.program import argument, called
from tensormedic.analysis.source.values import Values, Variable
from tensormedic.recording.model import Place

SUMMARY = "keep the array in a temporary file; TMPDIR must be on a disk with room for it"


def maker(draft: Draft, near: ast.AST) -> str:
    """Defines a function that is called like `np.zeros`, and returns its name."""
    name, top = draft.coin("on_disk"), draft.program.outermost(near)
    array, mapped, file = (
        draft.spell(each, top)
        for each in ("numpy.asarray", "numpy.memmap", "tempfile.TemporaryFile")
    )
    draft.define(near, [
        f"def {name}(shape, dtype=float):",
        '\t"""Returns an array of zeros that lives in a temporary file."""',
        f'\treturn {array}({mapped}({file}(), dtype, "w+", shape=shape))',
    ])  # fmt: skip
    return name


def allocated(program: Values, at: Place) -> Patch | None:
    """For the line that makes an array, or one that fills it, since pages are taken only then."""
    draft, targets = Draft(program), getattr(program.at(at), "targets", ())
    filled = [program.value(each.value) for each in targets if isinstance(each, ast.Subscript)]
    calls = [each for each in filled if isinstance(each, ast.Call)] + program.calls_at(at)
    for call in [each for each in calls if called(each) in ("zeros", "empty")][:1]:
        draft.require(program.is_from(call, "numpy") and not argument(call, "order", 2))
        draft.require(not isinstance(argument(call, "shape", 0), ast.List))
        draft.replace(call.func, maker(draft, call))
    return draft.patch(SUMMARY)


def joined(program: Values, at: Place, of_arrays: bool) -> Patch | None:
    """Has NumPy write the pieces of a list straight into the file."""
    draft = Draft(program)
    for call in program.calls_at(at, "stack", "concatenate", *["array", "asarray"] * of_arrays)[:1]:
        draft.require(program.is_from(call, "numpy") and len(call.args) == 1 and not call.keywords)
        draft.require(call.args and isinstance(call.args[0], Variable))
        name = program.text(call.args[0] if call.args else call)
        shape = f"(len({name}),) + {name}[0].shape"
        if called(call) == "concatenate":
            shape = f"(sum(map(len, {name})),) + {name}[0].shape[1:]"
        elif called(call) != "stack":
            draft.replace(call.func, draft.spell("numpy.stack", call))
        draft.add_argument(call, f"out={maker(draft, call)}({shape}, {name}[0].dtype)")
    return draft.patch(SUMMARY)
