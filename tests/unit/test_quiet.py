"""Which lines the filter of `quiet` drops."""

from hypothesis import example, given
from hypothesis import strategies as st

from tensormedic.runtime.stderr.noise import Filter

MISSING_CUDNN = (
    b"2021-03-01 10:00:00.000001: W tensorflow/stream_executor/platform/default/dso_loader.cc:60] "
    b"Could not load dynamic library 'libcudnn.so.8'\n"
)


def test_a_missing_library_is_noise_only_where_there_is_no_gpu():
    assert Filter(expects_gpu=True).keep(MISSING_CUDNN) == MISSING_CUDNN
    assert Filter(expects_gpu=False).keep(MISSING_CUDNN) == b""


def test_a_line_that_comes_in_pieces_is_judged_whole_and_never_lost():
    keep = Filter(expects_gpu=False).keep
    pieces = [b"2021-03-01 10:00:00", b".000001", b": ", b"I ", b"a/port.cc:1] ", b"on", b"\n"]
    assert b"".join(map(keep, pieces)) == b""
    assert b"".join(map(keep, [*pieces[:3], b"W ", b""])) == b"2021-03-01 10:00:00.000001: W "


def test_noise_that_comes_a_byte_at_a_time_is_dropped():
    noise = (
        b"2026-01-05 12:35:31.892922: I tensorflow/core/platform/cpu_feature_guard.cc:193] This"
        b"\r\nTo enable them in other operations, rebuild TensorFlow.\r\n"
    )
    keep = Filter(expects_gpu=False).keep
    assert b"".join(keep(bytes([each])) for each in noise + b"20 epochs\n") == b"20 epochs\n"


@given(st.lists(st.binary()))
@example([b"2"])
def test_what_is_not_known_passes_unchanged(chunks):
    """A chunk that may begin a known line waits, until an empty chunk says that no more came."""
    keep = Filter(expects_gpu=False).keep
    assert b"".join(map(keep, [*chunks, b""])) == b"".join(chunks)


def test_a_progress_bar_passes_at_once():
    chunks = [b"Epoch 1/9\n", b"\r 10%|#  |", b"\r 20%|## |"]
    assert list(map(Filter(expects_gpu=False).keep, chunks)) == chunks
