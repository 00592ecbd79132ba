"""A worker that takes a set time for each step, and always predicts the same word."""

import math
import os
import time
from typing import Any

import torch
from vllm.v1.core.sched.output import SchedulerOutput
from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager
from vllm.v1.kv_cache_interface import AttentionSpec
from vllm.v1.kv_cache_layout import KVCacheLayout
from vllm.v1.outputs import EMPTY_MODEL_RUNNER_OUTPUT, ModelRunnerOutput
from vllm.v1.worker.worker_base import CompilationTimes, WorkerBase

STEP_SECONDS = float(os.environ.get("STUB_STEP_MS", 20)) / 1000
TOKEN_SECONDS = float(os.environ.get("STUB_TOKEN_MS", 0.2)) / 1000
SILENT_AFTER = float(os.environ.get("STUB_SILENT_AFTER", math.inf))

# SmolLM2's ids of " the" and "<|im_end|>".
WORD_TOKEN = 260
END_OF_TURN_TOKEN = 2
# With the one small layer declared below, this holds 65,536 tokens.
KV_CACHE_BYTES = 16 << 20


# The type checker runs where vLLM is not installed, so it cannot see the base class.
class StubWorker(WorkerBase):  # type: ignore[misc]
    def init_device(self) -> None:
        self.device = torch.device("cpu")
        self.prompt_lengths: dict[str, int] = {}

    def execute_model(self, step: SchedulerOutput) -> ModelRunnerOutput:
        for request_id in step.finished_req_ids:
            self.prompt_lengths.pop(request_id, None)
        if step.total_num_scheduled_tokens == 0:
            return EMPTY_MODEL_RUNNER_OUTPUT

        known = step.scheduled_cached_reqs
        computed = dict(zip(known.req_ids, known.num_computed_tokens, strict=True))
        generated = dict(zip(known.req_ids, known.num_output_tokens, strict=True))
        for request in step.scheduled_new_reqs:
            # A preempted request comes back with its output so far as a part of its prompt.
            prompt = getattr(request, "prefill_token_ids", None) or request.prompt_token_ids
            self.prompt_lengths[request.req_id] = len(prompt)
            computed[request.req_id] = request.num_computed_tokens

        def next_tokens(request_id: str, scheduled: int) -> list[int]:
            if computed[request_id] + scheduled < self.prompt_lengths[request_id]:
                return []
            is_silent = generated.get(request_id, 0) >= SILENT_AFTER
            return [END_OF_TURN_TOKEN if is_silent else WORD_TOKEN]

        time.sleep(STEP_SECONDS + TOKEN_SECONDS * step.total_num_scheduled_tokens)
        return ModelRunnerOutput(
            req_ids=list(step.num_scheduled_tokens),
            sampled_token_ids=[next_tokens(*each) for each in step.num_scheduled_tokens.items()],
        )

    def execute_dummy_batch(self) -> None:
        time.sleep(STEP_SECONDS)

    def get_supported_tasks(self) -> tuple[str, ...]:
        return ("generate",)

    def determine_available_memory(self) -> int:
        return KV_CACHE_BYTES

    def get_supported_kv_cache_layouts(self) -> list[str]:
        return [layout.name for layout in KVCacheLayout]

    def get_kv_cache_layer_configs(self) -> dict[str, Any]:
        layer = AttentionSpec(
            block_size=self.cache_config.block_size,
            num_kv_heads=1,
            head_size=64,
            dtype=torch.bfloat16,
        )
        return {"model.layers.0.attn": FullAttentionManager.layer_config(layer)}

    def compile_or_warm_up_model(self) -> CompilationTimes:
        return CompilationTimes(0.0, 0.0)

    def skip(self, *arguments: object, **options: object) -> None:
        """Stands in for the steps that need a model."""

    load_model = initialize_from_config = reset_encoder_cache = take_draft_token_ids = skip
