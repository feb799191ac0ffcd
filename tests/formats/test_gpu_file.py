"""Unknown keys in a GPU file reach the user."""

import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def misspelt(binary: Path, tmp_path: Path) -> Path:
    shown = subprocess.run([binary, "gpus", "t4", "--json"], capture_output=True, check=True)
    path = tmp_path / "mine.json"
    path.write_text(json.dumps(json.loads(shown.stdout) | {"fp64_tflop": 1, "tdp": 60}))
    return path


def test_the_command_line_names_unknown_keys(binary: Path, misspelt: Path) -> None:
    done = subprocess.run([binary, "gpus", misspelt, "--json"], capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stderr.count('ignored 2 keys that no GPU file has: "fp64_tflop", "tdp"') == 1
    misspelt.write_text(done.stdout)
    assert subprocess.run([binary, "gpus", misspelt], capture_output=True).stderr == b""


def test_python_names_unknown_keys(misspelt: Path) -> None:
    wb = pytest.importorskip("wattbridge", reason="needs the package that scripts/test builds")
    for gpu in (misspelt, json.loads(misspelt.read_text())):
        with pytest.warns(wb.WattbridgeWarning, match='"fp64_tflop", "tdp"'):
            assert wb.distance(gpu, "t4") == 0
