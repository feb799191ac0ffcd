"""Checks wattbridge on a real GPU, in under ten minutes and with no root.

It loads one GPU, which should be idle, and changes none of its settings. It leaves an archive of
its logs to send back, which names this host, the GPU, and the users and programs on that GPU.
"""

import argparse
import contextlib
import csv
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path

import programs

HERE = Path(__file__).resolve().parent
STRESS = "wattbridge-stress"
# Mixes of a kind that calibrate never runs, for a node with no PyTorch.
MIXES = ["fp32:0.4+dram:0.5+int:0.3", "tensor:0.5+l2:0.4+sfu:0.3", "fp16:0.3+shared:0.5+dram:0.2"]
TENANTS = [["fp32", "--duty", "0.35"], ["dram", "--duty", "0.2"]]

Row = dict[str, str]
Verdict = tuple[bool, str]


class Skipped(Exception):
    """This node cannot do the check, through no fault of wattbridge."""


def median(rows: Iterable[Row], name: str) -> float | None:
    values = [float(row[name]) for row in rows if row.get(name)]
    return statistics.median(values) if values else None


def rows_of(path: str) -> list[Row]:
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def time_of(row: Row) -> float:
    if "time" in row:
        return float(row["time"])
    whole, _, fraction = row["timestamp"].removesuffix("Z").partition(".")
    return datetime.fromisoformat(whole + "+00:00").timestamp() + float(f"0.{fraction}0")


def run(*command: str, limit_s: float = 90) -> str:
    """Standard output. Everything goes to the log too."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=limit_s, check=False)
    with Path("log.txt").open("a") as log:
        log.write(f"$ {' '.join(command)}\n{done.stdout}{done.stderr}[{done.returncode}]\n\n")
    if done.returncode != 0:
        lines = (done.stdout + done.stderr).splitlines()
        causes = [line for line in lines if "error" in line.lower() or "FAILED" in line]
        raise RuntimeError("; ".join(causes or lines[-1:]) or f"status {done.returncode}")
    return done.stdout


@contextlib.contextmanager
def beside(*command: str) -> Iterator["subprocess.Popen[bytes]"]:
    with (
        Path("log.txt").open("a") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


def wait_until_ready(process: "subprocess.Popen[bytes]") -> None:
    if process.stdout is None or b"ready\n" not in process.stdout:
        raise RuntimeError(f"{process.args!r} did not start: see log.txt")


class Checks:
    def __init__(self, scale: float) -> None:
        self.scale = scale
        self.uuid = ""

    def span(self, seconds: float) -> str:
        return f"{seconds * self.scale:.3f}s"

    def record(self, path: str, *more: str) -> list[str]:
        return ["wattbridge", "record", "-o", path, "--interval", self.span(1), *more]

    def doctor(self) -> Verdict:
        run("wattbridge", "--version")
        report = run("wattbridge", "doctor")
        return True, next(line for line in report.splitlines() if "will use" in line)

    def stress(self) -> Verdict:
        self.uuid = next(csv.DictReader(run(STRESS, "--devices").splitlines()))["uuid"]
        os.environ["CUDA_VISIBLE_DEVICES"] = self.uuid
        report = run(STRESS, "--check", limit_s=120)
        return True, f"{report.count(': ok')} workloads ran on {self.uuid}"

    def recording(self) -> Verdict:
        with (
            beside(sys.executable, str(HERE / "logger.py"), self.uuid, "logger.csv"),
            beside(STRESS, "fp32:0.5+dram:0.5", "--duration", "5m") as load,
        ):
            wait_until_ready(load)
            time.sleep(2)  # The slowest sensors average over a second.
            run(*self.record("record.csv", "--duration", self.span(15)))
        ours = [row for row in rows_of("record.csv") if not row.get("process_util")]
        start, end = time_of(ours[0]), time_of(ours[-1])
        theirs = [row for row in rows_of("logger.csv") if start <= time_of(row) <= end]
        if not theirs:
            raise RuntimeError("the independent logger gave no rows: see log.txt")
        found, wrong = [], []
        for name in list(theirs[0])[1:]:
            own, other = median(ours, name), median(theirs, name)
            if other is None or name == "energy_j":
                continue
            found.append(name)
            if own is None or abs(own - other) > 0.03 * other + 0.02:
                wrong.append(f"{name} is {own}, against {other:.4g}")
        if theirs[0]["energy_j"]:
            joules = float(theirs[-1]["energy_j"]) - float(theirs[0]["energy_j"])
            other = joules / (time_of(theirs[-1]) - time_of(theirs[0]))
            own = float(self.energy("record.csv", "device")[0]["mean_w"])
            found.append("energy")
            if abs(own / other - 1) > 0.03:
                wrong.append(f"energy gives {own:.1f} W, against {other:.1f} W")
        return not wrong, "; ".join(wrong) or f"{', '.join(found)} agree within 3%"

    def calibrate(self) -> Verdict:
        pace = ["--settle", self.span(1.5), "--hold", self.span(2)]
        run("wattbridge", "calibrate", "-o", "model", "--time", self.span(210), *pace, limit_s=300)
        return True, f"a model from {len(rows_of('model/samples.csv'))} runs"

    def unseen_programs(self) -> Verdict:
        if not Path("model/model.json").exists():
            raise Skipped("there is no model")
        loads = {mix: [STRESS, mix, "--duration", "5m"] for mix in MIXES}
        if importlib.util.find_spec("torch") and not subprocess.call(
            [sys.executable, "-c", "import torch; exit(not torch.cuda.is_available())"]
        ):
            script = str(HERE / "programs.py")
            loads = {name: [sys.executable, script, name, "300"] for name in programs.NAMES}
        paths = [f"unseen-{number}.csv" for number in range(len(loads))]
        for path, (name, command) in zip(paths, loads.items(), strict=True):
            with beside(*command) as load:
                wait_until_ready(load)
                time.sleep(2 * self.scale)
                run(*self.record(path, "--workload", name, "--duration", self.span(6)))
        scores = json.loads(run("wattbridge", "evaluate", "model/model.json", *paths, "--json"))
        error = scores["mape_percent"]
        return error <= 20, f"{error:.1f}% off on {', '.join(loads)}; up to 20% passes"

    def energy(self, path: str, by: str) -> list[Row]:
        # Idle power is apart, since a process pays for all of it alone and for half in company.
        table = run("wattbridge", "energy", path, "--by", by, "--idle", "separate", "--csv")
        return list(csv.DictReader(table.splitlines()))

    def sharing(self) -> Verdict:
        def start(stack: contextlib.ExitStack, tenant: list[str]) -> "subprocess.Popen[bytes]":
            return stack.enter_context(beside(STRESS, *tenant, "--duration", self.span(12)))

        pids = []
        with beside(*self.record("sharing.csv")):
            for group in [TENANTS[:1], TENANTS[1:], TENANTS]:
                time.sleep(3)  # Idle power is learned after two quiet seconds.
                with contextlib.ExitStack() as stack:
                    loads = [start(stack, tenant) for tenant in group]
                    if any(load.wait(60) for load in loads):
                        raise RuntimeError(f"{STRESS} failed: see log.txt")
                    pids += [str(load.pid) for load in loads]
            time.sleep(2 * self.scale)
        shares = {row["process"]: row for row in self.energy("sharing.csv", "process")}
        if not any(shares):
            raise Skipped("the driver does not tell processes' shares")
        if not set(pids) <= set(shares):
            raise Skipped("the driver's process ids are not ours, as in a container")
        passed, lines = True, []
        for tenant, alone, shared in zip(TENANTS, pids[:2], pids[2:], strict=True):
            truth = float(shares[alone]["energy_j"])
            own, low, high = (float(shares[shared][n]) for n in ["energy_j", "low_j", "high_j"])
            passed &= low <= truth <= high
            lines.append(f"{tenant[0]} {own:.0f} J ({low:.0f} to {high:.0f}), alone {truth:.0f} J")
        return passed, "; ".join(lines)


def verdict_of(check: Callable[[], Verdict]) -> tuple[str, str]:
    try:
        passed, detail = check()
    except Skipped as reason:
        return "skip", str(reason)
    except Exception as error:  # Whatever a new card does, the archive is still wanted.
        return "FAIL", str(error) or repr(error)
    return "pass" if passed else "FAIL", detail


def run_checks(scale: float) -> list[str]:
    checks, lines = Checks(scale), []
    for name, check in {
        "doctor": checks.doctor,
        "stress": checks.stress,
        "record": checks.recording,
        "calibrate": checks.calibrate,
        "unseen": checks.unseen_programs,
        "sharing": checks.sharing,
    }.items():
        if checks.uuid or name in ("doctor", "stress"):
            word, detail = verdict_of(check)
        else:
            word, detail = "skip", f"{STRESS} found no GPU to load"
        lines.append(f"{word}  {name:9}  {detail}")
        print(lines[-1], flush=True)
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(prog="hardware-check", description=__doc__)
    parser.add_argument(
        "-o", "--output", type=Path, help="the archive [hardware-check-TIME.tar.gz]"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies each run's length [1]")
    arguments = parser.parse_args()
    archive = (
        arguments.output or Path(time.strftime("hardware-check-%Y%m%d-%H%M%S.tar.gz"))
    ).absolute()
    if not 0.1 <= arguments.scale <= 1:
        parser.error("--scale is from 0.1 to 1")
    built = [HERE.parents[1] / folder for folder in ["build", "build/stress", "build-stress"]]
    os.environ["PATH"] = os.pathsep.join([os.environ["PATH"], *map(str, built)])
    for program in ["wattbridge", STRESS]:
        if not shutil.which(program):
            parser.error(
                f"{program} is not on the PATH or in build/: see docs/reference/measuring.md"
            )
    try:
        file = archive.open("xb")
    except OSError as error:
        parser.error(f"cannot create {archive}: {error.strerror}")
    with (
        file,
        tarfile.open(fileobj=file, mode="w:gz") as tar,
        tempfile.TemporaryDirectory() as work,
    ):
        os.chdir(work)
        try:
            lines = run_checks(arguments.scale)
            Path("summary.txt").write_text("\n".join(lines) + "\n")
        finally:
            tar.add(work, "hardware-check")
            print(f"The logs are in {archive}")
    return any(line.startswith("FAIL") for line in lines)


if __name__ == "__main__":
    sys.exit(main())
