"""Runs servescope, and judges its rows."""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# A mean latency may differ from the server's by the larger of these two.
TOLERANCE_SHARE = 0.05
TOLERANCE_MS = 2.0
LONGEST_RUN_SECONDS = 600
# A server that computes on a shared CPU really does change its speed, and so earns these findings.
UNSTEADY = {"drift", "freeze"}
ATTEMPTS = 3


class RunError(Exception):
    """servescope did not give a row."""


@dataclass
class Run:
    row: dict[str, Any]
    messages: str


class Client:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.runs = 0
        self.failures: list[str] = []
        self.timing_failures = 0
        self.subject = ""

    def run(self, url: str, flags: str) -> Run:
        self.runs += 1
        out = str(self.folder / f"run-{self.runs}.arrow")
        measured = servescope("run", "--url", url, "--out", out, *flags.split())
        exported = servescope("export", out, "--format", "json")
        if exported.returncode != 0:
            raise RunError(measured.stderr)
        return Run(json.loads(exported.stdout)[0], measured.stderr)

    def begin(self, subject: str) -> None:
        self.subject = subject
        print(f"\n{subject}", flush=True)

    def attempt(self, check: Callable[[], None]) -> None:
        """Runs a check again if only its timings failed. A wrong count is never excused."""
        for _ in range(ATTEMPTS - 1):
            earlier, self.timing_failures = len(self.failures), 0
            check()
            if not 0 < self.timing_failures == len(self.failures) - earlier:
                return
            del self.failures[earlier:]
            print("  Measuring again, in case the machine was disturbed", flush=True)
        check()

    def expect(self, is_right: bool, description: str, is_shown: bool = True) -> None:
        if not is_right:
            self.failures.append(f"{self.subject}: {description}")
        if is_shown or not is_right:
            print(f"  {'ok    ' if is_right else 'FAILED'} {description}", flush=True)

    def expect_columns(self, run: Run, columns: dict[str, object]) -> None:
        for column, expected in columns.items():
            found = run.row[column]
            self.expect(found == expected, f"{column} is {found}, not {expected}", is_shown=False)

    def expect_findings(self, run: Run, expected: set[str]) -> None:
        found = set(run.row["flags"])
        self.timing_failures += found != expected and found - UNSTEADY == expected
        self.expect(found == expected, f"findings: {', '.join(sorted(found)) or 'none'}")

    def expect_count(self, what: str, ours: float, servers: float) -> None:
        self.expect(
            round(ours) == round(servers), f"{what}: {ours:.0f}, the server's {servers:.0f}"
        )

    def expect_latency(self, what: str, ours_ms: float, servers_ms: float) -> None:
        is_near = abs(ours_ms - servers_ms) <= max(TOLERANCE_MS, TOLERANCE_SHARE * servers_ms)
        self.timing_failures += not is_near
        self.expect(is_near, f"{what}: {ours_ms:.1f} ms, against {servers_ms:.1f}")


def servescope(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [os.environ["SERVESCOPE"], *arguments],
        capture_output=True,
        text=True,
        timeout=LONGEST_RUN_SECONDS,
    )
