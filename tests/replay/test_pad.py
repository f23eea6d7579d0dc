"""The worked detector of the docs, in each of its ways."""

import pytest
from harness import PACKAGE, ROOT, assert_healthy

DETECTOR = ROOT / "examples" / "detector.py"
INSTALLED = {"PYTHONPATH": str(PACKAGE.parent)}


@pytest.mark.parametrize("way", ["signature", "padding", "dataset"])
def test_each_way_traces_once_stays_flat_and_gives_the_original_losses(tool, way):
    detector = tool.copy(DETECTOR)
    *original, _, traces = tool.run(detector, "original", env=INSTALLED).stdout.split()
    assert int(traces) > 8
    *losses, _, traces = tool.run(detector, way, "8", env=INSTALLED).stdout.split()
    assert list(map(float, losses)) == pytest.approx(list(map(float, original)), rel=1e-5)
    assert (len(losses), traces) == (10, "1")
    assert_healthy(tool.report())
