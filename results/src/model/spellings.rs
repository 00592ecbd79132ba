//! One name for an accelerator or a backend, however people and drivers spell it.

use crate::model::names::slug;
use crate::model::schema::Field;
use crate::model::simulated;

/// Words that say who made a chip, or that it is the usual board.
const NO_DIFFERENCE: [&str; 14] = [
    "nvidia", "tesla", "amd", "instinct", "intel", "gpu", "tensor", "core", "oam", "sxm", "sxm4",
    "sxm5", "hbm3", "hbm3e",
];
/// Chips that come with one amount of memory, so that naming it adds nothing.
const MEMORY: [(&str, &str); 6] = [
    ("h100", "80gb"),
    ("h200", "141gb"),
    ("b200", "180gb"),
    ("mi300x", "192gb"),
    ("mi325x", "256gb"),
    ("mi355x", "288gb"),
];
const BACKENDS: [(&str, &[&str]); 7] = [
    ("vllm", &["vllm"]),
    ("sglang", &["sglang", "sgl"]),
    ("tensorrt-llm", &["tensorrtllm", "trtllm", "trt"]),
    ("llama.cpp", &["llamacpp"]),
    ("tgi", &["tgi", "textgenerationinference"]),
    ("rhaiis", &["rhaiis", "redhataiinferenceserver"]),
    ("dynamo", &["dynamo", "nvidiadynamo"]),
];

/// Returns an accelerator's usual name: "NVIDIA H200-SXM-141GB" is "H200". PCIe and NVL boards
/// perform differently, and keep names of their own.
pub fn accelerator(name: &str) -> String {
    if let Some(real) = name.strip_suffix(simulated::MARK) {
        return accelerator(real) + simulated::MARK;
    }
    let words = slug(name).replace("_gb", "gb").replace("mi_3", "mi3");
    let chip = MEMORY.iter().find(|(chip, _)| words.split('_').any(|word| word == *chip));
    let says_something = |word: &&str| {
        !NO_DIFFERENCE.contains(word) && chip.is_none_or(|(_, memory)| word != memory)
    };
    let kept: Vec<&str> = words.split('_').filter(says_something).collect();
    if kept.is_empty() {
        name.to_owned()
    } else {
        kept.join(" ").to_ascii_uppercase().replace("PCIE", "PCIe")
    }
}

/// Returns a backend's usual name: "TRT_LLM" is "tensorrt-llm".
pub fn backend(name: &str) -> String {
    let letters = slug(name).replace('_', "");
    let known = BACKENDS.iter().find(|(_, spellings)| spellings.contains(&&*letters));
    known.map_or_else(|| slug(name).replace('_', "-"), |(name, _)| (*name).to_owned())
}

/// Returns the function that gives this column's values their usual spelling, if they have one.
pub fn of(column: &str) -> Option<fn(&str) -> String> {
    match Field::from_key(column)? {
        Field::Accelerator => Some(accelerator),
        Field::Backend => Some(backend),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_thing_meet_and_different_boards_do_not() {
        for (usual, others) in [
            ("H200", &["h200", "NVIDIA H200", "nvidia-h200-sxm-141gb", "H200 141 GB"][..]),
            ("H100", &["NVIDIA H100 80GB HBM3", "H100-SXM5"]),
            ("H100 PCIe", &["NVIDIA H100 PCIe"]),
            ("A100 40GB", &["NVIDIA A100-SXM4-40GB"]),
            ("MI300X", &["AMD Instinct MI300X", "mi-300x"]),
            ("H200 (simulated)", &["h200 (simulated)"]),
        ] {
            others.iter().for_each(|name| assert_eq!(accelerator(name), usual));
        }
        assert_eq!(["TensorRT-LLM", "trt", "TRT_LLM"].map(backend), ["tensorrt-llm"; 3]);
        assert_eq!(
            ["vLLM", "Llama-CPP", "Dynamo TRTLLM"].map(backend),
            ["vllm", "llama.cpp", "dynamo-trtllm"]
        );
    }
}
