import pytest
from replaying import InProcessTool


@pytest.fixture
def tool(tmp_path, python, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return InProcessTool(tmp_path, python)
