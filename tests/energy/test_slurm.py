"""What sacct's jobs pay, beyond the cases in test_cases.py."""

import json
import subprocess

import pytest

START = 1_772_359_200


@pytest.fixture
def energy(binary, tmp_path):
    """Joules by the first name of `by`, for two boards at 300 and 100 W over 100 s."""
    rows = [
        f"{START + s},n1,{k},{watts},0.5\n"
        for s in range(101)
        for k, watts in enumerate((300, 100))
    ]
    (tmp_path / "log.csv").write_text("timestamp,host,device,power_w,gr_active\n" + "".join(rows))

    def run(jobs, by="job"):
        lines = [f"{k + 1}|{START}|{START + 100}|{job}\n" for k, job in enumerate(jobs)]
        (tmp_path / "jobs.txt").write_text(
            "JobID|Start|End|NodeList|AllocTRES|Account\n" + "".join(lines)
        )
        flags = ["--sacct", "jobs.txt", "--by", by, "--idle", "spread", "--json"]
        done = subprocess.run(
            [binary, "energy", "log.csv", *flags], cwd=tmp_path, capture_output=True, text=True
        )
        if done.returncode:
            return done.stderr
        return {
            group[by] or group["share"]: [group[key] for key in ("low_j", "energy_j", "high_j")]
            for group in json.loads(done.stdout)["groups"]
        }

    return run


def test_a_job_with_one_gpu_of_two_may_have_had_either(energy):
    found = energy(["n1|gres/gpu=1|a"])
    assert found["1"] == pytest.approx([10_000, 20_000, 30_000])
    assert sum(joules[1] for joules in found.values()) == pytest.approx(40_000)


def test_an_account_with_all_the_gpus_is_certain(energy):
    found = energy(["n1|gres/gpu=1|physics", "n1|gres/gpu=1|physics"], by="account")
    assert found == {"physics": pytest.approx([40_000] * 3)}


def test_shards_pay_by_their_number(energy):
    found = energy(["n1|gres/shard=3|a", "n1|gres/shard=1|b"])
    assert found["1"][1] == pytest.approx(3 * found["2"][1])


def test_huge_node_lists_are_refused(energy):
    assert "5,000,000 nodes" in energy(["n[1-99999]|gres/gpu=99999|a"] * 300)
