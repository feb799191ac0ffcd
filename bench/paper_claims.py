#!/usr/bin/env python3
"""Run `wattbridge study` on each family of the public data, and print docs/how-it-works/paper.md's tables.

A study has one test set, and with few workloads that choice moves every figure. So each family is
studied with several seeds, and the figures are means over them. Standard library only.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SPLITS = {"rows": "Random rows", "workloads": "Unseen workloads"}
METHODS = {
    "naive-few": "Naive-few",
    "direct-transfer": "Direct-transfer",
    "gated": "Gated",
    "oracle": "Oracle",
}
ABLATIONS = {
    "gated": "Gated, in full",
    "no-descriptors": "No descriptors",
    "no-bandwidth": "No bandwidth",
    "ungated": "Ungated adapter",
    "fine-tuning": "Full fine-tuning",
    "mlp-base": "MLP base",
    "raw-counters": "Raw counters",
    "scaled-base": "Base scaled by TDP",
    "several-sources": "Several sources",
    "several-sources-no-descriptors": "Several sources, no descriptors",
}
BASELINES = ("direct-transfer", "naive-few")
CURVE_PERCENTS = (5, 40)


@dataclass(frozen=True)
class Target:
    label: str
    name: str
    distance: float
    studies: list[Any]  # The results.json of each seed.

    def mape(self, split: str, condition: str, percent: int = 10) -> float | None:
        means = [
            cell["mape_percent"]["mean"]
            for study in self.studies
            for part in study["splits"]
            for cell in part["cells"]
            if (part["split"], cell["platform"]) == (split, self.name)
            and (cell["condition"], cell["label_percent"]) == (condition, percent)
        ]
        return None if None in means else statistics.fmean(means)

    def settings(self, study: Any) -> list[Any]:
        return [s for s in study["splits"][0]["settings"] if s["platform"] == self.name]

    def gain(self, split: str, baseline: str) -> float | None:
        gated, other = self.mape(split, "gated"), self.mape(split, baseline)
        return None if gated is None or other is None else 100 * (1 - gated / other)


def families(data: Path) -> dict[str, list[str]]:
    """The targets of each source."""
    found: dict[str, list[str]] = {}
    for task in json.loads((data / "tasks.json").read_text()).values():
        targets = found.setdefault(task["source"], [])
        if task["target"] not in targets:
            targets.append(task["target"])
    return found


def run_study(args: argparse.Namespace, source: str, targets: list[str], seed: int) -> Any:
    folder = args.output / f"{Path(source).parent.name}-{seed}"
    print(folder, file=sys.stderr)
    command = [args.binary, "study", "--json", "--source", args.data / source]
    command += ["--target", *(args.data / target for target in targets), "-o", folder]
    command += ["--curve-percents", ",".join(map(str, CURVE_PERCENTS)), "--curve-counts", "none"]
    command += ["--seed", seed, "--threads", args.threads, "--repeats", args.repeats]
    if args.search:
        command += ["--claims", "--no-ablations", "--split", "rows"]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def study_targets(args: argparse.Namespace) -> Iterator[Target]:
    for source, paths in families(args.data).items():
        studies = [run_study(args, source, paths, seed) for seed in args.seeds]
        for path, platform in zip(paths, studies[0]["platforms"][1:], strict=True):
            yield Target(path.removesuffix(".csv"), platform["name"], platform["distance"], studies)


def figure(value: float | None) -> str:
    return "gap" if value is None else f"{value:.1f}"


def print_table(title: str, heading: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n{title}\n")
    for row in [heading, ["---", *["--:"] * (len(heading) - 1)], *rows]:
        print(f"| {' | '.join(row)} |")


def print_accuracy(targets: list[Target], split: str) -> None:
    print_table(
        f"{SPLITS[split]}, MAPE %:",
        ["Target", *METHODS.values()],
        ([t.label, *(figure(t.mape(split, method)) for method in METHODS)] for t in targets),
    )


def print_ablations(targets: list[Target], split: str) -> None:
    print_table(
        f"{SPLITS[split]}, MAPE %:",
        ["", *(t.label for t in targets)],
        (
            [title, *(figure(t.mape(split, condition)) for t in targets)]
            for condition, title in ABLATIONS.items()
        ),
    )


def print_gains(targets: list[Target]) -> None:
    columns = [(s, baseline) for baseline in BASELINES for s in SPLITS]
    print_table(
        "Reduction in MAPE by Gated, %:",
        ["Target", "Distance", *(f"Over {METHODS[b]}, {split}" for split, b in columns)],
        ([t.label, f"{t.distance:.2f}", *(figure(t.gain(*c)) for c in columns)] for t in targets),
    )


def print_intervals(targets: list[Target]) -> None:
    """From the first seed's study of each family, since an interval belongs to one test set."""

    def mean_and_interval(study: Any, baseline: str) -> str:
        (found,) = (
            reduction
            for part in study["splits"]
            for reduction in part["reductions"]
            if (part["split"], reduction["method"], reduction["baseline"])
            == ("rows", "gated", baseline)
        )
        mean = figure(found["mean_percent"])
        if found["low_percent"] is None:
            return mean
        return f"{mean} [{found['low_percent']:.0f}, {found['high_percent']:.0f}]"

    studies = {target.label.split("/")[0]: target.studies[0] for target in targets}
    print_table(
        "Mean reduction by Gated on random rows, %, with its 95% interval (first seed):",
        ["Family", "n", *(f"Over {METHODS[baseline]}" for baseline in BASELINES)],
        (
            [
                family,
                str(len(study["platforms"]) - 1),
                *(mean_and_interval(study, b) for b in BASELINES),
            ]
            for family, study in studies.items()
        ),
    )


def print_curves(targets: list[Target]) -> None:
    columns = [(m, p) for m in ("naive-few", "gated") for p in CURVE_PERCENTS]
    print_table(
        "Random rows, MAPE % by share of labels:",
        ["Target", *(f"{METHODS[method]} {percent}%" for method, percent in columns)],
        ([t.label, *(figure(t.mape("rows", *c)) for c in columns)] for t in targets),
    )


def print_search(targets: list[Target]) -> None:
    """A best setting is chosen with the first seed alone, and judged with the others."""

    def row(claim: str) -> list[str]:
        usual = found = 0
        confirmed = []
        for target in targets:
            first, *others = (target.settings(study) for study in target.studies)
            margins = [setting["claims"][claim]["margin"] for setting in first]
            best = margins.index(max(margins))
            again = [
                statistics.fmean(o[i]["claims"][claim]["margin"] for o in others) for i in (0, best)
            ]
            usual += again[0] >= 0
            found += margins[best] >= 0
            if margins[best] >= 0 and again[1] >= 0:
                keys = ("sources", "scaled_base", "label_percent", "counters")
                confirmed.append(f"{target.label} {[first[best][key] for key in keys]}")
        return [claim, str(usual), str(found), str(len(confirmed)), "; ".join(confirmed)]

    print_table(
        "Targets on which each claim holds, on random rows:",
        ["Claim", "Usual", "Best", "Best, retested", "Sources, scaled, labels %, counters"],
        map(row, targets[0].settings(targets[0].studies[0])[0]["claims"]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--data", type=Path, default=ROOT / "data" / "measured")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "build" / "paper-claims")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--search", action="store_true", help="find where each claim holds")
    args = parser.parse_args()
    if args.search and len(args.seeds) < 2:
        parser.error("--search needs one seed to choose with, and another to test with")
    if not (args.data / "tasks.json").is_file():
        sys.exit(f"{args.data} has no tasks.json\n  Run bench/fetch.py, or pass --data")
    targets = list(study_targets(args))
    if args.search:
        print_search(targets)
        return
    for split in SPLITS:
        print_accuracy(targets, split)
    print_gains(targets)
    print_intervals(targets)
    print_curves(targets)
    for split in SPLITS:
        print_ablations(targets, split)


if __name__ == "__main__":
    main()
