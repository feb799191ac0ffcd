"""What an output may replace, and what messages and terminals are shown."""

import os
import pty
import shutil
import subprocess

import pytest

LOG = "elapsed_s,workload,power_w\n0,a,100\n1,a,100\n2,a,100\n"
MINE = "my own file\n"


@pytest.fixture(scope="module")
def prepared(binary, simulated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    for name in ("t4.csv", "t4.json", "v100-pcie.csv", "v100-pcie.json"):
        shutil.copy(simulated / name, folder)
    subprocess.run([binary, "train", "t4.csv", "-o", "m.json"], cwd=folder, check=True)
    for name in ("log.csv", "meter.csv", "d/a.csv", "elsewhere/b.csv"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(LOG)
    shutil.copy(folder / "t4.json", folder / "d/a.json")
    (folder / "mine.txt").write_text(MINE)
    return folder


@pytest.fixture
def shell(binary, prepared, tmp_path):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    env = {**os.environ, "PATH": f"{binary.parent}:{os.environ['PATH']}"}

    def run(command, status=0):
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("setup", "arguments"),
    [
        ("", "energy log.csv -o log.csv"),
        ("", "energy log.csv --model m.json -o m.json"),
        ("", "energy log.csv --labels meter.csv -o meter.csv"),
        ("", "energy log.csv --sacct mine.txt -o mine.txt"),
        ("", "energy log.csv --gpu t4.json -o t4.json"),
        ("", "energy d -o d/a.csv"),
        ("", "energy d -o d/a.json"),
        ("", "energy - -o log.csv < log.csv"),
        ("", "convert log.csv >> log.csv"),
        ("", "convert log.csv -o /dev/stdout >> log.csv"),
        ("", "convert log.csv --token-file mine.txt -o mine.txt"),
        ("", "convert log.csv --ca-file mine.txt -o mine.txt"),
        ("ln log.csv hard.csv", "convert log.csv -o hard.csv"),
        ("ln -s log.csv soft.csv", "convert log.csv -o soft.csv"),
        ("ln -s ../log.csv d/l.csv", "convert d -o log.csv"),
        ("", "predict m.json t4.csv -o t4.json"),
        ("", "predict m.json t4.csv --base-from mine.txt -o mine.txt"),
        ("", "evaluate m.json t4.csv --report m.json"),
        ("", "encode t4.csv --peaks log.csv -o log.csv"),
        ("", "suggest t4.csv -n 1 --from m.json -o m.json"),
        ("", "train t4.csv -o t4.csv --overwrite"),
        ("", "adapt t4.csv --from m.json --head-only -o m.json"),
        ("", "record -o mine.txt --overwrite -- cat mine.txt"),
        ("", "record -o mine.txt --overwrite -- true --data=mine.txt"),
        ("", "record -o mine.txt --overwrite -- cat < mine.txt"),
        ("", "simulate --gpu t4.json -o . --overwrite"),
        ("cp t4.csv results.csv", "study --source results.csv --target t4.csv -o . --overwrite"),
        ("cp t4.json samples.json", "calibrate --gpu samples.json -o . --overwrite"),
    ],
)
def test_an_input_is_never_replaced(shell, tmp_path, setup, arguments):
    shell(setup)
    before = contents(tmp_path)
    assert "is an input" in shell(f"wattbridge {arguments}", 2).stderr
    assert contents(tmp_path) == before


def test_the_base_of_a_head_is_an_input(shell, tmp_path):
    shell("wattbridge train v100-pcie.csv --method gated -o base.json")
    shell("wattbridge adapt t4.csv --from base.json --head-only -o head.json")
    before = contents(tmp_path)
    for arguments in ("predict head.json t4.csv", "adapt t4.csv --from head.json"):
        assert "is an input" in shell(f"wattbridge {arguments} -o base.json", 2).stderr
    assert contents(tmp_path) == before


def test_a_new_log_does_not_land_in_an_input_folder(shell):
    shell("ln -s ../elsewhere d/linked; ln -s d alias; mkdir d/empty")
    for output in ("d/all.csv", "alias/all.csv", "d/empty/all.csv", "d/linked/all.csv"):
        assert "in an input folder" in shell(f"wattbridge convert d -o {output}", 2).stderr
    shell("rm d/linked; wattbridge energy d --json -o d/energy.json")
    shell("wattbridge convert d -o d/../all.csv")


def test_a_model_replaces_only_a_model(shell, tmp_path):
    assert "--overwrite" in shell("wattbridge train -o log.csv t4.csv", 2).stderr
    assert (tmp_path / "log.csv").read_text() == LOG
    shell("wattbridge train -o log.csv t4.csv --overwrite && cmp log.csv m.json")
    shell("wattbridge adapt v100-pcie.csv --from m.json -o m.json && ! cmp log.csv m.json")
    shell("head -c 100 m.json > cut.json; wattbridge train t4.csv -o cut.json")


def test_a_recording_replaces_nothing(shell, tmp_path):
    assert "is not empty" in shell("wattbridge record -o log.csv -- true", 2).stderr
    assert (tmp_path / "log.csv").read_text() == LOG


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("simulate --gpu t4 --samples 20", ["t4.csv", "t4.json", "logs/t4.csv"]),
        (
            "study --source v100-pcie.csv --target t4.csv --no-ablations --repeats 1"
            " --split rows --curve-percents none --curve-counts none",
            ["results.csv", "results.json", "report.html"],
        ),
    ],
)
def test_a_folder_is_rewritten_only_by_the_command_that_filled_it(shell, tmp_path, command, names):
    command = f"wattbridge {command} -o out"
    shell(f"{command} && {command} --seed 1")
    for name in names:
        (tmp_path / "out" / name).write_text(MINE)
        before = contents(tmp_path)
        assert f"{name} is not" in shell(command, 2).stderr
        assert contents(tmp_path) == before
        shell(f"{command} --overwrite")
        assert (tmp_path / "out" / name).read_text() != MINE


@pytest.mark.parametrize("output", ["/dev/stdout >>", "/dev/fd/3 3>>", "/proc/self/fd/1 >>"])
def test_a_descriptor_is_written_to(shell, tmp_path, output):
    shell(f"wattbridge convert log.csv -o {output} mine.txt")
    assert (tmp_path / "mine.txt").read_text() == MINE + shell("wattbridge convert log.csv").stdout


def test_a_killed_run_leaves_no_temporary_file(binary, tmp_path):
    command = [binary, "convert", "-", "-o", "out.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path, bufsize=0) as process:
        # Far more than a pipe holds, so the output is open by the time that this returns.
        process.stdin.write(b"sm_active,power_w\n" + b"0.5,100\n" * 2_000_000)
        process.kill()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "arguments",
    [
        "convert {} --since 1h --name-pattern '{{workload}}-x'",
        "convert log.csv --labels {}",
        "convert {}",
        "gpus {}",
        "gpus a b {}",
        "predict {} log.csv",
        "{}",
    ],
)
@pytest.mark.parametrize(
    "url",
    ["http://me:hunter2@127.0.0.1:1", "me:hunter2@127.0.0.1:1", "http://127.0.0.1:1?t=hunter2"],
)
def test_no_error_shows_a_password(shell, arguments, url):
    message = shell("! wattbridge " + arguments.format(f"'{url}'")).stderr
    assert message.startswith("error: ")
    assert "hunter2" not in message


def test_a_terminal_gets_no_control_characters_and_a_pipe_gets_the_text(binary, shell, tmp_path):
    name = "a\x1b[2J\x9b2Jé"
    (tmp_path / "log.csv").write_text(LOG.replace(",a,", f",{name},"))
    assert name in shell("wattbridge convert log.csv").stdout
    ours, theirs = pty.openpty()
    subprocess.run([binary, "convert", "log.csv"], cwd=tmp_path, stdout=theirs, check=True)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert "2Jé" in shown
    assert not {"\x1b", "\x9b"} & set(shown)
