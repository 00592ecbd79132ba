"""Give the same seeded nightly series to `servescope history` and to Apache Otava.

Usage: history_peer.py SERVESCOPE. Prints a Markdown table of how often each is right.
"""

import csv
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from otava.analysis import compute_change_points
from otava.series import AnalysisOptions

TRIALS = 500
NIGHTS = 60
LOADS = (1, 8, 32, 64, 128)
FIRST_DAY = date(2026, 1, 1)
NOISE = 0.01
SHARED_VARIANCE = 0.5
THRESHOLD = 0.02

Throughputs = NDArray[np.float64]


@dataclass(frozen=True)
class Case:
    name: str
    step: float = 0.0
    has_heavy_tails: bool = False
    bad_nights: float = 0.0


CASES = (
    Case("A 3% step is the only change found, and is dated to within a night", step=-0.03),
    Case("A change is found in 60 quiet nights"),
    Case("The same, with heavy tails", has_heavy_tails=True),
    Case("The same, with heavy tails and bad nights", has_heavy_tails=True, bad_nights=0.03),
)


def first_night_after_step(trial: int) -> int:
    return 10 + trial % 41


def series(case: Case, trial: int) -> Throughputs:
    """Return a throughput for each night and load."""
    random = np.random.default_rng(trial)

    def noise(loads: int, share: float) -> Throughputs:
        shape = (NIGHTS, loads)
        heavy = random.standard_t(3, shape) / np.sqrt(3)
        standard = heavy if case.has_heavy_tails else random.standard_normal(shape)
        return np.asarray(standard * NOISE * np.sqrt(share))

    speeds = np.where(np.arange(NIGHTS) < first_night_after_step(trial), 1.0, 1.0 + case.step)
    is_bad = random.random(NIGHTS) < case.bad_nights
    speeds *= np.where(is_bad, random.uniform(0.8, 0.95, NIGHTS), 1.0)
    scatter = np.exp(noise(1, SHARED_VARIANCE) + noise(len(LOADS), 1 - SHARED_VARIANCE))
    return np.asarray(np.outer(speeds, np.array(LOADS) * 50.0) * scatter)


def by_servescope(binary: str, trials: list[Throughputs]) -> list[list[int]]:
    """Return the first night of each change in each trial. Every trial is a model of its own."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "nights.csv"
        with table.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["model", "started_at", "concurrency", "output_tok/sec"])
            for trial, throughputs in enumerate(trials):
                for (night, load), tokens in np.ndenumerate(throughputs):
                    started = f"{FIRST_DAY + timedelta(night)}T02:0{load}:00Z"
                    writer.writerow([f"trial-{trial}", started, LOADS[load], tokens])
        command = [binary, "history", str(table), "--json", "--no-config"]
        answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    found: list[list[int]] = [[] for _ in trials]
    for change in answer["changes"]:
        night = (date.fromisoformat(change["first_at"][:10]) - FIRST_DAY).days
        found[int(change["model"].removeprefix("trial-"))].append(night)
    return found


def by_otava(throughputs: Throughputs, least_change: float) -> list[int]:
    """Otava takes one figure a night, so it gets the geometric mean over the loads."""
    usual = AnalysisOptions()
    # Otava cuts its windows correctly only from a plain list.
    means = np.exp(np.log(throughputs).mean(axis=1)).tolist()
    points, _ = compute_change_points(means, usual.window_len, usual.max_pvalue, least_change)
    return [point.index for point in points]


def rate(case: Case, found: list[list[int]]) -> str:
    def happens(trial: int, nights: list[int]) -> bool:
        if case.step == 0:
            return bool(nights)
        return len(nights) == 1 and abs(nights[0] - first_night_after_step(trial)) <= 1

    return f"{sum(happens(trial, nights) for trial, nights in enumerate(found)) / len(found):.1%}"


def main(binary: str) -> None:
    print("| | servescope | Otava | Otava, from 2% up |\n| --- | ---: | ---: | ---: |")
    for case in CASES:
        trials = [series(case, trial) for trial in range(TRIALS)]
        answers = [by_servescope(binary, trials)]
        answers += [[by_otava(each, least) for each in trials] for least in (0.0, THRESHOLD)]
        print(f"| {case.name} | {' | '.join(rate(case, found) for found in answers)} |")


if __name__ == "__main__":
    main(sys.argv[1])
