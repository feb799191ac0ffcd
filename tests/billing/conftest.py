import subprocess

import pandas as pd
import pytest


@pytest.fixture
def bill(binary, tmp_path):
    """Runs `report` into bill/, and returns its tenants, or else the error."""

    def run(*arguments):
        done = subprocess.run(
            [binary, "report", *arguments, "-o", "bill"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        return done.stderr if done.returncode else pd.read_csv(tmp_path / "bill/tenants.csv")

    return run


@pytest.fixture
def log(tmp_path):
    """Friday and Saturday on two hosts. Vision works at 300 W, and search holds an idle 50 W."""
    times = pd.date_range("2026-03-06", "2026-03-08", freq="1min", tz="UTC")
    boards = {"a": ("vision", 300, 0.8), "b": ("search", 50, 0), "c": ("", 40, 0)}
    rows = [
        (
            time,
            "n2" if device == "c" else "n1",
            device,
            name,
            name and name + "-0",
            watts,
            busy,
            300,
        )
        for time in times
        for device, (name, watts, busy) in boards.items()
    ]
    names = [
        "timestamp",
        "host",
        "device",
        "namespace",
        "pod",
        "power_w",
        "gr_active",
        "power_limit_w",
    ]
    pd.DataFrame(rows, columns=names).to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"
