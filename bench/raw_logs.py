#!/usr/bin/env python3
"""Error of models fitted straight on raw logs, with and without cleaning and alignment.

DATA holds logs/a100-spec-raw, logs/h100-llm and measured/spec/a100.json; docs/how-it-works/accuracy.md says where
they come from. Each cell is the MAPE over all labelled rows of logs that the fit never saw, and in
brackets the share of those rows inside the 90% interval, both in percent.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

FOLDS = 4

# The flags for reading, then those for fitting.
STEPS: dict[str, tuple[list[str], list[str]]] = {
    "as logged": (["--keep-dropouts"], ["--no-align", "--no-windows"]),
    "cleaned": ([], ["--no-align", "--no-windows"]),
    "cleaned, aligned": ([], ["--no-windows"]),
    "cleaned, aligned, steady means (default)": ([], []),
}


@dataclass
class Task:
    name: str
    folds: list[list[Path]]
    fit_flags: list[str]


def tasks(data: Path) -> list[Task]:
    runs = sorted((data / "logs/a100-spec-raw").iterdir())
    applications = sorted({run.name.split("-")[1] for run in runs})
    by_application = [
        [run for run in runs if run.name.split("-")[1] in applications[fold::FOLDS]]
        for fold in range(FOLDS)
    ]
    a100 = ["--gpu", str(data / "measured/spec/a100.json"), "--name-pattern", "GA100-{workload}-*"]
    by_file = [[log] for log in sorted((data / "logs/h100-llm").iterdir())]
    return [
        Task("A100, held-out applications", by_application, a100),
        Task("H100, held-out files", by_file, []),
    ]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def held_out(binary: Path, task: Task, read: list[str], fit: list[str], model: Path) -> str:
    mape = coverage = rows = 0.0
    for tested in task.folds:
        others = [log for fold in task.folds if fold is not tested for log in fold]
        run(binary, "adapt", *others, *task.fit_flags, *read, *fit, "-o", model)
        result = json.loads(run(binary, "evaluate", model, *tested, *read, "--json"))
        mape += result["mape_percent"] * result["rows"]
        coverage += result["coverage_percent"] * result["rows"]
        rows += result["rows"]
    return f"{mape / rows:.1f} ({coverage / rows:.0f})"


def figures(
    binary: Path, fitted: list[Path], tested: list[Path], flags: list[str], model: Path
) -> list[float]:
    run(binary, "adapt", *fitted, *flags, "-o", model)
    result = json.loads(run(binary, "evaluate", model, *tested, "--json"))
    return [result[key] for key in ("mape_percent", "coverage_percent", "half_width_percent")]


def narrow_labels(binary: Path, a100: Task, h100: Task, model: Path) -> None:
    """Fits that have seen one or two kinds of work."""
    print("\n| Labels | Tested on | MAPE | Coverage | Half-width |\n|---|---|--:|--:|--:|")

    def show(labels: str, tested: str, values: list[float]) -> None:
        print(f"| {labels} | {tested} | " + " | ".join(f"{v:.1f}" for v in values) + " |")

    logs = [log for fold in h100.folds for log in fold]
    for log in logs:
        others = [other for other in logs if other != log]
        show("The other H100 logs", log.name, figures(binary, others, [log], [], model))
    runs = sorted(log for fold in a100.folds for log in fold)
    results = []
    for program in sorted({log.name.split("-")[1] for log in runs}):
        own = [log for log in runs if log.name.split("-")[1] == program]
        others = [log for log in runs if log not in own]
        results.append(figures(binary, own, others, a100.fit_flags, model))
    for name, average in (("median", statistics.median), ("mean", statistics.fmean)):
        columns = [average(column) for column in zip(*results, strict=True)]
        show("One A100 program", f"The others: {name} of the fits", columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--binary", type=Path, default=Path("build/wattbridge"))
    parser.add_argument("--default-only", action="store_true", help="skip the other steps")
    arguments = parser.parse_args()
    all_tasks = tasks(arguments.data)
    print("| Fitted and evaluated | " + " | ".join(task.name for task in all_tasks) + " |")
    print("|---" * (len(all_tasks) + 1) + "|")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.json"
        for step, (read, fit) in list(STEPS.items())[-1 if arguments.default_only else 0 :]:
            cells = [held_out(arguments.binary, task, read, fit, model) for task in all_tasks]
            print(f"| {step} | " + " | ".join(cells) + " |", flush=True)
        narrow_labels(arguments.binary, all_tasks[0], all_tasks[1], model)


if __name__ == "__main__":
    main()
