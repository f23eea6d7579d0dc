"""A printed fix uses the user's own names, and changes the user's own line."""

import pytest

from tensormedic.analysis.fixes import names, stages
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Place

CLEAR = "keras.backend.clear_session"


@pytest.mark.parametrize(
    ("source", "dotted", "imports", "spelled"),
    [
        ("from keras.models import Sequential", CLEAR, ["import keras"], CLEAR),
        ("def f():\n    import keras", CLEAR, ["import keras"], CLEAR),
        ("from .keras import backend", CLEAR, ["import keras"], CLEAR),
        ("import keras.layers", CLEAR, [], CLEAR),
        ("import keras as k", CLEAR, [], "k.backend.clear_session"),
        ("import keras\nfrom keras import backend as K", CLEAR, [], "K.clear_session"),
        ("from tensorflow import keras", f"tensorflow.{CLEAR}", [], CLEAR),
        ("import tensorflow.compat.v1 as tf", f"tensorflow.{CLEAR}", [], f"tf.{CLEAR}"),
    ],
)
def test_a_name_is_spelled_as_the_file_binds_it(source, dotted, imports, spelled):
    sources = Sources({"train.py": source, "other.py": "import keras as other"})
    assert names.spell(dotted, sources, "train.py") == (imports, spelled)


def test_a_cell_has_the_names_of_the_others():
    sources = Sources({"Cell In[1]": "import keras as k", "Cell In[2]": "pass"})
    assert names.spell("keras.Input", sources, "Cell In[2]") == ([], "k.Input")


def at(source, line=1):
    sources = Sources({"train.py": source})
    return sources, sources.location(Place("train.py", line, "<module>"))


@pytest.mark.parametrize(
    ("source", "line", "stage", "code"),
    [
        (
            "d.shuffle(N, seed=1).batch(2)  # it's big",
            1,
            "shuffle",
            "d.shuffle(9, seed=1).batch(2)",
        ),
        ("я = я.prefetch(buffer_size=10**7)", 1, "prefetch", "я = я.prefetch(buffer_size=9)"),
        ("d = (load('x')\n    .cache()\n    .batch(2))", 2, "cache", ".cache(9)"),
        ("d = (load('x')\n    .map(f).shuffle(N))", 2, "shuffle", ".map(f).shuffle(9))"),
        ("d = load('/home/me').shuffle(N)", 1, "shuffle", ".shuffle(9)"),
        ("d = a.shuffle(M).concatenate(b.shuffle(N))", 1, "shuffle", ".shuffle(9)"),
        ("d = d.shuffle(\n    N)", 1, "shuffle", ".shuffle(9)"),
    ],
)
def test_a_stage_is_resized_where_it_stands(source, line, stage, code):
    assert stages.resized("shrink it", stage, "9", *at(source, line)).endswith(f":\n    {code}")


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("d = d.repeat().map(f).cache().batch(2)", "d = d.cache().repeat().map(f).batch(2)"),
        ("d = endless.cache().repeat()", ".cache().repeat()"),
        ("d = endless.cache()", ".cache().repeat()"),
    ],
)
def test_a_cache_is_moved_ahead_of_the_repeat(source, code):
    assert stages.cache_first(*at(source)).endswith(f":\n    {code}")
