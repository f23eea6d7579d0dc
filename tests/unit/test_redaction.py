"""Secrets stay out of a recording, and the code around them stays as it is."""

import ast
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensormedic.runtime.store import redact
from tensormedic.supervisor.relay_process import Log

LOOKS_SECRET = "hf_tokenized_train_dataset"


@pytest.mark.parametrize(
    "line",
    [
        "tokenizer = 'bert-base'",
        "max_tokens = 5",
        "tokens = batch['token_ids']",
        "f(token, 'a')",
        "x = d['token'], d['b']",
    ],
)
def test_ordinary_code_is_not_redacted(line):
    assert redact.source(line) == line


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("NAME = f(token=NAME)", "NAME = f(token=NAME)"),
        ("é = NAME  # NAME", "é = NAME  # ***"),
        ('x = """\nNAME\n"""\ny = NAME', 'x = """\n***\n"""\ny = NAME'),
        ("""f"{NAME:{w}} NAME {g('NAME')}" """, """f"{NAME:{w}} *** {g('***')}" """),
        ("f(a, 'x', NAME, 'y')  # it's token=abc", "f(a, 'x', NAME, 'y')  # it's token=***"),
        ("{'token': NAME, 'auth': 'abc'}", "{'token': NAME, 'auth': '***'}"),
    ],
)
def test_only_strings_and_comments_are_masked(code, expected):
    masked = redact.source(code.replace("NAME", LOOKS_SECRET))
    assert masked == expected.replace("NAME", LOOKS_SECRET)
    ast.parse(masked)


@pytest.mark.parametrize("start", ['login("', "'''\n", "if x:\n    a\n  b = '"])
def test_source_that_cannot_be_read_is_masked_all_the_same(start):
    assert LOOKS_SECRET not in redact.source(start + LOOKS_SECRET)


@given(cuts=st.sets(st.integers(1, 90)), filler=st.sampled_from([0, 16350, 16380, 40000]))
def test_stderr_is_masked_wherever_its_writes_were_split(tmp_path_factory, cuts, filler):
    folder = tmp_path_factory.mktemp("log")
    told = b"api_token=abc-def\rBearer abcdefghijkl, password = 'a b c'\n\xff last token: xyz"
    log, edges = Log(str(folder)), [0, *sorted(cuts), len(told)]
    pieces = [b"." * filler, *(told[a:b] for a, b in pairwise(edges))]
    for chunk in [*filter(None, pieces), b""]:
        log.append(chunk)
    masked = b"api_token=***\rBearer ***, password = '***'\n\xff last token: ***"
    assert (folder / "stderr.log").read_bytes() == b"." * filler + masked


def test_a_line_with_no_end_is_not_held_back_for_ever(tmp_path):
    Log(str(tmp_path)).append(b"." * 100_000)
    assert (tmp_path / "stderr.log").stat().st_size > 90_000
