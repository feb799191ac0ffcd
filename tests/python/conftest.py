import io
import subprocess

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
