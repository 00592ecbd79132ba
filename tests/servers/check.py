"""Checks servescope against real servers. Run it through scripts/check-servers."""

import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from catalog import BALANCERS, SERVERS, SPECIALISTS, Program
from checks import check_balancer, check_server
from client import Client, RunError
from other_loads import ONE_STREAM, check_load, check_other_loads
from processes import Processes, StartError

REPLICAS = "replicas"
NAMES = [*SERVERS, REPLICAS, *SPECIALISTS]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/check-servers", add_help=False)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--list-programs", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in NAMES:
            parser.error(f"there is no server named {name}. Choose from {', '.join(NAMES)}")
    return arguments


def programs_for(names: list[str]) -> list[Program]:
    fronts = [SERVERS[name].program for name in names if name in SERVERS]
    fronts += [SPECIALISTS[name][0].program for name in names if name in SPECIALISTS]
    fronts += BALANCERS if REPLICAS in names else []
    return [program for front in fronts for program in front.with_those_behind()]


def check(name: str, client: Client, processes: Processes, records: bool) -> None:
    client.begin(f"Starting {name}")
    if name == REPLICAS:
        for balancer in BALANCERS:
            processes.start(balancer)
            check_balancer(client, balancer)
    elif name in SPECIALISTS:
        server, flags = SPECIALISTS[name]
        processes.start(server.program)
        check_load(client, name, server, f"{flags} {ONE_STREAM}")
    else:
        processes.start(SERVERS[name].program)
        check_server(client, name, SERVERS[name], records)
        if SERVERS[name].other_apis:
            check_other_loads(client, name, SERVERS[name])


def main() -> int:
    arguments = parse_arguments()
    names = [name for name in NAMES if name in arguments.names or not arguments.names]
    if arguments.list_programs:
        print(*sorted({program.name for program in programs_for(names)}))
        return 0

    # The servers must be stopped when this program is, too.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="check-servers-"))
    client, processes = Client(folder), Processes(folder)
    try:
        for position, name in enumerate(names):
            # An idle server still takes memory and some CPU.
            processes.keep_only(programs_for(names[position:]))
            try:
                check(name, client, processes, arguments.record)
            except (RunError, StartError) as error:
                client.expect(False, str(error))
    finally:
        processes.keep_only([])

    if client.failures:
        print("\nFailed:", *client.failures, f"The logs and results are in {folder}", sep="\n")
        return 1
    shutil.rmtree(folder)
    print("\nPassed")
    return 0


if __name__ == "__main__":
    sys.exit(main())
