"""A vLLM platform plug-in whose worker sleeps instead of running a model.

vLLM's wheel has no CPU kernels. With this folder on PYTHONPATH it starts without a GPU, and
everything above the worker is real: both front ends, the scheduler, the prefix cache and the
metrics. These environment variables change the worker:

STUB_STEP_MS       The time of every scheduler step, and so the ITL of one stream. Default: 20.
STUB_TOKEN_MS      The added time for each token in a step, which sets TTFT. Default: 0.2.
STUB_SILENT_AFTER  After this many tokens of a reply, send only end-of-turn tokens. Under
                   ignore_eos they are counted and have no text, as a real model's do.
"""


def platform_class() -> str:
    return "vllm_stub.platform.StubPlatform"
