"""A proxy that keeps what a server answered, and when each part of it came."""

import http.client
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

PASSED_HEADERS = ("Authorization", "Content-Type")
CHUNK_WITH_TEXT = re.compile(rb'"(content|text)": ?"[^"]')


@dataclass
class Exchange:
    path: str
    # None for a GET.
    request: dict[str, Any] | None
    status: int = 0
    # The milliseconds since the request was sent, and the bytes that came then.
    parts: list[tuple[int, bytes]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return b"".join(part for _, part in self.parts).decode()

    @property
    def ttft_ms(self) -> int:
        return next(ms for ms, part in self.parts if CHUNK_WITH_TEXT.search(part))


class Relay(ThreadingHTTPServer):
    def __init__(self, server_port: int) -> None:
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.upstream_port = server_port
        self.exchanges: list[Exchange] = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        self.server_close()

    def completions(self) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.request is not None]

    def pages(self) -> list[str]:
        """Every page of metrics that was read, in order."""
        return [e.text for e in self.exchanges if e.path == "/metrics" and e.status == 200]


class Forwarder(BaseHTTPRequestHandler):
    server: Relay

    def forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        exchange = Exchange(self.path, json.loads(body) if body else None)
        self.server.exchanges.append(exchange)
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream_port)
        headers = {name: self.headers[name] for name in PASSED_HEADERS if name in self.headers}
        sent = time.monotonic()
        upstream.request(self.command, self.path, body, headers)
        with upstream.getresponse() as reply:
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.getheader("Content-Type", "text/plain"))
            self.end_headers()
            try:
                while part := reply.read1():
                    exchange.parts.append((round((time.monotonic() - sent) * 1000), part))
                    self.wfile.write(part)
                exchange.status = reply.status
            except ConnectionError:
                # The client stops reading a page when its step ends. The status then stays 0.
                pass
        upstream.close()

    do_GET = do_POST = forward

    def log_message(self, format: str, *arguments: object) -> None:
        pass
