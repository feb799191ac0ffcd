"""scripts/hardware-check on the simulated node."""

import tarfile
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "hardware-check"


def verdicts(done):
    return {line.split()[1]: line.split()[0] for line in done.stdout.splitlines()[:-1]}


def test_every_check_passes_and_the_logs_are_kept(gpu_node, tmp_path):
    done = gpu_node("hopper").run(SCRIPT, "--scale", "0.2", "-o", "logs.tar.gz", check=False)
    names = ["doctor", "stress", "record", "calibrate", "unseen", "sharing"]
    assert verdicts(done) == dict.fromkeys(names, "pass"), done.stdout
    assert done.returncode == 0
    with tarfile.open(tmp_path / "logs.tar.gz") as archive:
        kept = {name.removeprefix("hardware-check/") for name in archive.getnames()}
    assert kept >= {"summary.txt", "log.txt", "logger.csv", "sharing.csv", "model/model.json"}


def test_a_failure_is_named_and_no_archive_is_replaced(gpu_node, tmp_path):
    node = gpu_node("hopper no-cuda")
    done = node.run(SCRIPT, "-o", "logs.tar.gz", check=False)
    assert done.returncode == 1
    assert "FAIL  stress     error: cannot start CUDA" in done.stdout
    assert verdicts(done)["sharing"] == "skip"
    before = (tmp_path / "logs.tar.gz").read_bytes()
    assert "File exists" in node.run(SCRIPT, "-o", "logs.tar.gz", check=False).stderr
    assert (tmp_path / "logs.tar.gz").read_bytes() == before
