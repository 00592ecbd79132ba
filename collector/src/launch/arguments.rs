//! A server's command-line arguments: the settings in them, and what of them may be published.

use serde_json::Value;
use servescope_results::{Field, Record};

use super::shell;
use crate::probe::{Setting, setting};
use crate::redact::recorded::{self, is_plain, is_secret};

/// vLLM's, SGLang's, TensorRT-LLM's and llama.cpp's, with `-` for `_`. A switch reads as "true".
const SETTINGS: &[Setting] = &[
    Setting::new(Field::Tp, "--tensor-parallel-size"),
    Setting::new(Field::Tp, "--tp-size"),
    Setting::new(Field::Tp, "--tp"),
    Setting::new(Field::Tp, "-tp"),
    Setting::new(Field::Pp, "--pipeline-parallel-size"),
    Setting::new(Field::Pp, "--pp-size"),
    Setting::new(Field::Pp, "-pp"),
    Setting::new(Field::Dp, "--data-parallel-size"),
    Setting::new(Field::Dp, "--dp-size"),
    Setting::new(Field::Dp, "--dp"),
    Setting::new(Field::Dp, "-dp"),
    Setting::new(Field::Ep, "--expert-parallel-size"),
    Setting::new(Field::Ep, "--moe-expert-parallel-size"),
    Setting::new(Field::Ep, "--ep-size"),
    Setting::new(Field::Ep, "--ep"),
    Setting::new(Field::MaxSeqLen, "--max-model-len"),
    Setting::new(Field::MaxSeqLen, "--context-length"),
    Setting::new(Field::MaxSeqLen, "--max-seq-len"),
    Setting::new(Field::GpuMemoryUtilization, "--gpu-memory-utilization"),
    Setting::new(Field::GpuMemoryUtilization, "--device-memory-utilization"),
    Setting::new(Field::GpuMemoryUtilization, "--mem-fraction-static"),
    Setting::new(Field::MaxNumSeqs, "--max-num-seqs"),
    Setting::new(Field::MaxNumSeqs, "--max-running-requests"),
    Setting::new(Field::MaxNumSeqs, "--max-batch-size"),
    Setting::new(Field::PrefixCaching, "--enable-prefix-caching"),
    Setting::opposite(Field::PrefixCaching, "--no-enable-prefix-caching"),
    Setting::opposite(Field::PrefixCaching, "--disable-radix-cache"),
    Setting::opposite(Field::PrefixCaching, "--no-cache-prompt"),
    Setting::new(Field::ChunkedPrefill, "--enable-chunked-prefill"),
    Setting::opposite(Field::ChunkedPrefill, "--no-enable-chunked-prefill"),
    Setting::size(Field::ChunkedPrefill, "--chunked-prefill-size"),
    Setting::new(Field::KvQuantization, "--kv-cache-dtype"),
    Setting::new(Field::KvQuantization, "--cache-type-k"),
    Setting::new(Field::KvQuantization, "-ctk"),
    Setting::new(Field::WeightQuantization, "--quantization"),
    Setting::new(Field::SpecDecoding, "--speculative-algorithm"),
    Setting::new(Field::SpecDecoding, "--speculative-config.method"),
    Setting::new(Field::SpecDecoding, "--spec-method"),
];
const ALIASES: &[&str] = &["--served-model-name", "--alias", "-a"];
const CHECKPOINTS: &[&str] = &["--model", "--model-path", "-m", "-hf", "--hf-repo"];
/// No short flag is longer.
const LONGEST_SHORT_FLAG: usize = 6;

/// A flag with its values, an environment variable, or with no name, the words before any flag.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    name: String,
    pub values: Vec<String>,
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word.trim_start_matches('-').starts_with(char::is_alphabetic)
}

/// The first is always the one with no name.
pub fn parse(words: &[String]) -> Vec<Argument> {
    let mut arguments = vec![Argument::default()];
    for word in words {
        // A generated key may begin with a dash.
        let is_key =
            arguments.last().is_some_and(|last| last.is_secret() && last.values.is_empty())
                && !word.starts_with("--")
                && word.len() > LONGEST_SHORT_FLAG;
        if shell::is_operator(word) {
            arguments.push(Argument::default());
        } else if is_flag(word) && !is_key {
            let (name, value) =
                word.split_once('=').map_or((&**word, None), |(n, v)| (n, Some(v.to_owned())));
            arguments.push(Argument { name: name.to_owned(), values: Vec::from_iter(value) });
        } else if let Some(last) = arguments.last_mut() {
            last.values.push(word.clone());
        }
    }
    arguments
}

fn find<'a>(arguments: &'a [Argument], flag: &str) -> Option<&'a Argument> {
    arguments.iter().rfind(|argument| argument.name.replace('_', "-") == flag)
}

pub fn value_of<'a>(arguments: &'a [Argument], flag: &str) -> Option<&'a str> {
    find(arguments, flag)?.values.first().map(String::as_str)
}

pub fn alias(arguments: &[Argument]) -> Option<&str> {
    ALIASES.iter().find_map(|flag| value_of(arguments, flag))
}

pub fn checkpoint(arguments: &[Argument]) -> Option<&str> {
    let positional =
        || arguments[0].values.iter().map(String::as_str).find(|&word| word != "serve");
    CHECKPOINTS.iter().find_map(|flag| value_of(arguments, flag)).or_else(positional)
}

pub fn settings(arguments: &[Argument]) -> Record {
    let has = |flags: &[&str]| flags.iter().any(|flag| find(arguments, flag).is_some());
    let mut found = Setting::read_all(SETTINGS, |flag| {
        Some(find(arguments, flag)?.values.first().cloned().unwrap_or("true".into()))
    });
    if let Some(json) =
        ["--speculative-config", "-sc"].iter().find_map(|flag| value_of(arguments, flag))
    {
        let config: Value = serde_json::from_str(json).unwrap_or_default();
        let method = config["method"].as_str().filter(|method| setting::is_word(method));
        found.set(Field::SpecDecoding, method.unwrap_or("draft"));
    } else if has(&["--model-draft", "-md"]) {
        found.set(Field::SpecDecoding, "draft");
    }
    if has(&["--enable-expert-parallel", "-ep"]) {
        let [tp, dp] = [Field::Tp, Field::Dp].map(|field| found.number(field).unwrap_or(1.0));
        found.set(Field::Ep, Some((tp * dp) as i64).filter(|&ranks| ranks > 1));
    }
    if has(&["--enable-dp-attention"]) {
        setting::share_gpus_among_dp(&mut found);
    }
    found
}

/// Without keys and addresses, which don't make a server another.
pub fn without_private(words: Vec<String>) -> Vec<String> {
    let is_private = |name: &str| is_secret(name) || ["--host", "--port"].contains(&name);
    let (mut words, mut kept) = (words.into_iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((name, _)) if is_private(name) => {}
            None if is_flag(&word) && is_private(&word) => {
                words.next_if(|value| !is_flag(value));
            }
            _ => kept.push(word),
        }
    }
    kept
}

impl Argument {
    pub fn variable(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), values: vec![value.to_owned()] }
    }

    /// From `NAME=value`.
    pub fn assignment(word: &str) -> Option<Self> {
        let (name, value) = word.split_once('=')?;
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then(|| Self::variable(name, value))
    }

    pub fn is_secret(&self) -> bool {
        is_secret(&self.name)
    }

    fn is_model(&self) -> bool {
        let flag = self.name.replace('_', "-");
        ALIASES.iter().chain(CHECKPOINTS).any(|own| *own == flag)
    }

    /// The values that results must not hold. A secret can have any name.
    pub fn private_values(&self) -> Vec<String> {
        let is_private = |value: &&String| {
            self.is_secret()
                || !(self.name.is_empty() || self.is_model() || is_plain(&self.name, value))
        };
        // A shell turns `${KEY:-default}` into the default.
        let expanded = |value: &String| {
            let default = value.strip_suffix('}').and_then(|value| value.split_once(":-"));
            default.map_or(&**value, |(_, default)| default).to_owned()
        };
        self.values.iter().filter(is_private).map(expanded).collect()
    }

    /// Its part of the `server_args` column.
    pub fn shown(&self) -> Option<String> {
        let is_name =
            !self.name.is_empty() && self.name.split(['-', '_', '.']).all(setting::is_word);
        if !is_name || self.is_model() || self.is_secret() || recorded::is_place(&self.name) {
            return None;
        }
        let values = self.values.iter().map(|value| recorded::argument_value(&self.name, value));
        let parts: Vec<String> = [self.name.clone()].into_iter().chain(values).collect();
        Some(parts.join(if self.name.starts_with('-') { " " } else { "=" }))
    }
}
