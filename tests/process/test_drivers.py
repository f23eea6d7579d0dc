"""`doctor` and `run` on drivers that are old, or that do not tell a card's memory."""

import pytest
from harness import MIB, PATIENCE_S, finding_of, wait_until


@pytest.fixture(autouse=True)
def no_tensorflow(tool, machine):
    """Its import would only take time."""
    tool.write("raise ImportError", "hidden/tensorflow.py")
    machine.env["PYTHONPATH"] = str(tool.folder / "hidden")


def first_record(tool, kind):
    job = tool.start(*tool.run_arguments("-c", "input()"))
    found = wait_until(lambda: tool.records(kind))
    job.communicate("\n", timeout=PATIENCE_S)
    return found[0]


@pytest.mark.parametrize(("driver", "names_processes"), [(470, True), (440, False)])
def test_an_old_driver_gives_what_it_can(tool, machine, driver, names_processes):
    machine.has_driver(driver)
    pids = [machine.neighbour(card=0, mib=8000)] * names_processes
    held = finding_of(tool.doctor(), "gpu-held-by-other-process")["facts"]
    assert held == {"gpu": 0, "held_bytes": 8300 * MIB, "pids": pids}
    reading = first_record(tool, "gpu-memory")
    assert (reading["used"], [pid for pid, _ in reading["processes"]]) == (8300 * MIB, pids)


@pytest.mark.parametrize(
    ("kind", "why"), [("unified", "unified memory"), ("mig-container", "MIG"), ("mig-host", "MIG")]
)
def test_a_card_whose_memory_is_not_told_is_listed_as_not_measured(tool, machine, kind, why):
    machine.has_cards(16384)
    machine.is_of_kind(kind)
    machine.neighbour(card=0, mib=8000)
    report = tool.doctor()
    unknown = {"total_bytes": None, "used_bytes": None}
    assert report["facts"]["cards"] == [{"gpu": 0, "name": "Simulated GPU", **unknown}]
    assert report["details"]["GPU 0"].startswith("Simulated GPU, memory not measured")
    assert why in report["details"]["GPU 0"]
    assert "gpu-held-by-other-process" not in [each["id"] for each in report["findings"]]
    assert why in first_record(tool, "no-gpu")["why"]
