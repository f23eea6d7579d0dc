"""A machine with simulated NVIDIA cards, seen from outside. docs/development.md has its limits."""

import json
import subprocess
import sys
from pathlib import Path

from harness import MIB, PATIENCE_S, TESTS

SOURCE = TESTS / "gpu_sim"
CONTEXT_MIB = 300

# Holds memory through the driver's API, as another user's job would.
_NEIGHBOUR = """
import ctypes, sys
card, mib = map(int, sys.argv[1:])
cuda, context, block = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
assert not cuda.cuInit(0) and not cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), card)
assert not cuda.cuCtxSetCurrent(context)
assert not cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(mib << 20))
print(flush=True)
sys.stdin.read()
"""


def build(folder, python):
    """TensorFlow 1.3 links to CUDA, so its build needs a stub for each symbol that it names."""
    site = Path(python).parents[1].glob("lib/*/site-packages/tensorflow_gpu-1.3*")
    linked = [each.parent / "tensorflow/python/_pywrap_tensorflow_internal.so" for each in site]
    subprocess.run(["sh", SOURCE / "build", folder, *linked], check=True)


def uuid(card):
    return f"GPU-5100000{card}-0000-4000-8000-000000000000"


class Machine:
    """Everything that the tool starts sees its cards, once the driver is in `libraries`."""

    def __init__(self, tool):
        self.tool = tool
        self.libraries, self._state = tool.folder / "driver", tool.folder / "gpu-state"
        self._neighbours = []
        tool.copy("common.py", "on_gpu.py")
        tool.env = self.env = {
            "LD_LIBRARY_PATH": str(self.libraries),
            "GPU_SIM": "16384,16384",
            "GPU_SIM_STATE": str(self._state),
            "TMPDIR": str(tool.folder),  # jobs of other tests must not compete for "auto"
        }

    def has_cards(self, *mib):
        self.env["GPU_SIM"] = ",".join(map(str, mib))

    def is_of_kind(self, kind):
        """Takes "unified", "jetson", "mig-container" or "mig-host"."""
        self.env["GPU_SIM_KIND"] = kind

    def has_driver(self, version):
        """Takes 440 or 470."""
        self.env["LD_LIBRARY_PATH"] = f"{self.libraries / str(version)}:{self.libraries}"

    def neighbour(self, card, mib):
        process = subprocess.Popen(
            [sys.executable, "-c", _NEIGHBOUR, str(card), str(mib)],
            env={**self.env, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._neighbours.append(process)
        assert process.stdout.readline()
        return process.pid

    def taken_by(self, pid):
        """The cards with a context, each with the most MiB that was reserved on it."""
        path = self._state / f"{pid}.json"
        cards = json.loads(path.read_text())["cards"] if path.exists() else []
        return {n: card["peak"] / MIB for n, card in enumerate(cards) if card["context"]}

    def was_touched(self):
        return any(self.taken_by(path.stem) for path in self._state.glob("*.json"))

    def stop_all(self):
        for process in self._neighbours:
            process.communicate(timeout=PATIENCE_S)
