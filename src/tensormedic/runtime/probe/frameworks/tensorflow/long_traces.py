"""Counts the ops of a function's graph that goes on growing, as when a Python loop is unrolled."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ...counters import Counters
    from ..lifetimes import Lifetimes

_ORDINARY_OPS = 1000  # a trace's first ops are not worth the cost of finding their lines
_MAX_GRAPHS, _MAX_WAYS = 100, 5000


class LongTraces:
    def __init__(self, counters: "Counters", lifetimes: "Lifetimes") -> None:
        self._counters, self._lifetimes = counters, lifetimes
        self._ops: "dict[int, int]" = {}
        self._visits: "dict[int, int]" = {}
        self._passes: "dict[str, int]" = {}

    def graph_created(self, graph: object) -> None:
        if len(self._ops) >= _MAX_GRAPHS:
            self._ops = {key: ops for key, ops in self._ops.copy().items() if ops > _ORDINARY_OPS}
            self._ops = self._ops if len(self._ops) < _MAX_GRAPHS else {}
        self._ops[id(graph)] = 0

    def op_created(self, graph: object, caller: "FrameType") -> None:
        count = self._ops[id(graph)] = self._ops.get(id(graph), 0) + 1
        if count <= _ORDINARY_OPS:
            return
        if count == _ORDINARY_OPS + 1 or len(self._visits) > _MAX_WAYS:
            self._visits = {}
        site, way = self._counters.site(caller), _way_to(caller)
        self._lifetimes.count(graph, "traced-ops:" + site)
        # The very same calls lead to an op once in each pass of a loop.
        visits = self._visits[way] = self._visits.get(way, 0) + 1
        if visits > self._passes.get(site, 1):
            self._passes[site] = visits
            self._counters.set("traced-passes:" + site, visits)


def _way_to(frame: "FrameType | None") -> int:
    way = 0
    while frame is not None:
        way, frame = hash((way, id(frame.f_code), frame.f_lasti)), frame.f_back
    return way
