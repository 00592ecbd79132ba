"""What is checked on each server."""

from functools import partial
from statistics import mean

import recording
from catalog import (
    ALL_READINGS,
    LAST_TOKEN_WITH_TEXT,
    QUEUE_AND_BATCH,
    VLLM_COUNTERS,
    Counters,
    Program,
    Server,
)
from client import Client, Run, RunError
from counters import Growth
from relay import Relay

# With fewer, a row is cautioned that its p95 is simply its slowest request.
REQUESTS = 20
PREFIX_TOKENS = 128
STREAMS = 5


def check_server(client: Client, name: str, server: Server, records: bool) -> None:
    check_first_contact(client, name, server, records)
    # Each prompt is shorter where a prefix or earlier turns are added to it.
    short = f"--isl {server.isl // 2} --osl {server.osl}"
    plain = f"--isl {server.isl} --osl {server.osl}"
    workloads = {
        "chat": plain,
        "completions": f"{plain} --endpoint completions",
        "a shared prefix": f"{plain} --prefix-tokens {PREFIX_TOKENS}",
        "four turns": f"{plain if server.counters else short} --turns 4",
    }
    if server.counters == VLLM_COUNTERS:
        workloads["tokens without text"] = f"--isl {server.isl} --osl {2 * LAST_TOKEN_WITH_TEXT}"
    for workload, flags in workloads.items():
        client.begin(f"{name}, {workload}")
        client.attempt(partial(check_one_stream, client, server, flags))
    client.begin(f"{name}, {STREAMS} streams")
    client.attempt(partial(check_under_load, client, server, plain))
    client.begin(f"{name}, a prompt beyond the context")
    check_refusal(client, server)


def check_first_contact(client: Client, name: str, server: Server, records: bool) -> None:
    """Some servers list no metric, or no context, until their first request."""
    client.begin(f"{name}, the first request")
    # Half of the reply that is recorded from vLLM has no text.
    osl = 2 * LAST_TOKEN_WITH_TEXT if name in ("vllm", "vllm-rust") else server.osl
    flags = f"--isl {server.isl} --osl {osl} --concurrency 1 --requests 1 --warmup 0s"
    with Relay(server.program.port) as chat, Relay(server.program.port) as completions:
        run = client.run(chat.url, flags)
        client.run(completions.url, f"{flags} --endpoint completions")
    counted = osl if server.readings else None
    client.expect_columns(run, server.columns | {"server_output_tokens": counted})
    print(f"         {run.row['version'] or 'an unknown backend'}")
    if records:
        recording.write(name, server, osl, chat, completions)


def check_one_stream(client: Client, server: Server, workload: str) -> None:
    """With one stream no request is cancelled, so the two sides must count the same tokens."""
    flags = f"{workload} --concurrency 1 --requests {REQUESTS} --warmup 0s"
    if server.counters is None:
        run = client.run(server.program.url, flags)
        if "--turns" not in workload:
            asked = run.row["requested_prompt_token_mean"]
            client.expect_columns(run, {"prompt_token_count_mean": asked})
    else:
        run = check_against_counters(client, server, server.counters, flags)
    client.expect_columns(run, {"successful_requests": REQUESTS, "errored_requests": 0})
    client.expect_findings(run, set())


def check_against_counters(client: Client, server: Server, counters: Counters, flags: str) -> Run:
    # One relay sees the page that servescope reads between its trials and the step. The other
    # times a slow gateway's replies. Any other server gets its requests directly.
    with Relay(server.counted_by.port) as metrics, Relay(server.program.port) as gateway:
        url = gateway.url if server.is_slow_gateway else server.program.url
        run = client.run(url, f"{flags} --metrics-url {metrics.url}")
    row, growth = run.row, growth_in_step(metrics.pages(), counters)
    for what, column, counter in [
        ("prompt tokens", "prompt_token_count_mean", counters.prompt_tokens),
        ("output tokens", "output_token_count_mean", counters.output_tokens),
        ("cached tokens", "cached_token_count_mean", counters.cached_tokens),
    ]:
        client.expect_count(what, (row[column] or 0) * REQUESTS, growth.of(counter))

    ttft_ms = growth.mean_ms(counters.ttft)
    if server.is_slow_gateway:
        added_ms = row["ttft_mean"] - ttft_ms
        client.expect(added_ms > 0, f"the gateway adds {added_ms:.1f} ms to TTFT")
        ttft_ms = mean(reply.ttft_ms for reply in gateway.completions()[-REQUESTS:])
    client.expect_latency("mean TTFT", row["ttft_mean"], ttft_ms)
    client.expect_latency("mean ITL", row["itl_mean"], growth.mean_ms(counters.itl))
    return run


def growth_in_step(pages: list[str], counters: Counters) -> Growth:
    growths = [Growth(page, pages[-1]) for page in pages]
    whole_step = [growth for growth in growths if growth.of(f"{counters.ttft}_count") == REQUESTS]
    if not whole_step:
        raise RunError(f"the server did not count {REQUESTS} requests in the step")
    return whole_step[0]


def check_under_load(client: Client, server: Server, workload: str) -> None:
    """A plain run, with more streams than the server takes at once."""
    run = client.run(
        server.program.url, f"{workload} --concurrency {STREAMS} --requests 40 --warmup 9s"
    )
    client.expect_columns(run, server.columns)
    filled = {column for column in ALL_READINGS if run.row[column] is not None}
    client.expect(filled == server.readings, f"readings: {', '.join(sorted(filled)) or 'none'}")
    if QUEUE_AND_BATCH <= filled:
        queue, batch = run.row["server_queue_mean"], run.row["server_running_mean"]
        is_whole = STREAMS - 1.5 <= queue + batch <= STREAMS and queue > 0
        client.expect(is_whole, f"queue {queue:.1f} and batch {batch:.1f}")
    client.expect_findings(run, set())


def check_refusal(client: Client, server: Server) -> None:
    context = server.columns["max_seq_len"]
    try:
        client.run(server.program.url, f"--isl {context} --osl 8 --concurrency 1 --requests 1")
        client.expect(False, "it was measured")
    except RunError as refusal:
        client.expect(f"context holds {context}" in str(refusal), str(refusal).strip())


def check_balancer(client: Client, balancer: Program) -> None:
    flags = f"--isl 40 --osl 8 --concurrency 2 --requests {2 * REQUESTS} --warmup 1s --tp 1"
    client.begin(f"{balancer.name} before two replicas")
    run = client.run(balancer.url, flags)
    client.expect_columns(run, dict.fromkeys(ALL_READINGS | {"gpus"}) | {"gpus_unknown": True})
    client.expect("one worker among several" in run.messages, "a warning names the remedy")
    client.expect_findings(run, {"gpu_count_unknown"})

    client.begin(f"{balancer.name} before two replicas, with a --metrics-url for each")
    pages = " ".join(f"--metrics-url {replica.url}" for replica in balancer.behind)
    run = client.run(balancer.url, f"{flags} {pages}")
    client.expect_columns(run, {"dp": 2, "other_traffic_percent": 0, "uncounted_tokens_percent": 0})
    client.expect_findings(run, set())
