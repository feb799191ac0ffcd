import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def cli(binary):
    """Runs the command line, and returns its CSV output as a DataFrame if there is any."""

    def run(*arguments):
        out = subprocess.run([binary, *arguments], check=True, stdout=subprocess.PIPE).stdout
        return pd.read_csv(io.BytesIO(out)) if out else None

    return run


@pytest.fixture(scope="session")
def v100(wb, simulated):
    return wb.read(simulated / "v100-pcie.csv")


@pytest.fixture(scope="session")
def a100(wb, simulated):
    return wb.read(simulated / "a100-pcie-40gb.csv")


@pytest.fixture(scope="session")
def source(wb, v100):
    return wb.train(v100, "v100-pcie")


@pytest.fixture(scope="session")
def model(wb, source, a100):
    return wb.adapt(a100, "a100-pcie-40gb", source)


@pytest.fixture(scope="session")
def spark(wb, tmp_path_factory):
    """A local cluster of two executor processes, on loopback."""
    pyspark = pytest.importorskip("pyspark", reason="needs PySpark")
    if not shutil.which("java"):
        pytest.skip("needs Java")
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
