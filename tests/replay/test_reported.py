"""Programs that were written after public reports get their key's marks, and their cures work."""

import json
import textwrap

import pytest
from accuracy import REPORTED, mark
from environments import python_of
from fixing import code_blocks, edited
from harness import assert_healthy, finding_of, only_problem

CASES = {each["file"][:-3]: each for each in json.loads((REPORTED / "cases.json").read_text())}
FULL_LENGTH = {"SECONDS_TO_TRAIN": "15"}


def on(*names):
    cases = [pytest.param(each, python_of(CASES[each]["env"]), id=each) for each in names]
    return pytest.mark.parametrize(("name", "python"), cases)


def diagnose(tool, name, source=None):
    script = tool.write(source or (REPORTED / f"{name}.py").read_text(), f"{name}.py")
    outcome = tool.run(script, env=FULL_LENGTH)
    assert outcome.status == 0, outcome.stderr
    report = tool.report()
    if source is None:
        assert not [what for what, is_right in mark(CASES[name], report) if not is_right], report
    return report


def its_line(finding):
    return finding["location"]["source"].strip()


def replace_the_line(source, finding, code):
    return edited(source, its_line(finding), replace=code[-1])


def load_once(source, finding, code):
    source = edited(source, "import tensorflow as tf", append=code[0])
    return replace_the_line(source, finding, code)


def decorate(source, finding, code):
    assert "above `def step`" in finding["fix"]
    return edited(source, "def step(x, y):", replace=f"{code[0]}\ndef step(x, y):")


def before(line):
    return lambda source, _, code: edited(source, line, replace=f"{code[0]}\n{line}")


def after(line):
    return lambda source, _, code: edited(source, line, append=code[0])


def as_told(words, *changes):
    """Makes by hand the change that a fix describes in these words."""

    def change(source, finding, code):
        assert words in finding["fix"]
        for old, new in changes:
            assert old in source
            source = source.replace(old, new)
        return source

    return change


def feed_the_dataset(source, finding, code):
    build = """
        placeholder = tf.placeholder(tf.float32, [None, SIDE, SIDE, 2])
        dataset = tf.data.Dataset.from_tensor_slices(placeholder).batch(2)
        initializer = iterator.make_initializer(dataset)
    """
    source = edited(source, 'print("segmenting")', append=textwrap.dedent(build) + code[1])
    old = "dataset = tf.data.Dataset.from_tensor_slices(read_slide()).batch(2)"
    return replace_the_line(edited(source, old, replace="values = read_slide()"), finding, code[:1])


def trace_only_the_body(source, finding, code):
    loop = "def train(batches):\n    for features, target in progress(batches, SECONDS):\n"
    split = f"{loop}        body(features, target)\n{code[0]}\ndef body(features, target):\n"
    return source.replace(f"@tf.function\n{loop}", split)


CURES = {
    "smooth_spectra": replace_the_line,
    "rank_offers": replace_the_line,
    "score_tenants": load_once,
    "clip_examples": decorate,
    "restart_factors": before("return value"),
    "confusion_summaries": after('pyplot.savefig(picture, format="png")'),
    "preview_heat_field": before("self.axes.imshow(field, vmin=-1, vmax=1)"),
    "finetune_speakers": after("self.write()"),
    "segment_slides": feed_the_dataset,
    "epoch_function": trace_only_the_body,
    "early_exit": as_told(
        "only the fetches and feeds that this pass will use",
        ("[quick, deep]", "[quick] + [deep] * hard"),
        ("[images, temperature]", "[images] + [temperature] * hard"),
    ),
    "classify_records": as_told(
        "Leave the sparse ones out",
        ("batch(example, 8)", 'batch({"pixels": example["pixels"]}, 8)'),
    ),
    "walk_forward": as_told(
        "build one model and reset it with set_weights",
        ("errors, deadline =", "model = build()\nfirst = model.get_weights()\nerrors, deadline ="),
        ("    model = build()", "    model.set_weights(first)"),
        ("    del model, history\n", ""),
    ),
}  # fmt: skip
FALSE_STATEMENTS = {
    "spool_tick_features": "it is the train step",  # the line also reads the next batch
    "double_q_inventory": "pad the batches",  # their shape is fixed
    "invert_features": "move `def step`",  # it is a method
    "timed_factorisation": "inside a tf.function",  # the profiler keeps the memory
    "preemptible_shards": "previous.previous",
}
WORDED = ["bandit_steps", "parallel_replay", *FALSE_STATEMENTS]


@on(*CURES)
def test_cure(tool, name):
    finding = only_problem(diagnose(tool, name))
    source = CURES[name]((REPORTED / f"{name}.py").read_text(), finding, code_blocks(finding))
    assert_healthy(diagnose(tool, name, source))


@on("bandit_steps")
def test_a_leak_that_only_an_upgrade_cures_names_the_version(tool, name):
    fix = only_problem(diagnose(tool, name))["fix"]
    assert "upgrade to TensorFlow 2.15" in fix
    assert "inside a tf.function" not in fix


@on("parallel_replay")
def test_parallel_lists_say_what_they_cost_when_full(tool, name):
    finding = finding_of(diagnose(tool, name), "retained-objects")
    assert finding["facts"]["bound_items"] == 40000
    assert finding["facts"]["bound_bytes"] == pytest.approx(40000 * 84 * 84 * 4, rel=0.2)
    assert any("which fits in" in each for each in finding["evidence"])


@on(*(name for name in CASES if name not in [*CURES, *WORDED] and "missed" not in CASES[name]))
def test_program(tool, name):
    report = diagnose(tool, name)
    if CASES[name]["verdict"] == "healthy":
        assert not any(each["patches"] for each in report["findings"])


@pytest.mark.parametrize(
    ("name", "python", "false"),
    [
        pytest.param(name, python_of(CASES[name]["env"]), false, id=name)
        for name, false in FALSE_STATEMENTS.items()
    ],
)
def test_nothing_false_is_said(tool, name, false):
    finding = only_problem(diagnose(tool, name))
    assert false not in "\n".join([finding["title"], *finding["evidence"], finding["fix"]])
