"""One input gives the same joules, or the same refusal, by every route.

The daemon's joules are held to the same figures in tests/serve/parity_test.cpp, with a set clock.
"""

import io
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore")

TESTS = Path(__file__).parents[1]
CASES = TESTS / "cases"
INPUTS = sorted(
    [
        *(path for path in CASES.glob("*/*") if path.parent.name != "slurm"),
        *CASES.glob("slurm/*.csv"),
        *TESTS.glob("fuzz/seeds/*/*"),
        *TESTS.glob("data/**/*.csv"),
        *TESTS.glob("../../shared/cases/models/capped-*.csv"),
    ]
)
FIGURES = ["energy_j", "low_j", "high_j", "seconds", "gap_s"]
HEADER = "timestamp,host,device,device_uuid,gpu,power_w,gr_active,sm_active,dram_active\n"
PART = "NVIDIA A100-PCIE-40GB"


def cause(message):
    """The first line of an error."""
    return re.sub(r"^error: ", "", str(message)).splitlines()[0]


def on_command_line(binary, *arguments):
    done = subprocess.run([binary, "energy", *arguments, "--csv"], capture_output=True, text=True)
    assert done.returncode in (0, 1, 2), done.stderr
    if done.returncode:
        return cause(done.stderr[done.stderr.index("error: ") :])
    return pd.read_csv(io.StringIO(done.stdout))


def outcome(wb, call):
    try:
        return call()
    except wb.Error as error:
        return cause(error)


def assert_same(ours, theirs):
    if isinstance(ours, str) or isinstance(theirs, str):
        assert str(ours) == str(theirs)
    else:
        pd.testing.assert_frame_equal(ours[FIGURES], theirs[FIGURES], check_dtype=False, rtol=1e-9)


def write_log(path, rows):
    path.write_text(HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def invented(tmp_path_factory):
    """Inputs on which the routes once differed."""
    folder, start = tmp_path_factory.mktemp("parity"), 1_800_000_000
    logs = {
        "false-zeros": [
            (start + k, "n1", 0, "", PART, "", 0.9, 0 if k % 3 == 1 else 0.8, 0.3) for k in range(9)
        ],
        "blank-counters": [
            (start + k / 4, "n1", 0, "", PART, "", 0.9, "" if k % 2 else 0.8, 0.3) for k in range(9)
        ],
        "moving-uuid": [
            (start + k, f"pod-{k // 5}", 0, "GPU-a", PART, 100, 0.9, 0.8, 0.3) for k in range(11)
        ],
    }
    return {name: write_log(folder / f"{name}.csv", rows) for name, rows in logs.items()}


@pytest.mark.parametrize("by", ["device", "pod"])
@pytest.mark.parametrize("path", INPUTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_input(wb, binary, path, by):
    expected = on_command_line(binary, path, "--by", by)
    assert_same(outcome(wb, lambda: wb.energy(path, by)), expected)
    if not path.with_suffix(".json").exists():  # A DataFrame has no file beside it.
        assert_same(outcome(wb, lambda: wb.energy(wb.read(path), by)), expected)


@pytest.mark.parametrize("zone", ["", "Europe/Berlin"])
@pytest.mark.parametrize("jobs", ["zoned-jobs.txt", "zoneless-jobs.txt"])
@pytest.mark.parametrize("log", ["zoned.csv", "zoneless.csv"])
def test_jobs_and_zones(wb, binary, log, jobs, zone):
    log, jobs = CASES / "slurm" / log, CASES / "slurm" / jobs
    expected = on_command_line(binary, log, "--sacct", jobs, *["--time-zone", zone] * bool(zone))
    is_guess = not zone and log.name.startswith("zoned") != jobs.name.startswith("zoned")
    assert isinstance(expected, str) == is_guess
    for data in (log, wb.read(log, time_zone=zone)):
        assert_same(outcome(wb, lambda d=data: wb.energy(d, sacct=jobs, time_zone=zone)), expected)


def test_two_unnamed_nodes_are_two_boards(wb, binary):
    paths = [CASES / "time/node-a.csv", CASES / "time/node-b.csv"]
    for table in (on_command_line(binary, *paths), wb.energy(paths), wb.energy(wb.read(paths))):
        assert table["energy_j"].sum() == pytest.approx(16_000)


@pytest.mark.parametrize("name", ["false-zeros", "blank-counters"])
def test_energy_is_the_sum_of_predictions(wb, binary, cli, model, invented, name, tmp_path):
    path, saved = invented[name], tmp_path / "model.json"
    model.save(saved)
    predicted, raw = cli("predict", saved, path), pd.read_csv(path)
    assert list(model.predict(raw)["predicted_w"]) == list(predicted["predicted_w"])
    joules = (predicted["predicted_w"] * raw["timestamp"].diff()).sum()
    for table in (on_command_line(binary, path, "--model", saved), wb.energy(raw, models=model)):
        assert table["energy_j"].sum() == pytest.approx(joules, abs=0.01)


def test_keep_dropouts_turns_cleaning_off_on_every_route(wb, binary, invented):
    path = invented["false-zeros"]
    kept = on_command_line(binary, path, "--keep-dropouts")
    assert kept["energy_j"].sum() < on_command_line(binary, path)["energy_j"].sum()
    assert_same(wb.energy(path, keep_dropouts=True), kept)
    assert_same(wb.energy(wb.read(path, keep_dropouts=True)), kept)
    assert_same(wb.energy(pd.read_csv(path), keep_dropouts=True), kept)


def test_a_sample_on_spark(wb, binary, spark, invented, source, tmp_path):
    import wattbridge.spark

    def on_spark(path, **options):
        frame = spark.createDataFrame(wb.read(path, keep_dropouts=True)).repartition(2)
        return wattbridge.spark.energy(frame, "pod", **options).toArrow().to_pandas()

    sample = ["boards/uuid-on-some-rows.csv", "counter/slower-than-rows.csv", "time/overlap"]
    for path in [*invented.values(), *(CASES / name for name in sample)]:
        assert_same(on_spark(path), on_command_line(binary, path, "--by", "pod"))

    one_row = write_log(tmp_path / "one.csv", [(1_800_000_000, "n", 0, "", PART, 90, 1, 1, 1)])
    assert_same(outcome(wb, lambda: on_spark(one_row)), on_command_line(binary, one_row))
    with pytest.raises(Exception, match="no --model fits any board"):
        on_spark(invented["false-zeros"], models=source)
