"""A container's patch depends on how the program reads it."""

import pytest
from patching import Script, run

from tensormedic.analysis.fixes.trimming import fix_for
from tensormedic.analysis.patches import containers, limits
from tensormedic.analysis.source import additions
from tensormedic.recording.model import Holder, ProbeData

FILL = """
import random
import numpy as np
random.seed(0)
rng = np.random.default_rng(0)
kept, labels, WINDOW = [], [], 70
for step in range(300):
    batch = rng.random((4, 3))
    kept.append(batch)
    labels.append(step)
{}
"""
ARRAYS = Holder("kept", type="list", item="float64 array (4, 3)")


def offered(script, holder=ARRAYS, fitting=10):
    _, addition = additions.locate(holder, ProbeData(), script.program.sources)
    return list(filter(None, containers.for_holder(script.program, holder, addition, fitting)))


def advice(script):
    _, addition = additions.locate(ARRAYS, ProbeData(), script.program.sources)
    return fix_for(ARRAYS, addition, 2**22, containers.needs(script.program, ARRAYS, addition))


@pytest.mark.parametrize(
    ("reads", "left"),
    [
        ("print(np.std(kept[-50:]))", 50),
        ("print(kept[-1], kept[-3], np.std(kept[-2:]))", 3),
        ("print(np.std(kept[-WINDOW:]), kept[-1])", 70),
        ("print(np.std(kept[-WINDOW:]), np.std(kept[-90:]))", 90),
        ("print(len(kept), np.std(kept[-5:]))", 5),
        ("    if len(kept) % 100 == 0: print(kept[-2])", 2),
        ("print(kept[0], np.std(kept[:8]))", 8),
        ("print(len(kept), kept[1])", 2),
        ("same = kept\nprint(same[-4:])", 4),
        ("def tail(items, count=6): return items[-count:]\nprint(tail(kept))", 6),
    ],
)
def test_a_list_keeps_just_what_is_read(reads, left):
    script = Script(FILL.format(reads))
    names = script.assert_same_output(offered(script)[0])
    assert sum(each is not None for each in names["kept"]) == left


@pytest.mark.parametrize(
    "reads",
    [
        "print(round(np.mean(kept), 9))",
        "print(round(np.stack(kept).mean(), 9), len(kept))",
        "print(np.concatenate(kept).max(axis=0))",
        "print([float(each.std()) for each in kept])",
        "for each in kept:\n    print(np.abs(each).max())",
    ],
)
def test_a_list_that_is_only_reduced_keeps_numbers(reads):
    script = Script(FILL.format(reads))
    kept = script.assert_same_output(offered(script)[0])["kept"]
    assert len(kept) == 300
    assert max(getattr(each, "size", 1) for each in kept) <= 3


@pytest.mark.parametrize(
    "reads",
    [
        "print(np.median(kept))",
        "print(np.mean(kept, axis=0))",
        "print(np.concatenate(kept).mean(0))",
        "print(np.mean(kept), kept[-1])",
        "print(kept[0], kept[-1])",
        "print(sum((each * step).sum() for each in kept))",
    ],
)
def test_a_patch_that_changes_the_output_is_unsafe(reads):
    script = Script(FILL.format(reads))
    assert offered(script)
    assert not any(each.safe for each in offered(script))


def test_the_line_that_loses_items_is_named_in_the_patch_and_in_the_advice():
    script = Script(FILL.format("print(np.median(kept))"))
    assert "train.py:10" in offered(script)[0].changes
    assert "train.py:10" in advice(script)


@pytest.mark.parametrize(
    "reads",
    [
        "    some = rng.integers(0, len(labels), 8)\n    x = [(kept[i], labels[i]) for i in some]",
        "pairs = list(zip(kept, labels, strict=True))",
        "best = kept[int(np.argmin(labels))]",
        "x = np.array(kept)[:, 0, 0]\ny = np.array(labels)\nnp.dot(x, y)",
    ],
)
def test_lists_that_are_read_together_are_trimmed_together(reads):
    script = Script(FILL.format(reads))
    _, names = run(script.patched(offered(script)[0]))
    assert names["labels"] == list(range(290, 300))
    assert len(names["kept"]) == 10
    assert "del " not in advice(script)


@pytest.mark.parametrize(
    "reads",
    [
        "for epoch in range(300):\n    print(kept[epoch].size)",
        "truth = rng.random((1200, 3))\nprint(np.abs(np.concatenate(kept) - truth).mean())",
        "kept[step] = kept[-1]",
        "    if len(kept) > 200:\n        break",
        "others = [0] * 300\ni = random.randrange(len(kept))\nprint(kept[i], others[i])",
    ],
)
def test_a_list_that_is_needed_whole_gets_advice_and_no_patch(reads):
    script = Script(FILL.format(reads))
    assert offered(script) == []
    assert "del " not in advice(script)


@pytest.mark.parametrize(
    ("reads", "least"),
    [("print(len(random.sample(kept, 32)))", 32), ("    if len(kept) > 64: print(kept[:])", 65)],
)
def test_a_trim_leaves_as_many_as_the_program_waits_for(reads, least):
    script = Script(FILL.format(reads))
    assert len(run(script.patched(offered(script)[0]))[1]["kept"]) == least


def test_a_list_that_is_joined_to_itself_is_not_thereby_read():
    source = FILL.replace("kept.append(batch)", "kept = kept + [batch]")
    script = Script(source.format("print(np.std(kept[-5:]))"))
    assert len(script.assert_same_output(offered(script)[0])["kept"]) == 5


@pytest.mark.parametrize(
    ("ahead", "before", "after", "is_safe"),
    [
        ("", "batch = rng.random(4); batch -= 1", "", True),
        ("", "batch = rng.random(4)", "batch -= 1", False),
        ("", "batch = rng.random(4)", "np.sqrt(batch, out=batch)", False),
        ("", "whole = rng.random(9); batch = whole[:4]", "whole[0] = 5", False),
        ("batch = np.zeros(4)", "batch.fill(step)", "", False),
    ],
)
def test_an_item_that_changes_after_it_is_added_is_not_safely_reduced(
    ahead, before, after, is_safe
):
    script = Script(f"""
        import numpy as np
        rng, kept = np.random.default_rng(0), []
        {ahead}
        for step in range(30):
            {before}
            kept.append(batch)
            {after}
        print(round(np.mean(kept), 9))
    """)
    patch = offered(script)[0]
    assert "only the mean" in patch.summary
    assert patch.safe is is_safe is (run(script.text)[0] == run(script.patched(patch))[0])


@pytest.mark.parametrize(
    ("reader", "is_safe"),
    [
        ("pickle.dumps(log)", False),
        ("pickle.dumps({'state': [log]})", False),
        ("vars(log)", False),
        ("log.__dict__", False),
        ("getattr(log, 'kept')", False),
        ("getattr(log, 'name', '')", True),
        ("pickle.dumps(log.kept[-1])", True),
    ],
)
def test_what_reads_a_whole_object_reads_its_lists(reader, is_safe):
    script = Script(f"""
        class Log:
            def __init__(self):
                self.kept = []
            def add(self, batch):
                self.kept.append(batch)
                return self.kept[-1]
        log = Log()
        {reader}
    """)
    holder = Holder("log.kept", type="list", item="float64 array (4, 3)")
    assert offered(script, holder)[0].safe is is_safe


def test_a_read_in_another_file_counts():
    source = "class Log:\n    def add(self, row):\n        self.kept.append(row)\n"
    reader = "def last(log):\n    return log.kept[-3:]\n"
    holder = Holder("<Log>.kept", type="list")
    script = Script(source, plots=reader)
    assert script.added(offered(script, holder)[0]) == ["del self.kept[:-3]"]
    script = Script(source, plots=reader, saving="def save(log):\n    print(log.kept)\n")
    assert not offered(script, holder)[0].safe


def test_a_variable_of_the_same_name_in_another_function_does_not():
    script = Script(FILL.format("def other(kept=()):\n    return list(kept)\nprint(kept[-2])"))
    assert len(script.assert_same_output(offered(script)[0])["kept"]) == 2


CACHE = """
kept = {{}}
for step in range(100):
    kept[step] = step
    {}
{}
"""


@pytest.mark.parametrize(
    ("within", "after", "has_patch"),
    [
        ("print(step > 20 and kept[step - 20])", "", True),
        ("print(max(kept.get(step, 0), step) * step)", "", True),
        ("pass", "print(kept[max(kept)])", True),
        ("pass", "print(kept[0])", False),
        ("pass", "for step in range(100): print(kept[step])", False),
        ("print(kept[step // 2])", "", False),
    ],
)
def test_a_dict_never_loses_a_key_that_is_asked_for(within, after, has_patch):
    script = Script(CACHE.format(within, after))
    patches = offered(script, Holder("kept", type="dict"))
    assert bool(patches) == has_patch
    for patch in patches:
        assert len(run(script.patched(patch))[1]["kept"]) < 30


def test_a_list_that_a_lambda_fills_becomes_a_deque():
    script = Script("kept = []\nadd = lambda x: kept.append(x)\nfor x in range(99): add(x)\n")
    assert list(run(script.patched(offered(script)[0]))[1]["kept"]) == list(range(89, 99))


def test_a_bound_that_lists_share_is_lowered_where_it_is_set():
    script = Script(
        "CAPACITY = 40000\n"
        + FILL.format(
            "    if len(labels) > CAPACITY:\n        del labels[:1]\n        del kept[:1]"
        )
    )
    _, addition = additions.locate(ARRAYS, ProbeData(), script.program.sources)
    patch = limits.lowered(script.program, addition, 40000, 50)
    assert script.added(patch) == ["CAPACITY = 50"]
    assert not patch.safe
