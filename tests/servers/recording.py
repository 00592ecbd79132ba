"""Writes the recordings that tests/e2e/recorded_servers.rs replays."""

import json
import re
from pathlib import Path
from typing import Any

from catalog import Server
from counters import Growth
from relay import Exchange, Relay

FOLDER = Path(__file__).parents[1] / "e2e" / "recordings"

# To keep a recording small, only metrics about requests, tokens, caches and settings are kept.
WANTED_METRIC = re.compile(
    "request|reqs|tokens|cache|usage|preemptions|spec_|_model_|process_start|disconnected"
)
UNWANTED_METRIC = re.compile(
    "(_bucket|_created|_count|_seconds_sum)$"
    "|_tokio|_component|_router|http_|_memory_|swa_|mamba_|prealloc|prefill_"
)
# Large parts of replies that say nothing of the deployment.
UNWANTED_FIELDS = {"internal_states", "cuda_graph_config", "paths", "components", "permission"}
LOCAL_FOLDER = re.compile(r"/[^\s\"]*/\.tools/servers")


def write(name: str, server: Server, osl: int, chat: Relay, completions: Relay) -> None:
    """Each relay has seen a run of one request. The run of `chat` was the server's first."""
    answered = [exchange for exchange in chat.exchanges if exchange.status == 200]
    recording: dict[str, Any] = {
        "isl": server.isl,
        "osl": osl,
        "replies": {
            exchange.path: trimmed(json.loads(exchange.text))
            for exchange in answered
            if exchange.request is None and exchange.path != "/metrics"
        },
        "chat": stream(chat.completions()[-1]),
        "completions": stream(completions.completions()[-1]),
    }
    if server.counters and chat.pages():
        earlier = answered[: answered.index(chat.completions()[-1])]
        before = [exchange.text for exchange in earlier if exchange.path == "/metrics"]
        pages = {"fresh": before[0], "before": before[-1], "after": chat.pages()[-1]}
        recording["metrics"] = {moment: metric_lines(page) for moment, page in pages.items()}
        itl_ms = Growth(pages["before"], pages["after"]).mean_ms(server.counters.itl)
        recording["server_itl_ms"] = round(itl_ms, 1)

    FOLDER.mkdir(exist_ok=True)
    text = LOCAL_FOLDER.sub("/home/user/servers", json.dumps(recording, indent=1))
    (FOLDER / f"{name}.json").write_text(text + "\n")


def stream(exchange: Exchange) -> list[dict[str, object]]:
    return [{"ms": ms, "text": part.decode()} for ms, part in exchange.parts]


def metric_lines(page: str) -> list[str]:
    samples = re.finditer(r"^([\w:]+).*$", page, re.MULTILINE)
    return [
        sample[0]
        for sample in samples
        if WANTED_METRIC.search(sample[1]) and not UNWANTED_METRIC.search(sample[1])
    ]


def trimmed(reply: object) -> object:
    if isinstance(reply, list):
        return [trimmed(item) for item in reply]
    if isinstance(reply, dict):
        return {
            name: trimmed(value)
            for name, value in reply.items()
            if name not in UNWANTED_FIELDS and value is not None
        }
    return reply
