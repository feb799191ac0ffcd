import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data, looked for in the same places as the C++ tests do."""
    chosen = os.environ.get("WATTBRIDGE_DATA")
    for folder in [Path(chosen)] if chosen else [ROOT / "data", ROOT / "../shared/data"]:
        if (folder / "measured").is_dir():
            return folder
    pytest.skip("needs the public data: run bench/fetch.py or set WATTBRIDGE_DATA")


@pytest.fixture(scope="session")
def binary():
    return ROOT / "build" / "wattbridge"


@pytest.fixture(scope="session")
def simulated(binary, tmp_path_factory):
    """A small simulated set: ID.csv and ID.json for four GPUs, and a timed log in logs/ID.csv."""
    folder = tmp_path_factory.mktemp("simulated")
    subprocess.run([binary, "simulate", "--samples", "210", "-o", folder], check=True)
    return folder
