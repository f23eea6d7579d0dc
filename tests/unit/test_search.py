"""The search for growing containers in libraries, on modules that are made in this process."""

import collections
import sys
import threading
import types
import weakref

import pytest

from tensormedic.runtime.probe.handles import holding
from tensormedic.runtime.probe.heap import containers, search
from tensormedic.runtime.probe.heap.survey import Survey
from tensormedic.runtime.probe.heap.walk import Walk

LIBRARY = """
import collections, threading
plain, level = [], [1, 2, 3]
class Manager:
    windows = collections.OrderedDict()
class Slotted:
    __slots__ = ("seen",)
class Stack(threading.local):
    def __init__(self):
        self.items = []
class Context:
    def __init__(self):
        self.options = {"hooks": [Slotted()]}
        self.options["hooks"][0].seen = set()
stack, context = Stack(), Context()
def add(item):
    plain.append(item)
    Manager.windows[id(item)] = item
    stack.items.append(item)
    context.options["hooks"][0].seen.add(item)
"""


class Item:
    def close(self):
        pass


@pytest.fixture
def library(monkeypatch):
    module = types.ModuleType("charts")
    module.__file__ = "/opt/site-packages/charts/__init__.py"
    monkeypatch.setitem(sys.modules, "charts", module)
    exec(LIBRARY, vars(module))
    return module


def one_pass(searcher, unwalked=()):
    """Returns how many slices it took."""
    searcher.begin([], list(unwalked), set())
    slices = 0
    while searcher.is_under_way:
        searcher.advance(int)
        slices += 1
    return slices


def searched(grow, unwalked=()):
    searcher = search.Search()
    for _ in range(2):
        for _ in range(100):  # far more than anything else in this process gains
            grow()
        one_pass(searcher, unwalked)
    return searcher


def test_registries_are_named_as_the_source_would_and_level_ones_are_not(library):
    found = searched(lambda: library.add(Item())).found.values()
    lengths = {each.path: each.handle.then(len).get() for each in found if each.library == "charts"}
    assert lengths == {
        "charts.plain": 200,
        "charts.Manager.windows": 200,
        "charts.stack.items": 200,
        "charts.context.options['hooks'][*].seen": 200,
    }


def test_a_pass_goes_on_where_its_last_slice_stopped(library, monkeypatch):
    monkeypatch.setattr(search, "_SLICE_S", -1.0)
    searcher = searched(lambda: library.plain.append(Item()))
    assert "charts.plain" in [each.path for each in searcher.found.values()]
    assert one_pass(searcher) > 100


def test_the_search_keeps_nothing_alive(library):
    searcher = searched(lambda: library.plain.append(Item()))
    last = weakref.ref(library.plain[-1])
    library.plain = None
    assert last() is None
    assert searcher.found


def test_objects_that_can_be_closed_are_counted_by_their_class():
    kept = []
    searcher = searched(lambda: kept.append(Item()))
    count = searcher.populations.tracked[":Item:close"]
    before = count.get()
    del kept[:50]
    assert count.get() == before - 50


def test_a_survey_runs_no_code_of_the_objects_that_it_meets():
    calls = []

    class Spy(type):
        def __hash__(cls):
            calls.append("hash")
            return 0

        def __subclasscheck__(cls, other):
            calls.append("subclass")

    class Shy(collections.deque, metaclass=Spy):
        def __len__(self):
            calls.append("len")
            return 0

        def __getattribute__(self, name):
            calls.append(name)

    class Local(threading.local):
        def __init__(self):
            calls.append("local")

    shy, made = Shy([1, 2, 3]), []
    thread = threading.Thread(target=lambda: made.append(Local()))
    thread.start()
    thread.join()
    calls.clear()
    assert Survey([]).lengths_from(holding({"a": [shy, *made]}))[id(shy)] == 3
    assert calls == []


def test_what_a_walk_had_no_budget_for_is_searched_and_then_walked():
    def tree(depth):
        return {f"part{n}": tree(depth - 1) for n in range(20)} if depth else []

    late = types.SimpleNamespace(inner=types.SimpleNamespace(kept=[]))
    variables = {"large": tree(4), "late": late}

    def walk(found=()):
        walker = Walk()
        walker.add_variables(
            "", containers.named(walker.known, holding({"large": variables["large"]}))
        )
        walker.add_variables("", containers.named(walker.known, holding({"late": late})))
        walker.finish(found)
        return walker

    first = walk()
    assert not first.complete
    assert "late.inner.kept" not in [node.path for node in first.nodes]
    searcher = searched(lambda: late.inner.kept.append(b"x" * 1000), first.unwalked)
    nodes = {node.path: node for node in walk(searcher.found.values()).nodes}
    assert nodes["late.inner.kept"].length == 200
