"""Who can read what the daemon knows."""

import http.client
import shutil
import subprocess
from pathlib import Path

import pytest
from serve_rig import Daemon, Exporter, series, wait_for

STORED = Path(__file__).resolve().parents[1] / "data"


@pytest.fixture
def command(binary):
    exporter = Exporter()
    exporter.page = lambda: series({"power_w": 100, "sm_active": 0.5})
    yield [binary, "serve", "--exporter", exporter.url, "--listen", "127.0.0.1:0"]
    exporter.server.shutdown()


@pytest.fixture
def start(command, tmp_path):
    started = []

    def run(*flags):
        started.append(Daemon([*command, "--interval", "50ms", *flags], tmp_path / "log"))
        started[0].wait_listening()
        wait_for(lambda: started[0].status("/readyz") == 200)
        return started[0]

    yield run
    started[0].process.terminate()
    started[0].process.wait()


@pytest.mark.parametrize("earlier", [False, True])
def test_the_state_is_its_owners_alone(start, tmp_path, earlier):
    state = tmp_path / "state"
    if earlier:
        shutil.copytree(STORED / "state/v1", state)
    start("--state", state)
    wait_for((state / "energy.jsonl").exists)
    kept = [state, *(path for path in state.rglob("*") if path.suffix != ".tmp")]
    assert [path for path in kept if path.stat().st_mode & 0o077] == []


def test_a_folder_that_holds_other_things_keeps_its_mode(start, tmp_path):
    tmp_path.chmod(0o755)
    start("--state", tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_a_model_in_the_state_is_not_taken_as_an_input(command, tmp_path):
    (tmp_path / "models").mkdir()
    model = shutil.copy(STORED / "models/v1-physical.json", tmp_path / "models/GPU-0.json")
    command += ["--model", model, "--state", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert "is an input" in done.stderr


def test_loopback_answers_only_its_own_names(start):
    port = start().port
    for host, status in {f"localhost:{port}": 200, "[::1]": 200, "site.example": 403}.items():
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/metrics", headers={"Host": host})
        assert connection.getresponse().status == status
        connection.close()
