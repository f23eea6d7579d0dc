"""The sizes that `batch` tries, on made-up jobs whose true answer is known."""

import random

import pytest
from harness import MIB

from tensormedic.analysis.batch_search import Search, Trial

BUDGET = 8192 * MIB


def searched(cost, samples=None, is_blind=False, start=0):
    search = Search(BUDGET, 0.1, samples)
    while size := search.next_size():
        peak = round(cost(size))
        fits = peak <= BUDGET
        search.trials.append(Trial(size, fits, peak if fits and not is_blind else None, start))
    return search


@pytest.mark.parametrize("seed", range(200))
def test_it_fits_and_is_near_the_largest_within_five_trials(seed):
    rng = random.Random(seed)
    fixed, largest = rng.uniform(0.02, 0.3) * BUDGET, round(10 ** rng.uniform(1.3, 4.3))
    each = (BUDGET - fixed) / largest

    def cost(size):
        return fixed + each * size * rng.uniform(0.98, 1.02) + rng.uniform(0, 20 * MIB)

    search = searched(cost, start=round(fixed * rng.uniform(0.5, 1)))
    assert 0.8 * largest <= search.answer() <= 0.93 * largest
    assert len(search.trials) <= 5
    assert search.line()[1] == pytest.approx(each, rel=0.15)


@pytest.mark.parametrize("largest", [1, 3, 40, 700, 30000])
def test_with_no_figures_it_halves_its_way_there(largest):
    search = searched(lambda size: BUDGET * size / largest, is_blind=True)
    assert max(1, int(0.7 * largest)) <= search.answer() <= largest
    assert search.line() is None


def test_a_batch_is_no_larger_than_the_data():
    assert searched(lambda size: MIB * (100 + size), samples=333).answer() == 333


def test_there_is_no_answer_if_one_sample_leaves_no_margin():
    for fixed in (0.95 * BUDGET, 2 * BUDGET):
        search = searched(lambda size, fixed=fixed: fixed + size * MIB)
        assert (search.answer(), search.trials[-1].size) == (None, 1)


def test_it_says_when_the_limit_was_not_reached():
    assert searched(lambda size: 1000 * MIB).is_open
    assert searched(lambda size: 1000 * MIB).is_level
    assert not searched(lambda size: (1000 + size) * MIB).is_level
    assert not searched(lambda size: (1000 + size) * MIB).is_open


def test_a_first_reading_that_came_late_does_not_use_up_the_trials():
    """The first step had then taken its memory already, so a sample seems to cost nothing."""
    search = Search(500 * MIB, 0.1)
    while size := search.next_size():
        peak = (215 + 8 * size) * MIB
        fits = peak <= search.budget_bytes
        search.trials.append(Trial(size, fits, peak if fits else None, start_bytes=peak))
    assert 20 <= search.answer() <= 29
