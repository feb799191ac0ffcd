"""`energy` shows the notes that could change a reader's mind, and keeps the rest for --verbose."""

import json
import subprocess

import pytest

HEADER = "timestamp, pstate, utilization.gpu [%], power.draw [W]\n"


@pytest.fixture
def energy(binary, tmp_path):
    def run(*flags, hole=None):
        rows = [[f"2026/03/02 09:00:{second:02}.000", "P0", "90", "200"] for second in range(20)]
        if hole:
            rows[9][hole] = "[N/A]"
        (tmp_path / "log.csv").write_text(HEADER + "".join(", ".join(row) + "\n" for row in rows))
        command = [binary, "energy", tmp_path / "log.csv", *flags]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    return run


def test_a_plain_file_gets_only_its_answer(energy):
    done = energy()
    assert (done.stderr, done.stdout.split()[-6]) == ("", "3800")


def test_verbose_and_the_json_have_every_note(energy):
    shown = [line.removeprefix("note: ") for line in energy("--verbose").stderr.splitlines()]
    assert shown == json.loads(energy("--json").stdout)["notes"]
    assert [note.split()[0] for note in shown] == ["read", "ignored", "no", "took", "the"]


def test_a_missing_value_is_told_only_if_the_answer_uses_it(energy):
    assert energy(hole=2).stderr == ""
    assert "1 placeholder as missing: power_w" in energy(hole=3).stderr


def test_an_assumed_zone_is_told_where_it_picks_the_rows(energy):
    assert "as UTC" in energy("--since", "2026-03-02T09:00:05").stderr
