"""Secrets stay out of a recording, and the code around them stays as it is."""

import ast
import threading
from itertools import pairwise

import pytest
from harness import MIB, wait_until
from hypothesis import given
from hypothesis import strategies as st

from tensormedic.runtime.store import redact
from tensormedic.supervisor.relay_process import Backlog, Log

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


@pytest.mark.parametrize(
    "told",
    [
        *(f"{name}=SECRET" for name in ("PASSWD", "Passphrase", "secret", "token", "credentials")),
        *(f"\u0130 {name}: 'SECRET'" for name in ("auth", "API-KEY", "access_key_id")),
        *(f"{prefix}SECRET{'a' * 20}" for prefix in ("hf_", "ghp_", "ghr_", "sk-", "xoxb-")),
        "AKIASECRET0123456789",
        "é " + "0123456789abcdef".ljust(40, "e"),
        "s3://me:SECRET@host",
    ],
)
def test_each_form_of_secret_is_masked_with_no_other_near_it(told):
    masked = redact.output(told)
    assert "***" in masked
    assert not [part for part in ("SECRET", "ECRET", "*T", "0123") if part in masked]


class HeldLog(Log):
    """A log that counts what it is given, and takes none from a thread until it is let go."""

    def __init__(self, folder):
        super().__init__(str(folder))
        self.given_bytes, self.let_go = 0, threading.Event()

    def append(self, chunk):
        if threading.current_thread() is not threading.main_thread():
            self.let_go.wait()
        self.given_bytes += len(chunk)
        super().append(chunk)


@pytest.mark.parametrize("shift", range(0, 30, 7))
@pytest.mark.parametrize("end", [b"\n", b" "])
def test_of_a_flood_only_what_is_kept_is_masked_and_no_cut_bares_a_secret(tmp_path, shift, end):
    log, line = HeldLog(tmp_path), b"password=ZZZZZZZZZZZZZZZZZZZZ" + end
    backlog = Backlog(log)
    backlog.append(b"first\n" + b"." * MIB + b"\n")
    for _ in range(400):
        backlog.append(line * 2000)
    backlog.append(b"." * shift + b"last\n")
    log.let_go.set()
    backlog.append(b"")
    kept = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert log.given_bytes < 3.2 * MIB
    assert (b"first" in kept, b"last" in kept, b"Z" in kept) == (True, True, False)


def test_the_end_of_a_flood_reaches_the_disk_while_the_program_runs_on(tmp_path):
    backlog, end = Backlog(Log(str(tmp_path))), tmp_path / "stderr-end.log"
    for chunk in (b"." * MIB + b"\n", b"last token=abc\n"):
        backlog.append(chunk)
    wait_until(lambda: end.exists() and end.read_bytes() == b"last token=***\n")
