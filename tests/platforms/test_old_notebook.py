"""The cell magic on the IPython and the kernel that Colab pins."""

import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def old_packages(tmp_path, monkeypatch):
    install = [sys.executable, "-m", "uv", "--quiet", "pip", "install", "--python", sys.executable]
    pins = ["ipython==7.34.0", "ipykernel==6.17.1"]
    subprocess.run([*install, "--target", tmp_path / "site-packages", *pins], check=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))


def test_cells_are_named_and_quoted_with_and_without_the_magic(kernel):
    assert "7.34.0" in kernel.run("import IPython; print(IPython.__version__)")
    function = "def {}():\n    batch = np.ones(10**7)\n    raise KeyError\n"
    for magic, name, place in [("", "plain", "[3]:3"), ("%%tensormedic\n", "under", "[6]:4")]:
        kernel.run(magic + function.format(name))
        kernel.run(f"{name}()")
        told = kernel.run("%%tensormedic\npass")
        assert f"--> Cell In{place}, in {name}" in told
        assert "raise KeyError" in told
