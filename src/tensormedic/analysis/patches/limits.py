"""Patches that give a bound to a cache, a queue or a buffer, or lower the one that it has."""

import ast

from tensormedic.analysis.patch import Patch, Patches
from tensormedic.analysis.patches.draft import Draft
from tensormedic.analysis.source import additions, bounds
from tensormedic.analysis.source.additions import Addition
from tensormedic.analysis.source.files import last_name
from tensormedic.analysis.source.program import argument, called, within
from tensormedic.analysis.source.values import Values
from tensormedic.recording.model import Holder

_BOUNDED = {"deque": ("maxlen", 1), "lru_cache": ("maxsize", 0), "Queue": ("maxsize", 0)}
_CACHES = ("functools.cache", "functools.lru_cache")


def lowered(program: Values, addition: Addition | None, bound: int, lower: int) -> Patch | None:
    """Lowers every bound of that size, since containers that share one are read in step."""
    limits = [argument(call, *_BOUNDED[called(call)]) for call in program.calls(*_BOUNDED)]
    limits += bounds.enforced_limits(addition) if addition else []
    draft, found = Draft(program), [each for each in limits if each]
    for limit in [each for each in found if program.number(each) == bound] or found[-1:]:
        draft.require(program.number(limit) == bound or len(found) == 1)
        draft.set_number(limit, bound, lower)
    changes = f"it then keeps {lower:,} items in place of {bound:,}"
    return draft.patch(f"lower the bound to {lower:,}", changes)


def for_holder(program: Values, holder: Holder, count: int) -> Patches:
    names = additions.names(holder)
    if holder.type == "lru_cache":
        return [_cache(program, names[-1], count)]
    if holder.type == "cycle":
        return [_cycle(program)]
    if holder.type == "deque" and names[-1] == "queue" and len(names) > 1:
        return [_queue(program, names[-2], count)]
    return [_plain_map(program)] if holder.path.endswith("_cache[*]._items") else []


def _cache(program: Values, name: str, count: int) -> Patch | None:
    draft = Draft(program)
    for function in (each for each in program.all(ast.FunctionDef) if each.name == name):
        for decorator in function.decorator_list:
            if program.meaning(getattr(decorator, "func", decorator)) in _CACHES:
                bounded = draft.spell("functools.lru_cache", function)
                draft.replace(decorator, f"{bounded}(maxsize={count})")
    changes = f"{name} runs again for a result that was dropped, and may then give another"
    return draft.patch(f"let {name} cache only {count:,} results", changes)


def _cycle(program: Values) -> Patch | None:
    draft, calls = Draft(program), program.calls("cycle")
    sources = [program.setting(each.args[0]) for each in calls if len(each.args) == 1]
    match calls, sources:
        case [call], [ast.Call() as source] if source is call.args[0]:
            join, forever = (draft.spell(f"itertools.{each}", call) for each in ("chain", "count"))
            draft.replace(
                call, f"{join}.from_iterable({program.text(source)} for _ in {forever}())"
            )
    changes = "each round then makes its items anew, in place of replaying the first"
    return draft.patch("start the source again for each round, and save nothing", changes)


def _queue(program: Values, name: str, count: int) -> Patch | None:
    """A bound makes `put` wait, so it needs another thread that takes the items."""
    draft = Draft(program)
    threads = [e for call in program.calls("Thread", "submit") for e in within(call, ast.expr)]
    draft.require(
        threads or any("Thread" in map(last_name, e.bases) for e in program.all(ast.ClassDef))
    )
    draft.require(program.calls("put") and program.calls("get") and not program.calls("put_nowait"))
    for call in program.calls("Queue"):
        if name in map(last_name, getattr(program.parent(call), "targets", ())):
            draft.set_argument(call, "maxsize", 0, str(count))
    changes = "the thread that fills it then waits, and waits for ever once nothing takes items"
    return draft.patch(f"let {name} hold at most {count:,} items", changes)


def _plain_map(program: Values) -> Patch | None:
    draft = Draft(program)
    match program.calls("imap", "imap_unordered"):
        case [ast.Call(args=[function, items, *_]) as call]:
            draft.replace(call, f"map({program.text(function)}, {program.text(items)})")
    changes = "the work is then done when its result is needed, and not in parallel"
    return draft.patch("use the built-in map, which does not run ahead", changes)
