import os
import pickle
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

A100 = "a100-pcie-40gb"
WATTS = ["predicted_w", "low_w", "high_w"]
pytestmark = pytest.mark.filterwarnings("ignore:outside what", "ignore:no activity in")


@pytest.mark.parametrize("method", ["physical", "gated"])
def test_results_match_the_command_line(wb, cli, simulated, v100, a100, tmp_path, method):
    source, target = simulated / "v100-pcie.csv", simulated / f"{A100}.csv"
    cli("train", source, "--gpu", "v100-pcie", "--method", method, "-o", tmp_path / "s.json")
    cli("adapt", target, "--gpu", A100, "--from", tmp_path / "s.json", "-o", tmp_path / "m.json")

    model = wb.adapt(a100, A100, wb.train(v100, "v100-pcie", method=method))
    (tmp_path / "ours.json").write_text("mine")
    with pytest.raises(wb.UsageError, match="not a model"):
        model.save(tmp_path / "ours.json")
    model.save(tmp_path / "ours.json", overwrite=True)
    assert (tmp_path / "ours.json").read_text() == (tmp_path / "m.json").read_text()
    theirs = cli("predict", tmp_path / "m.json", target)
    assert model.predict(a100)[WATTS].equals(theirs[WATTS])


def test_suggests_the_command_lines_rows_under_the_callers_index(wb, cli, a100, tmp_path):
    unlabelled = a100.drop(columns="power_w")
    unlabelled.to_csv(tmp_path / "pool.csv", index=False)
    theirs = cli("suggest", tmp_path / "pool.csv", "--gpu", A100, "-n", "5")
    ours = wb.suggest(unlabelled.set_index(unlabelled.index + 1001), 5, A100)
    assert list(ours.index) == list(theirs["row"] + 1000)


def test_takes_pandas_numpy_and_arrow(model, a100):
    expected = model.predict(a100)[WATTS]
    numbers = a100.select_dtypes("number")
    for table in (
        pa.Table.from_pandas(a100),
        pa.RecordBatch.from_pandas(a100),
        numbers.to_records(index=False),
        {name: column.to_numpy() for name, column in numbers.items()},
        a100.convert_dtypes(),
    ):
        assert model.predict(table)[WATTS].equals(expected)


def test_reads_times_and_identity_from_a_log(wb, tmp_path):
    (tmp_path / "smi.csv").write_text(
        "timestamp, index, power.draw [W], utilization.gpu [%]\n"
        "2026/01/02 03:04:05.250, 0, 71.5 W, 40 %\n"
        "2026/01/02 03:04:06.250, 0, [N/A], 50 %\n"
    )
    frame = wb.read(tmp_path / "smi.csv")
    assert frame["timestamp"][0] == pd.Timestamp("2026-01-02T03:04:05.250Z")
    assert list(frame["device"]) == ["0", "0"]
    np.testing.assert_array_equal(frame["power_w"], [71.5, np.nan])


def test_explains_and_answers_what_if(model, a100):
    parts = model.predict(a100, explain=True)
    total = parts[["idle_w", "compute_w", "memory_w", "transfer_w"]].sum(axis=1)
    np.testing.assert_allclose(total, parts["predicted_w"], atol=0.005)
    slow, fast = (model.predict(a100, set={"sm_clock_mhz": mhz}) for mhz in (800, 1300))
    assert slow["predicted_w"].mean() < fast["predicted_w"].mean()


def test_a_cap_holds_the_upper_bound_unless_told_otherwise(wb, model, a100):
    sure, even = (model.predict(a100, max_power=170, confidence=c) for c in (None, 0.5))
    assert all((sure["high_w"] <= 170) | sure["flags"].str.contains("over_power"))
    assert sure["sm_clock_mhz"].mean() < even["sm_clock_mhz"].mean()
    with pytest.raises(wb.UsageError, match="under 1"):
        model.predict(a100, max_power=170, confidence=1)


def test_evaluates(model, a100):
    evaluation = model.evaluate(a100)
    errors = (model.predict(a100)["predicted_w"] / a100["power_w"] - 1).abs()
    assert evaluation.mape_percent == pytest.approx(100 * errors.mean(), abs=1e-3)
    assert evaluation.workloads["rows"].sum() == len(a100)


def test_pickles(model, a100):
    copy = pickle.loads(pickle.dumps(model))
    assert copy == model
    assert copy.predict(a100).equals(model.predict(a100))


def test_raises_ordinary_exceptions(wb, model, a100, tmp_path):
    with pytest.raises(FileNotFoundError):
        wb.load(tmp_path / "absent.json")
    with pytest.raises(ValueError, match="Near matches"):
        wb.train(a100, "a100")
    with pytest.raises(wb.UsageError, match="one of"):
        wb.train(a100, A100, method="magic")
    with pytest.raises(wb.Error, match=r"row 1: sm_active is 87\.5"):
        model.predict(a100.assign(sm_active=87.5))
    with pytest.raises(wb.Error, match="column sm_active"):
        model.predict(a100.assign(sm_active="busy"))
    with pytest.raises(TypeError, match="named columns"):
        model.predict(np.zeros((3, 18)))


def test_warns_at_the_callers_line_of_ignored_columns(wb, model, a100):
    with pytest.warns(wb.WattbridgeWarning, match="SM_ACTIVE") as caught:
        model.predict(a100.assign(SM_ACTIVE=0.5))
    assert caught[0].filename == __file__


def test_releases_the_gil(wb, tmp_path):
    """A reader blocked on a pipe would keep its writer out for good if it held the GIL."""
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Timer(0.2, pipe.write_text, ["gpu_util\n40\n"])
    writer.start()
    assert list(wb.read(pipe)["gpu_util"]) == [40]
    writer.join()


def test_takes_a_gpu_as_datasheet_values(wb):
    t4 = wb.gpus().loc["t4"].to_dict()
    assert wb.distance(t4, "v100-pcie") == pytest.approx(0.7155, abs=1e-4)


def test_takes_the_users_xgboost_model_as_base(wb, cli, simulated, v100, tmp_path):
    xgboost = pytest.importorskip("xgboost")
    encoded = cli("encode", simulated / "v100-pcie.csv", "--gpu", "v100-pcie")
    inputs = encoded.drop(columns=["workload", "power_w"]).iloc[:, ::-1]
    for depth in (4, 8):
        theirs = xgboost.XGBRegressor(n_estimators=20, max_depth=depth, n_jobs=1)
        theirs.fit(inputs, encoded["power_w"]).save_model(tmp_path / "base.json")
        with pytest.warns(wb.WattbridgeWarning, match="your base"):
            ours = wb.train(v100, "v100-pcie", base_model=tmp_path / "base.json")
        np.testing.assert_allclose(
            ours.predict(v100)["predicted_w"],
            np.minimum(theirs.predict(inputs), v100["power_limit_w"]),
            atol=1e-3,
        )


def test_energy_matches_the_command_line(wb, cli, simulated):
    log = simulated / "logs/t4.csv"
    theirs = cli("energy", log, "--by", "workload", "--price", "0.3", "--csv")
    ours = wb.energy(wb.read(log), "workload", price=0.3)
    assert list(ours.columns) == list(theirs.columns)
    np.testing.assert_allclose(ours["energy_j"], theirs["energy_j"], rtol=1e-6)


def test_study_takes_a_factory_for_the_users_regressor(wb, v100, a100, tmp_path):
    from sklearn.tree import ExtraTreeRegressor

    made = []

    def factory():
        made.append(ExtraTreeRegressor())
        return made[-1]

    def run(threads, base=factory):
        return wb.study(
            wb.Platform(v100, "v100-pcie"),
            wb.Platform(a100, A100),
            base=base,
            split="workloads",
            repeats=2,
            ablations=False,
            curve_percents=(),
            curve_counts=(),
            threads=threads,
        )

    study = run(threads=2)
    assert "sm_count" in made[-1].feature_names_in_
    assert study.runs.equals(run(threads=1).runs)
    study.save(tmp_path / "study")
    study.save(tmp_path / "study")
    (tmp_path / "study/results.csv").write_text("mine")
    with pytest.raises(wb.UsageError, match="not from a study"):
        study.save(tmp_path / "study")
    study.save(tmp_path / "study", overwrite=True)
    assert "ExtraTreeRegressor" in (tmp_path / "study/report.html").read_text()
    with pytest.raises(ValueError, match="max_depth"):
        run(threads=2, base=lambda: ExtraTreeRegressor(max_depth=-1))


def test_a_model_refuses_another_part_unless_told_which(wb):
    cases = Path(__file__).parents[1] / "cases/models"
    model = wb.train(cases / "t4.csv")
    with pytest.raises(wb.Error, match="H100"):
        model.predict(cases / "h100.csv")
    assert model.predict(cases / "h100.csv", gpu="h100-sxm5").predicted_w.min() > 300
    assert model.predict(cases / "h100.csv", gpu="t4").predicted_w.max() < 75
