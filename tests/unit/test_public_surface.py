"""All that a release has offered is still offered. released_surface.txt only ever gains lines."""

from pathlib import Path

import pytest
import surface

RELEASED = set(Path(__file__).with_name("released_surface.txt").read_text().splitlines())


@pytest.fixture(scope="module")
def offered():
    return surface.current()


def test_nothing_that_was_released_is_gone_or_changed(offered):
    assert sorted(RELEASED - offered) == []


def test_all_that_is_offered_is_pinned(offered):
    """Add a line to released_surface.txt for each, if you mean to keep it working for good."""
    assert sorted(offered - RELEASED) == []
