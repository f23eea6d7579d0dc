"""The code that a fix prints must run where the user puts it."""

import textwrap

import pytest

from tensormedic.analysis.fixes.trimming import fix_for, lower_bound
from tensormedic.analysis.source.additions import Addition
from tensormedic.recording.model import Holder


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("train.<locals>.seen", "seen"),
        ("<Loader>.served", "self.served"),
        ("state.history['loss']", "state.history['loss']"),
    ],
)
def test_a_holder_whose_line_is_unknown_is_spelled_by_its_path(path, name):
    assert f"    del {name}[:-" in fix_for(Holder(path, type="list"), None, 2**20)


@pytest.mark.parametrize(
    ("bound", "fitting", "lower"),
    [(2000, 1400, 1000), (2000, 9e9, 1000), (10**9, 90, 50), (2, 0.1, 1)],
)
def test_a_lower_bound_is_lower_and_fits(bound, fitting, lower):
    assert lower_bound(bound, fitting) == lower


def test_no_code_is_printed_for_a_holder_that_has_no_name():
    assert "del " not in fix_for(Holder("sinks[*].rows", type="list"), None, 2**20)


def test_callbacks_are_to_be_removed_and_not_trimmed():
    advice = fix_for(Holder("bus.listeners", type="list", item="method"), None, 2**20)
    assert "register it once" in advice
    assert "del " not in advice


@pytest.mark.parametrize(
    "container", ["table[pick()]", "table.setdefault(key, [])", "table['val', fold]"]
)
def test_the_fix_for_a_dict_of_lists_trims_all_where_the_lines_key_will_not_do(container):
    holder = Holder("table[*]", "table", parent_type="dict", containers=4, type="list")
    advice = fix_for(holder, Addition(None, container, None, None, False), 2**20)
    table = {key: [0] * 99 for key in range(4)}
    exec(textwrap.dedent("\n".join(advice.splitlines()[1:-1])), {"table": table})
    assert list(map(len, table.values())) == [2] * 4
