"""What a report says that it could not measure."""

import pytest

from tensormedic.analysis.run import gaps
from tensormedic.recording.model import Card, Process, Recording


@pytest.mark.parametrize(
    ("platform", "uses_card", "is_mixed"),
    [("win32", True, True), ("win32", False, False), ("linux", True, False)],
)
def test_on_windows_ram_may_include_the_gpus_pool(platform, uses_card, is_mixed):
    card = Card(0, "GPU", 2**33)
    card.note(0, 2**30, {7: 2**30} if uses_card else {})
    recording = Recording(
        "", platform=platform, processes=[Process(7, 0, "python")], cards={0: card}
    )
    assert any("RAM apart from GPU" in e for e in gaps.not_measured(recording, [])) == is_mixed
