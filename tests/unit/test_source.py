"""What the rules read from the user's source: its syntax, and never its text."""

import textwrap

import pytest

from tensormedic.analysis.source import additions, bounds, writes
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Holder, LineSample, LineTotals, Place, ProbeData


@pytest.mark.parametrize(
    ("code", "is_referred_to"),
    [
        ("keras.backend.clear_session()", True),
        ("keras.backend.clear_session (\n)", True),
        ("from keras.backend import clear_session as reset\nreset()", True),
        ("# keras.backend.clear_session()", False),
        ('"""Do not call clear_session()."""', False),
        ('print("clear_session(")', False),
        ("from keras.backend import clear_session", False),
        ("never_clear_session()", False),
    ],
)
def test_only_code_refers_to_a_name(code, is_referred_to):
    assert Sources({"train.py": code}).refers_to("clear_session") == is_referred_to


@pytest.mark.parametrize(
    ("code", "is_referred_to"),
    [
        ("model.fit(data, steps_per_epoch=9)", True),
        ('model.fit(data, **{"steps_per_epoch": 9})', True),
        ("model.fit(data)  # steps_per_epoch=9", False),
    ],
)
def test_an_argument_counts_however_it_is_passed(code, is_referred_to):
    assert Sources({"train.py": code}).refers_to("steps_per_epoch") == is_referred_to


ADD, FULL = "recent.append(x)\n", "len(recent) > LIMITS[0]"


@pytest.mark.parametrize(
    ("step", "keeps_up"),
    [
        (f"{ADD}if {FULL}: recent.pop(0)", True),
        (f"{ADD}{ADD}if {FULL}: recent.pop(0)", False),
        (f"{ADD}{ADD}while {FULL}: recent.pop(0)", True),
        (f"{ADD}{ADD}if {FULL}: del recent[:2]", True),
        (f"{ADD}{ADD}if {FULL}: recent.clear()", True),
        (f"{ADD}{ADD}del recent[:-LIMITS[0]]", True),
        (f"recent.extend(x)\nif {FULL}: recent.pop(0)", False),
        (f"recent += [x, x]\nif {FULL}: recent.pop(0)", False),
        (f"for x in batch: {ADD}if {FULL}: recent.pop(0)", False),
        (f"if x: {ADD}else: {ADD}if {FULL}: recent.pop(0)", True),
        (f"{ADD}if {FULL}: print(x)", False),
    ],
)
def test_a_trim_is_a_bound_only_if_it_removes_as_much_as_a_step_adds(step, keeps_up):
    def ends(code):
        holder = Holder("recent", type="list")
        holder.length.append(0, 5)
        sources = Sources({"train.py": code})
        line = LineTotals(Place("train.py", 3, "<module>"), 5, 0, 0, 0, {"recent": 5}, (), 0, 0)
        probe = ProbeData(line_samples=[LineSample(0, 1, "malloc", (), (line,), {})])
        _, addition = additions.locate(holder, probe, sources)
        assert addition is not None
        return bounds.unknown_bound(holder, addition), bounds.bound(holder, addition)

    code = "recent = []\nfor x in data:\n" + textwrap.indent(step, "    ")
    assert ends(code) == ("LIMITS[0]" if keeps_up else None, None)
    assert ends(code.replace("LIMITS[0]", "10")) == (None, 10 if keeps_up else None)


BOTH = "frames.append(x)\nrewards.append(x)\n"


@pytest.mark.parametrize(
    ("step", "bound"),
    [
        (f"{BOTH}if len(rewards) > 90: del rewards[:1]; del frames[:1]", 90),
        (f"{BOTH}while len(rewards) > 90: rewards.pop(0); frames.pop(0)", 90),
        (f"{BOTH}if len(rewards) > 90: rewards = rewards[1:]; frames = frames[1:]", 90),
        (f"{BOTH}if len(rewards) > 90: del rewards[:1]", None),
        (f"{BOTH}if len(rewards) > 90: del rewards[:2]; del frames[:1]", None),
        (f"frames.append(x)\n{BOTH}if len(rewards) > 90: rewards.pop(); frames.pop()", None),
        ("frames.append(x)\nif x: rewards.append(x)\nif len(rewards) > 90: frames.pop()", None),
    ],
)
def test_a_list_shares_the_bound_of_one_that_is_filled_and_trimmed_with_it(step, bound):
    holder = Holder("frames", type="list")
    holder.length.append(0, 5)
    sources = Sources({"train.py": "for x in data:\n" + textwrap.indent(step, "    ")})
    line = LineTotals(Place("train.py", 2, "<module>"), 5, 0, 0, 0, {"frames": 5}, (), 0, 0)
    probe = ProbeData(line_samples=[LineSample(0, 1, "malloc", (), (line,), {})])
    assert bounds.bound(holder, additions.locate(holder, probe, sources)[1]) == bound


@pytest.mark.parametrize(
    ("code", "is_written"),
    [
        ("store.images[i] = x", True),
        ("store.images[i][:] += x", True),
        ("np.add(x, x, out=store.images)", True),
        ("for part in (store.images, labels): part[i] = x", True),
        ("def fill(array): array[0] = 1\nfill(store.images)", True),
        ("x = store.images[i]", False),
        ("cache[i] = store.images[i]", False),
    ],
)
def test_an_array_is_said_to_be_filled_only_if_the_source_writes_to_it(code, is_written):
    assert writes.is_written_to("store.images", Sources({"train.py": code})) == is_written
