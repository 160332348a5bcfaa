import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def datasets():
    return Path(__file__).parents[2] / "datasets"


@pytest.fixture
def command():
    def run(*words):
        line = [sys.executable, "-m", "logitlab", *map(str, words)]
        return subprocess.run(line, check=True, capture_output=True, text=True).stdout

    return run
