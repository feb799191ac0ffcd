"""Times from Python go through the parser that the command line uses."""

import subprocess
from datetime import datetime

import pandas as pd
import pytest


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("timestamp,power_w\n2026-01-05 12:00:00,100\n2026-01-05 12:00:10,200\n")
    return path


@pytest.mark.parametrize("since", ["2026-01-05 12:00:05", datetime(2026, 1, 5, 12, 0, 5)])
def test_the_zone_applies_to_since(wb, log, since):
    frame = wb.read(log, since=since, time_zone="Europe/Berlin")
    assert list(frame["timestamp"]) == [pd.Timestamp("2026-01-05T11:00:10Z")]


def test_the_order_of_flags_does_not_matter(binary, log):
    command = [
        binary,
        "convert",
        log,
        "--since",
        "2026-01-05 12:00:05",
        "--time-zone",
        "Asia/Tokyo",
    ]
    assert subprocess.check_output(command, text=True).split()[1:] == ["2026-01-05T03:00:10Z,200"]


def test_labels_take_a_negative_offset(wb, log):
    assert wb.read(log, labels=log, labels_offset="-10s")["power_w"][0] == 200


@pytest.mark.parametrize(
    "times",
    [
        [1767614400000, 1767614410000],
        ["25.01.2026 12:00:00", "25.01.2026 12:00:10"],
        pd.to_datetime(["2026-01-05 12:00:00", "2026-01-05 12:00:10"]),
        pd.to_datetime(["2026-01-05 12:00:00+01:00", "2026-01-05 12:00:10+01:00"]),
    ],
)
def test_a_table_takes_the_times_that_a_file_does(wb, times):
    table = pd.DataFrame({"timestamp": times, "power_w": [100.0, 100.0]})
    assert wb.energy(table)["energy_j"].sum() == pytest.approx(1000)
