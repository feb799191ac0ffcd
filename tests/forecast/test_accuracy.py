"""The errors and the intervals with the constants that ship, on one seed and with some room."""

import json
import subprocess
import sys

import pytest
import score_forecast

MOST_ERROR = {
    "clock": (4.8, 7.2),
    "cap": (4.2, 9.5),
    "move": (11.5, 24),
    "clock-alone": (10.4, 12),
    "cap-alone": (6.3, 9.2),
    "move-alone": (15.5, 25.5),
}
# Any interval covers if it is wide enough.
MOST_HALF_WIDTH = {
    "clock": (32, 36),
    "cap": (16, 38),
    "move": (51, 95),
    "clock-alone": (38, 39),
    "cap-alone": (13, 35),
    "move-alone": (50, 88),
}


@pytest.mark.parametrize("kind", MOST_ERROR)
def test_errors_and_coverage_on_measured_runs(binary, public_data, tmp_path, kind):
    if not (public_data / "timed").is_dir():
        pytest.skip("needs the timed tables of the public data: run bench/fetch.py")
    script = [sys.executable, score_forecast.__file__, binary, "--data", public_data / "timed"]
    subprocess.run([*script, "--kind", kind, "--seeds", "0", "--json", tmp_path / "f"], check=True)
    mean = json.loads((tmp_path / "f").read_text())[kind]["mean"]
    assert mean["power"] < MOST_ERROR[kind][0]
    assert mean["time"] < MOST_ERROR[kind][1]
    assert mean["power_coverage"] > 88
    assert mean["time_coverage"] > 88
    assert mean["power_half_width"] < MOST_HALF_WIDTH[kind][0]
    assert mean["time_half_width"] < MOST_HALF_WIDTH[kind][1]
