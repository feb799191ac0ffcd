"""Files that version 1 wrote give the figures that it gave. See tests/data/README.md."""

import csv
import io
import json
import subprocess
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[1] / "data"
GPU = DATA / "tables/v1-gpu.json"
SAMPLES = DATA / "tables/v1-samples.csv"
LABELS = DATA / "sources/v1-labels.csv"


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("method", ["physical", "gated"])
def test_a_source_model_adapts_to_the_same_watts(binary, tmp_path, method):
    source, model = DATA / f"sources/v1-{method}.json", tmp_path / "model.json"
    output_of(binary, "adapt", LABELS, "--gpu", GPU, "--from", source, "-o", model)
    rows = rows_of(output_of(binary, "predict", model, LABELS))
    expected = rows_of((DATA / f"sources/v1-{method}-adapted.csv").read_text())
    # The physical fit's own settings may improve, but what the source taught must still arrive.
    tolerance = 0.03 if method == "physical" else 1e-3
    for name in ("predicted_w", "low_w", "high_w"):
        watts = [float(row[name]) for row in expected]
        assert [float(row[name]) for row in rows] == pytest.approx(
            watts, rel=tolerance * (1 if name == "predicted_w" else 3)
        )


def test_every_key_of_a_gpu_file_is_read(binary, tmp_path):
    model = tmp_path / "model.json"
    output_of(binary, "adapt", LABELS, "--gpu", GPU, "-o", model)
    gpu = json.loads(output_of(binary, "inspect", model, "--json"))["gpu"]
    assert gpu.items() >= json.loads(GPU.read_text()).items()


def test_every_cell_of_a_sample_table_is_read(binary):
    stored = rows_of(SAMPLES.read_text())
    rows = rows_of(output_of(binary, "convert", SAMPLES))
    assert [{name: row[name] for name in stored[0]} for row in rows] == stored


def test_a_sample_table_gives_the_same_joules(binary):
    rows = rows_of(output_of(binary, "energy", SAMPLES, "--by=pod", "--idle=separate", "--csv"))
    joules = {row["pod"]: float(row["energy_j"]) for row in rows}
    stored = {"": 277.27477, 'a, "quoted" pod': 484.07837, "b": 162.42187}
    assert sum(joules.values()) == pytest.approx(sum(stored.values()))
    # With no model, the built-in prior says how much of it is idle, and that prior may improve.
    assert 0.2 < joules[""] / sum(stored.values()) < 0.5
    first, second = list(stored)[1:]
    assert joules[first] / joules[second] == pytest.approx(stored[first] / stored[second], rel=0.02)
