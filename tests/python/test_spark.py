"""Runs on a local Spark cluster of two executor processes, on loopback."""

import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

pyspark = pytest.importorskip("pyspark", reason="needs PySpark")
pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="needs Java"),
    pytest.mark.filterwarnings("ignore"),
]
ORDER = ["host", "timestamp"]


@pytest.fixture(scope="module")
def spark(wb, tmp_path_factory):
    home = tmp_path_factory.mktemp("spark")
    (home / "jars").symlink_to(Path(pyspark.__file__).parent / "jars")
    (home / "bin").symlink_to(Path(pyspark.__file__).parent / "bin")
    (home / "python").symlink_to(Path(pyspark.__file__).parent / "python")
    (home / "RELEASE").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(home))  # Workers write under it.
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", os.fspath(Path(wb.__file__).parents[1]))
        session = (
            pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.session.timeZone", "UTC")
            .config("spark.sql.warehouse.dir", home / "warehouse")
            .config("spark.sql.execution.arrow.maxRecordsPerBatch", "97")
            .getOrCreate()
        )
        yield session
        session.stop()


@pytest.fixture(scope="module")
def fleet(wb, simulated):
    """Three simulated hosts, of which one has no sensor."""
    log = wb.read(simulated / "logs/a100-pcie-40gb.csv").head(900)
    hosts = [log.assign(host="a"), log.head(500).assign(host="b")]
    hosts.append(log.assign(host="c", power_w=float("nan"), energy_j=float("nan")))
    return pd.concat(hosts, ignore_index=True)


@pytest.fixture(scope="module")
def parquet(spark, fleet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parquet")
    shuffled = fleet.sample(frac=1, random_state=0)
    for part in range(3):
        shuffled.iloc[part::3].to_parquet(folder / f"{part}.parquet", index=False)
    return spark.read.parquet(str(folder))


@pytest.mark.parametrize("aligned", [False, True])
def test_predictions_equal_those_of_one_process(wb, model, fleet, parquet, aligned):
    import wattbridge.spark

    if aligned:
        host = fleet[fleet["host"] == "a"].drop(columns="energy_j")
        model = wb.adapt(host.assign(power_w=host["power_w"].rolling(4).mean()))
    assert any(model.info["preprocessing"].values()) == aligned
    ours = (
        wattbridge.spark.predict(parquet, model, align=aligned)
        .toArrow()
        .to_pandas()
        .sort_values(ORDER)
    )
    single = model.predict(fleet)
    for column in ("predicted_w", "low_w", "high_w", "flags"):
        assert list(ours[column]) == list(single[column])


def test_energy_equals_that_of_one_process(wb, model, fleet, parquet):
    import wattbridge.spark

    options = {"by": "workload", "models": model, "price": 0.25}
    ours, single = (
        table.sort_values("workload", ignore_index=True)
        for table in (
            wattbridge.spark.energy(parquet, **options).toArrow().to_pandas(),
            wb.energy(fleet, **options),
        )
    )
    assert single["model_j"].sum() > 0
    pd.testing.assert_frame_equal(ours, single, check_dtype=False, rtol=1e-6)
