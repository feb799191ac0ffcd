"""Logs through the program: real ones against a plain reading of them here, and long streams."""

import csv
import gzip
import io
import json
import math
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def logs(public_data):
    if not (public_data / "logs").is_dir():
        pytest.skip(
            "needs logs/ in the public data; docs/how-it-works/accuracy.md says where they are from"
        )
    return public_data / "logs"


def run(*command, stdin=None):
    return subprocess.run(command, input=stdin, check=True, capture_output=True, text=True).stdout


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), skipinitialspace=True))


def assert_same(rows, column, cells, scale=1.0):
    expected = [-1 if cell in ("", "N/A") else float(cell) * scale for cell in cells]
    found = [float(row[column]) if row[column] else -1 for row in rows]
    assert len(found) == len(expected)
    assert all(map(math.isclose, found, expected)), column


def test_every_log_converts_and_then_stays_as_it_is(binary, logs):
    for path in [*logs.iterdir(), *logs.glob("[!ah]*/*")]:
        table = run(binary, "convert", path)
        assert table.count("\n") > 1
        assert run(binary, "convert", "-", stdin=table) == table, path


def test_dmon_values(binary, logs):
    fields = {"POWER": "power_w", "SMACT": "sm_active", "DRAMA": "dram_active"}
    fields |= {"PCIRX": "pcie_rx_bytes", "GPUTL": "gpu_util"}
    runs = [(path, 0.05) for path in logs.glob("dcgmi-dmon/*")]
    for path, interval in runs + [(path, 0.02) for path in logs.glob("a100-spec-raw/*-960-*")]:
        raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        lines = raw.decode().splitlines()
        names = lines[0].split("Entity")[1].split()
        cells = [line.split()[2:] for line in lines if line.split()[:1] == ["GPU"]]
        rows = rows_of(run(binary, "convert", path, "--keep-dropouts"))
        for field, column in fields.items():
            assert_same(rows, column, [row[names.index(field)] for row in cells])
        assert_same(rows, "energy_j", [row[names.index("TOTEC")] for row in cells], 1e-3)
        assert float(rows[1]["elapsed_s"]) == pytest.approx(interval, rel=0.04)


def test_an_authors_own_table(binary, logs):
    path = logs / "h100-llm/i4_telemetry.csv.gz"
    source = rows_of(gzip.decompress(path.read_bytes()).decode())
    rows = rows_of(run(binary, "convert", path))
    for column, heading, scale in [
        ("device", "gpu", 1),
        ("power_w", "power_w", 1),
        ("energy_j", "energy_mj", 1e-3),
        ("gpu_util", "gpu_util_pct", 1),
        ("nvlink_rx_bytes", "nvlink_rx_bytes_s", 1),
    ]:
        assert_same(rows, column, [row[heading] for row in source], scale)
    summary = json.loads(run(binary, "inspect", path, "--json"))
    assert summary["gpus"] == [{"name": source[0]["gpu_model"], "devices": 8}]
    assert summary["sensor"] == {"window_s": 1, "lag_s": 0}
    assert summary["interval_s"] == pytest.approx(0.1, rel=0.02)


def test_a_model_of_raw_logs_holds_on_other_applications(binary, public_data, logs, tmp_path):
    runs = sorted((logs / "a100-spec-raw").iterdir())
    model = tmp_path / "model.json"
    gpu = public_data / "measured/spec/a100.json"
    run(binary, "adapt", *runs[:42], "--gpu", gpu, "-o", model)
    assert json.loads(run(binary, "evaluate", model, *runs[42:], "--json"))["mape_percent"] < 6


def test_inspect_says_what_to_turn_on(binary):
    log = "#Entity POWER SMACT SACLK\nID\nGPU 0 50.000 0.100 1410\nGPU 1 60.000 0.200 1410\n"
    report = run(binary, "inspect", "-", stdin=log)
    for phrase in ["dcgmi dmon", "2 devices", "SACLK", "add the fields 100,203,204,1001,1003"]:
        assert phrase in report


def test_rows_come_out_while_the_pipe_is_still_open(binary):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["timeout", "60", binary, "convert", "-"], **pipes) as process:
        process.stdin.write("power_w\n50\n")
        process.stdin.flush()
        assert [process.stdout.readline(), process.stdout.readline()] == ["power_w\n", "50\n"]


def test_memory_does_not_grow_with_the_log(binary):
    """A table of these five million rows would take 180 MB."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([binary, "convert", "-"], **pipes) as process:
        process.stdin.write(b"#Entity POWER SMACT TOTEC\n")
        for _ in range(50):
            process.stdin.write(b"GPU 0 50.000 0.100 5\n" * 100_000)
        status = Path(f"/proc/{process.pid}/status").read_text()
    assert process.returncode == 0
    assert int(status.split("VmHWM:")[1].split()[0]) < 100 * 1024
