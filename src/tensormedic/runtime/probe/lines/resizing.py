"""Finds code that a trace function would break.

While a thread is traced, Python 3.7 to 3.11 add a reference to the object of each C method that
it calls. `ndarray.resize` counts its references, and then refuses.
"""

import sys
from _opcode import stack_effect  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

_IS_AFFECTED = (3, 7) <= sys.version_info < (3, 12)
# The same in all of these versions.
_CACHE, _POP_TOP, _HAVE_ARGUMENT, _EXTENDED_ARG, _LOAD_METHOD = 0, 1, 90, 144, 160
_CALLS = 161, 171  # CALL_METHOD, and CALL in 3.11
_verdicts: "dict[CodeType, bool]" = {}
_MAX_VERDICTS = 1000


def resizes_in_place(code: "CodeType") -> bool:
    """Returns whether it calls a `resize` and drops the result, as nobody does with an image's."""
    if not _IS_AFFECTED or "resize" not in code.co_names:
        return False
    if len(_verdicts) > _MAX_VERDICTS:
        _verdicts.clear()
    verdict = _verdicts.get(code)
    if verdict is None:
        steps, name = _instructions(code), code.co_names.index("resize")
        starts = [index for index, step in enumerate(steps) if step == (_LOAD_METHOD, name)]
        verdict = _verdicts[code] = not all(_is_result_used(steps[start:]) for start in starts)
    return verdict


def _instructions(code: "CodeType") -> "list[tuple[int, int]]":
    steps, high, raw = [], 0, code.co_code
    for operation, low in zip(raw[::2], raw[1::2]):
        if operation not in (_CACHE, _EXTENDED_ARG):
            steps.append((operation, high | low))
        high = (high | low) << 8 if operation == _EXTENDED_ARG else 0
    return steps


def _is_result_used(steps: "list[tuple[int, int]]") -> bool:
    """Follows the stack to the end of the call. A branch among its arguments leaves it unknown."""
    depth = 0
    for (operation, argument), (following, _) in zip(steps, steps[1:]):
        depth += stack_effect(operation, argument if operation >= _HAVE_ARGUMENT else None)
        if depth <= 0:
            return operation in _CALLS and following != _POP_TOP
    return False
