"""A model with a head for each of two simulated boards."""

import pickle

import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def boards(wb, simulated):
    log = wb.read(simulated / "logs/a100-pcie-40gb.csv").head(400).drop(columns="energy_j")
    thrifty = log.assign(host="b", device_uuid="GPU-b", power_w=0.9 * log["power_w"])
    return pd.concat([log.assign(host="a", device_uuid="GPU-a"), thrifty], ignore_index=True)


@pytest.fixture(scope="module")
def fleet(wb, boards):
    return wb.adapt(boards, per_device=True)


def test_each_row_gets_its_boards_head(wb, fleet, boards):
    assert [head["device_uuid"] for head in fleet.info["heads"]] == ["GPU-a", "GPU-b"]
    watts = fleet.predict(boards).groupby("host")["predicted_w"].sum()
    assert watts["b"] / watts["a"] == pytest.approx(0.9, abs=0.01)
    joules = wb.energy(boards.drop(columns="power_w"), "host", models=fleet).set_index("host")
    assert joules["energy_j"]["b"] / joules["energy_j"]["a"] == pytest.approx(0.9, abs=0.01)


def test_it_survives_a_folder_and_a_pickle(wb, fleet, boards, tmp_path):
    fleet.save(tmp_path / "fleet")
    for copy in (wb.load(tmp_path / "fleet"), pickle.loads(pickle.dumps(fleet))):
        assert copy == fleet
        pd.testing.assert_frame_equal(copy.predict(boards), fleet.predict(boards))
    assert wb.load(tmp_path / "fleet/model.json") != fleet


def test_spark_takes_the_folder(spark, fleet, boards, tmp_path):
    import wattbridge.spark

    fleet.save(tmp_path / "fleet")
    frame = spark.createDataFrame(boards.dropna(axis="columns", how="all"))
    ours = wattbridge.spark.predict(frame, tmp_path / "fleet").toArrow().to_pandas()
    ours = ours.sort_values(["host", "timestamp"])
    assert list(ours["predicted_w"]) == list(fleet.predict(boards)["predicted_w"])
