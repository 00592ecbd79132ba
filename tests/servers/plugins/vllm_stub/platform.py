"""The device that vLLM believes it runs on."""

from typing import TYPE_CHECKING

import torch
from vllm.platforms.interface import Platform, PlatformEnum

# vLLM loads this module while it is still importing its configuration.
if TYPE_CHECKING:
    from vllm.config import VllmConfig

DEVICE_MEMORY_BYTES = 16 << 30


# The type checker runs where vLLM is not installed, so it cannot see the base class.
class StubPlatform(Platform):  # type: ignore[misc]
    _enum = PlatformEnum.OOT
    device_name = "cpu"
    device_type = "cpu"
    dispatch_key = "CPU"
    dist_backend = "gloo"
    device_control_env_var = "STUB_VISIBLE_DEVICES"

    @classmethod
    def check_and_update_config(cls, vllm_config: "VllmConfig") -> None:
        vllm_config.parallel_config.worker_cls = "vllm_stub.worker.StubWorker"
        # The worker answers each step before it takes the next.
        vllm_config.scheduler_config.async_scheduling = False

    @classmethod
    def get_device_name(cls, device_id: int = 0) -> str:
        return "stub"

    @classmethod
    def get_device_total_memory(cls, device_id: int = 0) -> int:
        return DEVICE_MEMORY_BYTES

    @classmethod
    def inference_mode(cls) -> torch.no_grad:
        return torch.no_grad()

    @classmethod
    def skip(cls, *arguments: object) -> None:
        """Stands in for the steps that need a device or its kernels."""

    import_kernels = set_device = manual_seed_all = update_block_size_for_backend = skip
