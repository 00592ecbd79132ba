"""The servers that are checked: how each is started, and what its rows must say."""

import os
from dataclasses import dataclass, field

# These two are also in serve.sh.
MODEL = "smol"
CONTEXT = 2048
# The stub worker's replies have text up to here.
LAST_TOKEN_WITH_TEXT = 12


@dataclass(frozen=True)
class Program:
    """One command of serve.sh."""

    name: str
    port: int
    arguments: tuple[str, ...] = ()
    environment: tuple[tuple[str, str], ...] = ()
    behind: tuple["Program", ...] = ()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def with_those_behind(self) -> list["Program"]:
        return [*self.behind, self]


@dataclass(frozen=True)
class Counters:
    """The names of a server's own metrics. TTFT and ITL are histograms, in seconds."""

    prompt_tokens: str
    output_tokens: str
    cached_tokens: str
    ttft: str
    itl: str


@dataclass(frozen=True)
class Server:
    program: Program
    # What every row must hold. None is an empty cell.
    columns: dict[str, object]
    counters: Counters | None
    # Which of the columns from the server's metrics a plain run fills. The others stay empty.
    readings: frozenset[str] = field(default_factory=frozenset)
    isl: int = 200
    osl: int = 12
    # Whether it holds a request for so long that the server behind it cannot tell the TTFT.
    is_slow_gateway: bool = False
    # The values of --endpoint for generated text that it serves besides completions.
    other_apis: tuple[str, ...] = ()
    takes_tools: bool = True

    @property
    def counted_by(self) -> Program:
        return self.program.with_those_behind()[0]


TOKENS = frozenset({"server_output_tokens", "server_prefix_hit_percent"})
KV_USE = frozenset({"server_kv_percent_mean"})
QUEUE_AND_BATCH = frozenset({"server_queue_mean", "server_running_mean"})
ALL_READINGS = TOKENS | KV_USE | QUEUE_AND_BATCH

VLLM_COUNTERS = Counters(
    prompt_tokens="vllm:prompt_tokens_total",
    output_tokens="vllm:generation_tokens_total",
    cached_tokens="vllm:prompt_tokens_cached_total",
    ttft="vllm:time_to_first_token_seconds",
    itl="vllm:inter_token_latency_seconds",
)
SGLANG_COUNTERS = Counters(
    prompt_tokens="sglang:prompt_tokens_total",
    output_tokens="sglang:generation_tokens_total",
    cached_tokens="sglang:cached_tokens_total",
    ttft="sglang:time_to_first_token_seconds",
    itl="sglang:inter_token_latency_seconds",
)
DYNAMO_COUNTERS = Counters(
    prompt_tokens="dynamo_frontend_input_sequence_tokens_sum",
    output_tokens="dynamo_frontend_output_tokens_total",
    cached_tokens="dynamo_frontend_cached_tokens_sum",
    ttft="dynamo_frontend_time_to_first_token_seconds",
    itl="dynamo_frontend_inter_token_latency_seconds",
)

# A millisecond for each prompt token gives a TTFT of about 220 ms, like a large model's.
STUB = (("STUB_TOKEN_MS", "1"), ("STUB_SILENT_AFTER", str(LAST_TOKEN_WITH_TEXT)))
VLLM_ARGUMENTS = ("--max-num-seqs=3", "--gpu-memory-utilization=0.8", "--block-size=16")
VLLM = Program("vllm", 8000, VLLM_ARGUMENTS, STUB)
VLLM_RUST = Program("vllm-rust", 8010, VLLM_ARGUMENTS, STUB)


def identity(backend: str, context: int = CONTEXT) -> dict[str, object]:
    """scripts/check-servers passes on the versions that it installs."""
    version = os.environ[f"{backend.upper()}_VERSION"]
    return {
        "backend": backend.lower(),
        "version": f"{backend}-{version}",
        "max_seq_len": context,
        "gpus_unknown": None,
    }


# The checkpoint is named after its folder.
VLLM_COLUMNS = identity("vLLM") | {
    "model": MODEL,
    "model_id": "model",
    "prefix_caching": True,
    "gpu_memory_utilization": 0.8,
    "other_settings": "block_size=16",
}

TYPED_APIS = ("responses", "messages")

SERVERS = {
    "dynamo": Server(
        Program("dynamo", 8020, ("--max-num-seqs=3",)),
        identity("Dynamo") | {"max_num_seqs": 3, "other_settings": "max_num_batched_tokens=8192"},
        DYNAMO_COUNTERS,
        TOKENS,
        other_apis=TYPED_APIS,
    ),
    "ollama": Server(
        Program("ollama", 8030),
        identity("Ollama", 512),
        None,
        isl=60,
        osl=4,
        other_apis=TYPED_APIS,
        takes_tools=False,
    ),
    "sglang": Server(
        Program("sglang", 8040, ("--max-running-requests=3",)),
        identity("SGLang")
        | {
            "model_id": "model",
            "tp": 1,
            "max_num_seqs": 3,
            "prefix_caching": True,
            "other_settings": "attention_backend=torch_native chunked_prefill_size=4096 "
            "disable_overlap_schedule=true max_total_tokens=8192",
        },
        SGLANG_COUNTERS,
        TOKENS | KV_USE,
        isl=60,
        osl=6,
        other_apis=TYPED_APIS,
    ),
    "vllm": Server(VLLM, VLLM_COLUMNS, VLLM_COUNTERS, ALL_READINGS, other_apis=TYPED_APIS),
    "vllm-router": Server(
        Program("vllm-router", 8050, behind=(VLLM,)), VLLM_COLUMNS, VLLM_COUNTERS, ALL_READINGS
    ),
    "nginx": Server(
        Program("nginx", 8060, behind=(VLLM,)), VLLM_COLUMNS, VLLM_COUNTERS, ALL_READINGS
    ),
    # LiteLLM does not say what is behind it.
    "litellm": Server(
        Program("litellm", 8070, behind=(VLLM,)),
        {"model": MODEL, "backend": None, "max_seq_len": CONTEXT},
        VLLM_COUNTERS,
        is_slow_gateway=True,
    ),
    "vllm-rust": Server(
        VLLM_RUST,
        VLLM_COLUMNS | {"other_settings": "block_size=16 frontend=rust"},
        VLLM_COUNTERS,
        ALL_READINGS,
    ),
}

# A server with a model for one kind of load, and the flags of that load.
SPECIALISTS = {
    "embeddings": (
        Server(Program("sglang-embeddings", 8100), {}, SGLANG_COUNTERS),
        "--endpoint embeddings --isl 64 --batch 4",
    ),
    "rerank": (
        Server(Program("sglang-rerank", 8110), {}, SGLANG_COUNTERS),
        "--endpoint rerank --isl 64 --batch 4",
    ),
    "images": (
        Server(Program("vllm-images", 8120, VLLM_ARGUMENTS, STUB), {}, VLLM_COUNTERS),
        "--isl 60 --osl 8 --images 1 --image-size 320x240",
    ),
}

# Each of these takes turns between two vLLMs.
BALANCERS = [
    Program("vllm-router", 8080, behind=(VLLM, VLLM_RUST)),
    Program("nginx", 8090, behind=(VLLM, VLLM_RUST)),
]
