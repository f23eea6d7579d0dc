"""Cgroup layouts that one machine cannot all have, as folders."""

from harness import MIB

from tensormedic.analysis.leaks.forecast import limit_name
from tensormedic.host.limits import Limits, Room
from tensormedic.recording.model import Limit

V2_MOUNT = "30 24 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"


def limits(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(str(text))
    return Limits(1, root)


def test_v2_takes_the_tightest_ancestor_and_leaves_out_page_cache(tmp_path):
    found = limits(
        tmp_path,
        {
            "proc/1/cgroup": "0::/job/step\n",
            "proc/self/mountinfo": V2_MOUNT,
            "sys/fs/cgroup/job/step/memory.max": "max\n",
            "sys/fs/cgroup/job/step/memory.current": 10 * MIB,
            "sys/fs/cgroup/job/step/memory.events": "oom 3\noom_kill 2\n",
            "sys/fs/cgroup/job/memory.max": 100 * MIB,
            "sys/fs/cgroup/job/memory.current": 90 * MIB,
            "sys/fs/cgroup/job/memory.stat": f"inactive_file {30 * MIB}\nshmem {20 * MIB}\n",
        },
    )
    assert found.room() == Room(100 * MIB, "cgroup", 40 * MIB)
    assert found.oom_kills() == 2


def test_v1_in_a_container_whose_mount_is_its_own_group(tmp_path):
    found = limits(
        tmp_path,
        {
            "proc/1/cgroup": "4:memory:/docker/abc\n0::/\n",
            "proc/self/mountinfo": V2_MOUNT
            + "40 36 0:36 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": 100 * MIB,
            "sys/fs/cgroup/memory/memory.usage_in_bytes": 70 * MIB,
            "proc/vmstat": "oom_kill 5\n",
        },
    )
    assert found.room() == Room(100 * MIB, "cgroup", 30 * MIB)
    assert found.oom_kills() == 5


def test_v1_takes_the_limit_of_a_parent_that_is_not_mounted(tmp_path):
    found = limits(
        tmp_path,
        {
            "proc/1/cgroup": "4:memory:/task/one\n",
            "proc/self/mountinfo": "40 36 0:36 /task/one /cg ro - cgroup cgroup rw,memory\n",
            "cg/memory.limit_in_bytes": 2**63 - 4096,
            "cg/memory.usage_in_bytes": 70 * MIB,
            "cg/memory.stat": f"hierarchical_memory_limit {100 * MIB}\n",
        },
    )
    assert found.room() == Room(100 * MIB, "cgroup", 30 * MIB)


def v2_limits(root, **files):
    own = {f"sys/fs/cgroup/memory.{name}": text for name, text in files.items()}
    return limits(root, {"proc/1/cgroup": "0::/\n", "proc/self/mountinfo": V2_MOUNT, **own})


def test_v2_counts_reclaimable_slab_as_room(tmp_path):
    stat = f"slab_reclaimable {30 * MIB}\nslab_unreclaimable {5 * MIB}\n"
    found = v2_limits(tmp_path, max=100 * MIB, current=95 * MIB, stat=stat)
    assert found.room() == Room(100 * MIB, "cgroup", 35 * MIB)


def test_v2_names_a_throttle_that_comes_before_the_limit(tmp_path):
    found = v2_limits(tmp_path, max=100 * MIB, high=80 * MIB, current=30 * MIB)
    assert found.room() == Room(80 * MIB, "cgroup-high", 50 * MIB)
    assert found.smallest_bytes() == 80 * MIB
    assert "throttle" in limit_name(Limit(80 * MIB, found.room().source))


def test_without_cgroups_the_machine_is_the_limit(tmp_path):
    found = limits(tmp_path, {})
    assert found.room().source == "machine"
    assert found.oom_kills() is None
