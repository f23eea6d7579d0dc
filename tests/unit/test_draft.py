"""An edit fits the file that it is made in, and touches nothing else."""

import ast

import pytest
from patching import Script, run

from tensormedic.analysis.patches.draft import Draft


def drafted(source, edit):
    script = Script(source)
    draft = Draft(script.program)
    edit(draft, script.statement)
    patch = draft.patch("")
    return patch and script.patched(patch)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("if x:\n\ta()  # here\n", "if x:\n\ta()  # here\n\tif y:\n\t\tb()\n"),
        ("if x:\n  a()  # here", "if x:\n  a()  # here\n  if y:\n    b()"),
        ("if x: a()  # here\n", "if x:\n    a()\n    if y:\n        b()  # here\n"),
        ("z = 'é'; a()  # here\n", "z = 'é'; a()  # here\nif y:\n    b()\n"),
        ("a(1,  # here\n  2)\nc()\n", "a(1,  # here\n  2)\nif y:\n    b()\nc()\n"),
    ],
)
def test_new_lines_have_the_indentation_of_the_file(source, expected):
    assert drafted(source, lambda draft, at: draft.after(at, ["if y:", "\tb()"])) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("f()", "f(k=1)"),
        ("f('ü', b)", "f('ü', b, k=1)"),
        ("f((a + b))", "f((a + b), k=1)"),
        ("f(\n    a,\n)", "f(\n    a, k=1,\n)"),
        ("f(a, k=2)", "f(a, k=1)"),
        ("f(e for e in a)", None),
    ],
)
def test_an_argument_is_set(call, expected):
    text = drafted(f"{call}  # here", lambda draft, at: draft.set_argument(at.value, "k", 9, "1"))
    assert text == (expected and f"{expected}  # here")


@pytest.mark.parametrize(
    ("head", "name", "expected"),
    [
        ("import numpy as xp", "numpy.mean", "xp.mean"),
        ("from numpy import mean as average", "numpy.mean", "average"),
        ("from os import path", "os.path.join", "path.join"),
        ("from numpy import zeros", "numpy.ones", "ones"),
        ("def f():\n    import numpy as xp", "numpy.mean", "np.mean"),
        ("gc = 3", "gc.collect", "gc_module.collect"),
        ('"""Doc."""\nfrom __future__ import annotations', "gc.collect", "gc.collect"),
    ],
)
def test_a_library_is_named_as_the_file_names_it_or_else_imported(head, name, expected):
    text = drafted(f"{head}\nx = 0  # here\n", lambda d, at: d.replace(at.value, d.spell(name, at)))
    assert f"x = {expected}  # here" in text
    assert run(text)[1]["x"].__name__ == name.rpartition(".")[2]


def test_an_import_leaves_the_first_lines_first():
    source = "#!/usr/bin/env python\n# coding: latin-1\nx = 0  # here\n"
    text = drafted(source, lambda draft, at: draft.replace(at.value, draft.spell("gc.collect", at)))
    assert text.split("\n")[:3] == ["#!/usr/bin/env python", "# coding: latin-1", "import gc"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("d = d.cache()  # here\nx = 1\n", "x = 1\n"),
        ("if c:\n    d = d.cache()  # here\n", "if c:\n    pass  # here\n"),
        ("d = a.cache().batch(2)  # here\n", "d = a.batch(2)  # here\n"),
        ("d = (a  # here\n    .cache()\n    .batch(2))\n", "d = (a  # here\n    .batch(2))\n"),
    ],
)
def test_a_link_is_taken_out_of_a_chain(source, expected):
    assert (
        drafted(source, lambda draft, _: draft.drop_call(*draft.program.calls("cache"))) == expected
    )


def test_a_string_of_several_lines_is_never_indented():
    source = 'x = """a  # here\nb"""\n'
    assert drafted(source, lambda draft, at: draft.nest([at], "if x:")) is None


def test_edits_that_overlap_or_do_not_parse_give_no_patch():
    def twice(draft, at):
        draft.replace(at, "a")
        draft.replace(at.value, "b")

    assert drafted("x = 1  # here", twice) is None
    assert drafted("x = 1  # here", lambda draft, at: draft.replace(at.value, "(")) is None
    assert ast.parse(drafted("x = 1  # here", lambda draft, at: draft.replace(at.value, "2")))
