import json
import subprocess
import sys

import fetch
import pytest


@pytest.fixture
def mirror(tmp_path):
    file = tmp_path / "mirror/someone+set/runs/a b.csv"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"1,2\n")
    digests = {"runs/a b.csv": fetch.sha256(b"1,2\n")}
    sources = [{"repository": "someone/set", "commit": "0" * 40, "sha256": digests}]
    (tmp_path / "sources.json").write_text(json.dumps(sources))
    return file


def fetch_into(folder):
    fetch.fetch_all(folder / "sources.json", folder / "mirror", folder / "upstream")
    return folder / "upstream/someone+set/runs/a b.csv"


def test_fetches_a_file_once(mirror, tmp_path):
    assert fetch_into(tmp_path).read_bytes() == b"1,2\n"
    mirror.unlink()
    assert fetch_into(tmp_path).read_bytes() == b"1,2\n"


def test_keeps_nothing_whose_hash_is_wrong(mirror, tmp_path):
    mirror.write_bytes(b"1,3\n")
    with pytest.raises(fetch.FetchError, match="SHA-256"):
        fetch_into(tmp_path)
    assert not (tmp_path / "upstream").exists()


def test_reproduces_the_sample_tables(public_data, tmp_path):
    command = [sys.executable, fetch.__file__, "--mirror", public_data / "upstream"]
    subprocess.run([*command, "--data", tmp_path], check=True)
    tables = [*public_data.glob("measured/*/*"), *public_data.glob("timed/*/*")]
    assert len(tables) == 42
    for table in tables:
        assert (tmp_path / table.relative_to(public_data)).read_bytes() == table.read_bytes()
    for name in ("measured/tasks.json", "timed/tasks.json"):
        ours, theirs = (
            json.loads((folder / name).read_text()) for folder in (tmp_path, public_data)
        )
        assert list(ours.items()) == list(theirs.items())
