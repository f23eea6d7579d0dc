"""How `doctor --leaks` reads a trial."""

import pytest
from harness import MIB

from tensormedic.analysis.doctor.environment import Trial


@pytest.mark.parametrize(
    ("mib", "leaks"), [([0, 5, 10, 15], True), ([0, 9, 10, 10], False), ([0, 0, 30, 30], False)]
)
def test_a_trial_leaks_only_if_every_part_of_it_rose(mib, leaks):
    assert Trial("fit", [[100, each * MIB, 0] for each in mib]).leaks == leaks
