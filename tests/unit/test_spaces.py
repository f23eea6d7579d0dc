"""The room that is left on the GPUs, from made-up readings of their pools."""

import pytest

from tensormedic.analysis import trend
from tensormedic.analysis.spaces import Gpu
from tensormedic.recording.model import Pool, ProbeData

GIB = 2**30


@pytest.mark.parametrize(
    ("pools_gib", "room_gib"),
    [
        ([(9, 10)], 6),
        ([(9, 10), (9, 10)], 12),  # each gains half of what is to come
        ([(9, 10), (15, 15)], 6),  # the fuller one stands still
        ([(2, 3), (13, 14)], 4),  # the fuller one runs out first
    ],
)
def test_room_is_worked_out_for_each_pool(pools_gib, room_gib):
    probe = ProbeData(pools=[Pool(16 * GIB, index) for index in range(len(pools_gib))])
    for pool, (first, last) in zip(probe.pools, pools_gib, strict=True):
        for second in range(101):
            pool.in_use.append(second, GIB * (first + (last - first) * second / 100))
    space = Gpu(probe)
    growth = trend.find_growth(space.used.between(0, 100))
    assert space.room(growth, growth.rate).last == pytest.approx(room_gib * GIB, rel=0.05)
