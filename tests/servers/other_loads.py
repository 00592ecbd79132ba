"""The loads other than plain, streamed chat, on each server that serves them."""

import json
from functools import partial
from pathlib import Path

from catalog import Server
from client import Client, Run
from counters import Growth
from relay import Relay

REQUESTS = 20
ONE_STREAM = f"--concurrency 1 --requests {REQUESTS} --warmup 0s"
# Where an API has no ignore_eos, a real model ends its answers when it likes.
SHORT_ANSWERS = {"output_length_off"}


def check_other_loads(client: Client, name: str, server: Server) -> None:
    plain = f"--isl {server.isl} --osl {server.osl} {ONE_STREAM}"
    loads = {"not streamed": f"{plain} --no-stream"}
    for api in server.other_apis:
        loads[api] = f"{plain} --endpoint {api}"
        loads[f"{api}, not streamed"] = f"{plain} --endpoint {api} --no-stream"
    loads["a mix"] = f"--mix {write_mix(client.folder, server)} {ONE_STREAM}"
    loads["sessions"] = f"--trace {write_sessions(client.folder, server)}"
    for load, flags in loads.items():
        check_load(client, f"{name}, {load}", server, flags)


def check_load(client: Client, subject: str, server: Server, flags: str) -> None:
    client.begin(subject)
    client.attempt(partial(check_counts, client, server, flags))


def write_mix(folder: Path, server: Server) -> Path:
    path = folder / "mix.toml"
    classes = [("short", 3, server.isl), ("long", 1, 2 * server.isl)]
    tables = [f"[[class]]\nname = '{name}'\nshare = {n}\nisl = {isl}" for name, n, isl in classes]
    path.write_text("\n".join([f"osl = {server.osl}", *tables]))
    return path


def write_sessions(folder: Path, server: Server) -> Path:
    """Five sessions of four turns, each with a tool and its own sampling."""
    path, lines = folder / "sessions.jsonl", []
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "weather", "parameters": schema}}]
    for session in range(REQUESTS // 4):
        for turn in range(4):
            request: dict[str, object] = {"session_id": session, "temperature": 0.5}
            request |= {"delay": 100} if turn else {"timestamp": 3000 * session}
            request |= {"input_length": server.isl // 2, "output_length": server.osl}
            if server.takes_tools:
                request |= {"tools": tools, "tool_choice": "none"}
            lines.append(json.dumps(request))
    path.write_text("\n".join(lines))
    return path


def check_counts(client: Client, server: Server, flags: str) -> None:
    """No request is cancelled, so the server must count the same tokens."""
    with Relay(server.counted_by.port) as metrics:
        watched = f" --metrics-url {metrics.url}" if server.counters else ""
        run = client.run(server.program.url, flags + watched)
    client.expect_columns(run, {"successful_requests": REQUESTS, "errored_requests": 0})
    if asked := run.row["requested_prompt_token_mean"]:
        counted = run.row["prompt_token_count_mean"]
        client.expect(abs(counted - asked) <= 0.02 * asked, f"prompts of {counted}, for {asked}")
    if server.counters:
        check_against_counters(client, server, run, metrics.pages())
    client.expect_findings(run, set(run.row["flags"]) & SHORT_ANSWERS)


def check_against_counters(client: Client, server: Server, run: Run, pages: list[str]) -> None:
    assert server.counters
    # The first pages are read before the trial requests, and so count those too.
    inputs = run.row["inputs_per_request"] or 1
    growths = [Growth(page, pages[-1]) for page in pages]
    counts = [it.of(f"{server.counters.ttft}_count") for it in growths]
    whole = [it for it, count in zip(growths, counts, strict=True) if count == REQUESTS * inputs]
    if not whole:
        client.expect(False, f"the server counted {counts} inputs, and never {REQUESTS * inputs}")
        return
    for what, counter in [
        ("prompt", server.counters.prompt_tokens),
        ("output", server.counters.output_tokens),
    ]:
        if mean := run.row[f"{what}_token_count_mean"]:
            client.expect_count(f"{what} tokens", mean * REQUESTS, whole[-1].of(counter))
    if run.row["ttft_mean"] is not None:
        client.expect_latency(
            "mean TTFT", run.row["ttft_mean"], whole[-1].mean_ms(server.counters.ttft)
        )
