#!/usr/bin/env python3
"""Whether the boards that `forecast --budget` allows stay within the budget, on measured GPUs.

    bench/budget.py build/wattbridge

A trial is a mix of four unseen workloads with a quarter of the budget each. Its measured sum is
each one's boards times the power that was measured for it.

    model       the log has counters but no power, and a model has 30 labels of other programs
    the others  the questions of score_forecast.py
"""

import argparse
import json
import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import score
import score_forecast

SHARE_W, MIX, TRIALS, LABELS = 5000, 4, 50, 30


def mixes(sums: list[float]) -> list[float]:
    """The share of the budget that each of some random mixes draws."""
    chance = random.Random(0)
    return [statistics.fmean(chance.choices(sums, k=MIX)) / SHARE_W for _ in range(TRIALS)]


def by_model(program: score.CommandLine, table: Path) -> Iterator[float]:
    gpu, model = table.with_suffix(".json"), program.scratch / "model.json"
    for pool, test in score.folds(score.read(table), True, None, 0):
        labels = score.write(program.scratch / "pool.csv", random.Random(0).sample(pool, LABELS))
        program.run("adapt", labels, "--gpu", gpu, "-o", model)
        jobs = [row | {"workload": str(k), "power_w": ""} for k, row in enumerate(test)]
        log = score.write(program.scratch / "jobs.csv", jobs)
        asked = ("--model", model, "--to", gpu, "--budget", SHARE_W, "--csv")
        rows = program.run("forecast", log, "--gpu", gpu, *asked)
        logged = [row for row in rows if row["scenario"] == "logged"]
        pairs = zip(logged, test, strict=True)
        yield from mixes([float(row["boards"]) * float(true["power_w"]) for row, true in pairs])


def by_scenario(program: score.CommandLine, kind: str, tables: list[Path]) -> Iterator[float]:
    forecaster = score_forecast.CommandLine(program, ("--budget", str(SHARE_W)))
    for question, truth in score_forecast.trials(kind, tables[0], tables[-1], 0):
        answers, sums = forecaster(question), defaultdict(list)
        for (job, setting), (watts, _) in truth.items():
            sums[setting].append(float(answers[job, setting]["boards"]) * watts)
        for of_setting in sums.values():
            yield from mixes(of_setting)


def show(kind: str, tasks: list[list[float]]) -> None:
    within = statistics.fmean(statistics.fmean(used <= 1 for used in task) for task in tasks)
    used = statistics.fmean(map(statistics.fmean, tasks))
    print(f"{kind:12} within the budget {100 * within:5.1f}%  used {100 * used:5.1f}%")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary")
    parser.add_argument("--data", type=Path, default=score.MEASURED.parent)
    args = parser.parse_args()
    timed = args.data / "timed"
    tasks = json.loads((timed / "tasks.json").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        program = score.CommandLine(args.binary, None, Path(scratch))
        tables = sorted(args.data.glob("measured/*/*.csv"))
        show("model", [list(by_model(program, table)) for table in tables])
        for kind in score_forecast.KINDS:
            own = [[timed / name for name in names] for names in tasks[kind.split("-")[0]]]
            show(kind, [list(by_scenario(program, kind, tables)) for tables in own])


if __name__ == "__main__":
    main()
