"""The paths and sizes that a walk gives, on objects in this process."""

import collections
import functools
import gc
import itertools
import queue

import numpy as np
import pytest

from tensormedic.runtime.probe.handles import holding
from tensormedic.runtime.probe.heap import containers, cycles
from tensormedic.runtime.probe.heap.things import Acquaintances
from tensormedic.runtime.probe.heap.walk import Walk
from tensormedic.runtime.shared.malloc import unwrap

ITEM = 80000


def arrays(count=500):
    return [np.ones(ITEM // 8) for _ in range(count)]


def walk(**variables):
    walker = Walk()
    walker.add_variables("", containers.named(walker.known, holding(variables)))
    walker.finish()
    return {node.path: node for node in walker.nodes}


class Box:
    def __init__(self, content):
        self.content = content


class Slotted:
    __slots__ = ("content",)


class Registry:
    everything = arrays()


def closure():
    kept = arrays()
    return lambda: kept


def suspended():
    kept = arrays()
    yield kept[0]


def started(generator):
    next(generator)
    return generator


def slotted():
    thing = Slotted()
    thing.content = arrays()
    return thing


def filled_queue():
    made = queue.Queue()
    for each in arrays():
        made.put(each)
    return made


def linked(count=500, both_ways=False):
    head = None
    for each in arrays(count):
        node = Box(each)
        node.next = head
        if both_ways and head:
            head.previous = node
        head = node
    return head


def filled_cache(maxsize):
    cache = functools.lru_cache(maxsize)(lambda key: np.ones(ITEM // 8))
    for key in range(500):
        cache(key)
    return cache


@pytest.mark.parametrize(
    ("make", "path"),
    [
        (lambda: Box({"val": Box(arrays())}), "root.content['val'].content"),
        (slotted, "root.content"),
        (Registry, "Registry.everything"),
        (closure, "closure.<locals>.kept"),
        (lambda: started(suspended()), "suspended.<locals>.kept"),
        (lambda: collections.deque(arrays()), "root"),
        (lambda: dict(enumerate(arrays())), "root"),
        (linked, "root"),
        (lambda: linked(both_ways=True), "root"),
        (lambda: {Box(each) for each in arrays()}, "root"),
        (lambda: dict.fromkeys(each.tobytes() + b"%d" % id(each) for each in arrays()), "root"),
        (lambda: {f"class {n}": arrays(10) for n in range(50)}, "root[*]"),
        (lambda: [*arrays(), *[None] * 500], "root"),
        (filled_queue, "root.queue"),
        (lambda: filled_cache(None), "root"),
        (lambda: filled_cache(1000), "root"),
        (lambda: [each[:2] for each in arrays()], "root"),
        (lambda: [(Box(each), 1.0) for each in arrays()], "root"),
    ],
)
def test_a_holder_gets_its_path_length_and_size(make, path):
    node = walk(root=make())[path]
    assert node.length == 500
    assert node.bytes == pytest.approx(500 * ITEM, rel=0.25)


@pytest.mark.parametrize("both_ways", [False, True])
@pytest.mark.parametrize("moment", [8, 20, 41])
def test_a_linked_list_that_gains_a_head_during_the_walk_is_counted_whole(both_ways, moment):
    variables, rests = {"root": linked(both_ways=both_ways)}, itertools.count()

    def rest():
        if next(rests) == moment:
            head = Box(np.ones(ITEM // 8))
            head.next = variables["root"]
            if both_ways:
                head.next.previous = head
            variables["root"] = head

    walker = Walk(rest=rest)
    walker.add_variables("", containers.named(walker.known, holding(variables)))
    walker.finish()
    assert walker.nodes[0].length == pytest.approx(500, abs=2)
    assert walker.nodes[0].bytes == pytest.approx(500 * ITEM, rel=0.25)


def test_a_dict_of_lists_is_not_taken_for_its_keys():
    node = walk(table={f"class {n}": arrays(2) for n in range(30)})["table[*]"]
    assert (node.type, node.containers, node.length) == ("list", 30, 60)


def test_a_buffer_that_many_items_share_counts_once():
    table = np.ones((5000, 1000))
    assert walk(rows=list(table))["rows"].bytes == pytest.approx(table.nbytes, rel=0.1)
    assert walk(same=[table] * 5000)["same"].bytes == pytest.approx(table.nbytes, rel=0.1)


def test_items_that_alternate_are_sampled_fairly():
    mixed = list(itertools.chain.from_iterable((each, 0.5) for each in arrays(480)))
    assert walk(mixed=mixed)["mixed"].bytes == pytest.approx(480 * ITEM, rel=0.25)


def test_keys_that_may_be_data_stay_out_of_paths():
    paths = walk(users={"someone@example.org": arrays(2)}, keys={"a1b2c3d4e5f6": arrays(2)})
    endings = ["", ".keys()[*]", "[*]", "[*][*]"]
    assert sorted(paths) == [name + ending for name in ("keys", "users") for ending in endings]


def test_only_an_unreachable_cycle_is_garbage():
    gc.disable()
    try:
        reachable, dropped = Box(None), Box(None)
        reachable.content, dropped.content = [reachable], [dropped, np.ones(ITEM // 8)]
        variables = {"reachable": reachable, "dropped": dropped, "plain": Box(None)}
        suspects, known = cycles.Suspects(), Acquaintances()
        scope = cycles.Scope(containers.named(known, holding(variables)))
        suspects.offer(known, scope, ("train.py", 1, "step"), returns=True)
        del dropped
        variables.clear()
        (garbage,) = suspects.examine(aged=True)
    finally:
        gc.enable()
    assert garbage["bytes"] == pytest.approx(ITEM, rel=0.05)
    assert garbage["links"] == [("Box", "content", False)]


def test_a_32_bit_total_is_followed_past_its_wrap():
    total = 0
    for truth in range(0, 20 * 2**30, 2**29 + 1):
        total = unwrap(total, (truth + 2**31) % 2**32 - 2**31)
        assert total == truth
