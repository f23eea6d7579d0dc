"""malloc's totals are read where they mean something, in full, and without a long pause."""

import ctypes.util
import json
from pathlib import Path

import pytest
from harness import MIB

SYSTEM_PYTHON = Path("/usr/bin/python3")
SAMPLED = "import until\nuntil.sampled(1)"


def has_totals(tool, **options):
    tool.copy("until.py")
    assert tool.run(tool.write(SAMPLED), **options).status == 0
    (hello,) = tool.records("hello")
    assert hello["has_malloc_totals"] == any("malloc" in each for each in tool.records("sample"))
    return hello["has_malloc_totals"]


@pytest.mark.skipif(not SYSTEM_PYTHON.exists(), reason="there is no distribution's Python")
def test_a_distributions_python_has_them(tool):
    """Debian's is not position-independent, so its `malloc` has the address of a stub."""
    tool.python = SYSTEM_PYTHON
    assert has_totals(tool)


def test_another_allocator_has_none(tool):
    library = ctypes.util.find_library("tcmalloc_minimal")
    if library is None:
        pytest.skip("tcmalloc is not installed")
    assert not has_totals(tool, env={"LD_PRELOAD": library})


def test_32_bit_totals_are_right_after_a_jump_of_gigabytes(tool):
    outcome = tool.run_bare(
        """
        import ctypes

        def find(library, name, find=ctypes.PyDLL.__getitem__):
            if name == "mallinfo2":  # as before glibc 2.33
                raise AttributeError(name)
            return find(library, name)

        ctypes.PyDLL.__getitem__ = find
        from tensormedic.runtime.shared.malloc import Malloc

        untouched = [bytes(3 * 2**30)]
        malloc = Malloc()
        readings = [malloc.in_use()]
        untouched.append(bytes(5 * 2**30))
        readings.append(malloc.read()[0])
        untouched.append(bytes(2**30))
        print([*readings, malloc.in_use()])
        """
    )
    assert json.loads(outcome.stdout) == pytest.approx(
        [3 * 2**30, 8 * 2**30, 9 * 2**30], abs=50 * MIB
    )


@pytest.mark.parametrize("where", ["main", "thread"])
@pytest.mark.parametrize(("freed_every", "is_read"), [(2, False), (100, True)])
def test_a_heap_full_of_holes_is_not_counted(tool, where, freed_every, is_read):
    tool.copy("until.py")
    source = f"""
        import threading, until
        def load():
            blocks.extend(b"x" * (520 + n % 200) for n in range(600000))
            del blocks[::{freed_every}]
        blocks, loader = [], threading.Thread(target=load)
        {"load()" if where == "main" else "loader.start(); loader.join()"}
        before = until.count("sample", '"malloc"') + until.count("sample", "too_many_holes")
        for _ in until.steps(
            lambda: until.count("sample", '"malloc"') + until.count("sample", "too_many_holes")
            > before + 1
        ):
            pass
        import os; os._exit(0)
    """
    assert tool.run(tool.write(source)).status == 0
    asked = [e for e in tool.records("sample") if "malloc" in e or "too_many_holes" in e]
    assert ("malloc" in asked[-1]) == is_read
