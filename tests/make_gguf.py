"""Make the small real model that the end-to-end tests serve with llama.cpp.

Downloads HuggingFaceTB/SmolLM2-135M-Instruct (Apache-2.0) and writes it to the given path as GGUF.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download(name: str) -> bytes:
    return Path(hf_hub_download(MODEL, name)).read_bytes()


def add_architecture(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    for add, key in (
        (out.add_block_count, "num_hidden_layers"),
        (out.add_context_length, "max_position_embeddings"),
        (out.add_embedding_length, "hidden_size"),
        (out.add_feed_forward_length, "intermediate_size"),
        (out.add_head_count, "num_attention_heads"),
        (out.add_head_count_kv, "num_key_value_heads"),
        (out.add_layer_norm_rms_eps, "rms_norm_eps"),
        (out.add_rope_freq_base, "rope_theta"),
        (out.add_bos_token_id, "bos_token_id"),
        (out.add_eos_token_id, "eos_token_id"),
    ):
        add(config[key])


def add_tokenizer(out: gguf.GGUFWriter) -> None:
    tokenizer = json.loads(download("tokenizer.json"))
    by_id = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        if added["special"]:
            kinds[added["id"]] = gguf.TokenType.CONTROL
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list([by_id[number] for number in range(len(by_id))])
    out.add_token_types(kinds)
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_add_bos_token(False)
    out.add_chat_template(json.loads(download("tokenizer_config.json"))["chat_template"])


def add_weights(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    # Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours.
    paired = np.arange(head_size).reshape(2, -1).T.ravel()
    tensors = safetensors.deserialize(download("model.safetensors"))  # type: ignore[no-untyped-call]
    for name, tensor in tensors:
        values = np.frombuffer(tensor["data"], ml_dtypes.bfloat16).reshape(tensor["shape"])
        if ".q_proj." in name or ".k_proj." in name:
            rows = np.arange(len(values)).reshape(-1, head_size)[:, paired].ravel()
            values = values[rows]
        # conda-forge's llama.cpp runs 32-bit weights more than twice as fast as 16-bit ones.
        out.add_tensor(names.get_name(name, [".weight"]) or name, values.astype(np.float32))


def main(path: Path) -> None:
    draft = path.with_suffix(".partial")
    config = json.loads(download("config.json"))
    out = gguf.GGUFWriter(draft, "llama")
    add_architecture(out, config)
    add_tokenizer(out)
    add_weights(out, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    draft.rename(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
