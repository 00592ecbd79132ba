"""Starts and stops the servers."""

import contextlib
import json
import os
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

from catalog import Program

SERVE = Path(__file__).with_name("serve.sh")
LONGEST_START_SECONDS = 600
LOG_LINES_SHOWN = 30


class StartError(Exception):
    pass


class Processes:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.running: dict[Program, subprocess.Popen[bytes]] = {}

    def start(self, program: Program) -> None:
        """Returns when it and the servers behind it are ready. It is sent no completion."""
        if program in self.running:
            return
        for server in program.behind:
            self.start(server)
        folder = self.folder / f"{program.name}-{program.port}"
        folder.mkdir(exist_ok=True)
        arguments = [*program.arguments, *(server.url for server in program.behind)]
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(
                [SERVE, program.name, str(program.port), folder, *arguments],
                env=os.environ | dict(program.environment),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.running[program] = process

        deadline = time.monotonic() + LONGEST_START_SECONDS
        while not is_ready(program):
            if process.poll() is not None or time.monotonic() > deadline:
                self.stop(program)
                lines = (folder / "log").read_text(errors="replace").splitlines()
                raise StartError(
                    "\n".join([f"{program.name} did not start:", *lines[-LOG_LINES_SHOWN:]])
                )
            time.sleep(0.5)

    def stop(self, program: Program) -> None:
        process = self.running.pop(program)
        # The servers keep nothing worth a clean exit, and their workers are in the same group.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def keep_only(self, needed: list[Program]) -> None:
        for program in [program for program in self.running if program not in needed]:
            self.stop(program)


def is_ready(program: Program) -> bool:
    try:
        # SGLang lists its model while it is still warming up.
        if program.name == "sglang":
            urllib.request.urlopen(f"{program.url}/ready", timeout=10).close()
        key = {"Authorization": f"Bearer {os.environ['SERVESCOPE_API_KEY']}"}
        request = urllib.request.Request(f"{program.url}/v1/models", headers=key)
        with urllib.request.urlopen(request, timeout=10) as reply:
            return bool(json.load(reply)["data"])
    except OSError:
        return False
