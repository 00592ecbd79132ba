//! The flags by which each server takes the settings that have a column.

use serde_json::Value;
use servescope_results::model::settings::{self, Setting};
use servescope_results::{Field, Record};

use super::arguments::{self, Argument};

/// Flags are spelt here with `-` for `_`. A switch reads as "true".
const VLLM: &[Setting] = &[
    Setting::new(Field::Tp, "--tensor-parallel-size"),
    Setting::new(Field::Pp, "--pipeline-parallel-size"),
    Setting::new(Field::Dp, "--data-parallel-size"),
    Setting::new(Field::Pcp, "--prefill-context-parallel-size"),
    Setting::new(Field::MaxSeqLen, "--max-model-len"),
    Setting::new(Field::GpuMemoryUtilization, "--gpu-memory-utilization"),
    Setting::new(Field::GpuMemoryUtilization, "--device-memory-utilization"),
    Setting::new(Field::MaxNumSeqs, "--max-num-seqs"),
    Setting::new(Field::PrefixCaching, "--enable-prefix-caching"),
    Setting::new(Field::PrefixCaching, "--no-disable-prefix-caching"),
    Setting::opposite(Field::PrefixCaching, "--disable-prefix-caching"),
    Setting::opposite(Field::PrefixCaching, "--no-enable-prefix-caching"),
    Setting::new(Field::ChunkedPrefill, "--enable-chunked-prefill"),
    Setting::opposite(Field::ChunkedPrefill, "--disable-chunked-prefill"),
    Setting::opposite(Field::ChunkedPrefill, "--no-enable-chunked-prefill"),
    Setting::new(Field::Precision, "--dtype"),
    Setting::new(Field::KvQuantization, "--kv-cache-dtype"),
    Setting::new(Field::WeightQuantization, "--quantization"),
    Setting::new(Field::SpecDecoding, "--spec-method"),
];
const SGLANG: &[Setting] = &[
    Setting::new(Field::Tp, "--tp-size"),
    Setting::new(Field::Tp, "--tensor-parallel-size"),
    Setting::new(Field::Pp, "--pp-size"),
    Setting::new(Field::Pp, "--pipeline-parallel-size"),
    Setting::new(Field::Dp, "--dp-size"),
    Setting::new(Field::Dp, "--data-parallel-size"),
    Setting::new(Field::AttentionDp, "--attn-dp-size"),
    Setting::new(Field::AttentionDp, "--attention-data-parallel-size"),
    Setting::new(Field::Ep, "--ep-size"),
    Setting::new(Field::Ep, "--expert-parallel-size"),
    Setting::new(Field::MaxSeqLen, "--context-length"),
    Setting::new(Field::GpuMemoryUtilization, "--mem-fraction-static"),
    Setting::new(Field::MaxNumSeqs, "--max-running-requests"),
    Setting::opposite(Field::PrefixCaching, "--disable-radix-cache"),
    Setting::size(Field::ChunkedPrefill, "--chunked-prefill-size"),
    Setting::new(Field::Precision, "--dtype"),
    Setting::new(Field::KvQuantization, "--kv-cache-dtype"),
    Setting::new(Field::WeightQuantization, "--quantization"),
    Setting::new(Field::SpecDecoding, "--speculative-algorithm"),
];
/// Those that only TensorRT-LLM or llama.cpp has. Neither takes an abbreviation.
const OTHERS: &[Setting] = &[
    Setting::new(Field::Ep, "--moe-expert-parallel-size"),
    Setting::new(Field::MaxSeqLen, "--max-seq-len"),
    Setting::new(Field::MaxNumSeqs, "--max-batch-size"),
    Setting::opposite(Field::PrefixCaching, "--no-cache-prompt"),
    Setting::new(Field::KvQuantization, "--cache-type-k"),
];
const SHORT_FLAGS: &[(&str, &str)] = &[
    ("-tp", "--tensor-parallel-size"),
    ("-pp", "--pipeline-parallel-size"),
    ("-dp", "--data-parallel-size"),
    ("-pcp", "--prefill-context-parallel-size"),
    ("-ep", "--enable-expert-parallel"),
    ("-dpn", "--data-parallel-rank"),
    ("-dpe", "--data-parallel-external-lb"),
    ("-dph", "--data-parallel-hybrid-lb"),
    ("-dpm", "--data-parallel-multi-port-external-lb"),
    ("-sc", "--speculative-config"),
    ("--tp", "--tp-size"),
    ("--dp", "--dp-size"),
    ("--ep", "--ep-size"),
    ("-ctk", "--cache-type-k"),
    ("-md", "--model-draft"),
];
/// The last of these decides, and only the first turns it on.
const EXPERT_SWITCHES: [&str; 3] =
    ["--enable-expert-parallel", "--disable-expert-parallel", "--no-enable-expert-parallel"];
/// With these, vLLM's data-parallel ranks answer at several addresses. It is not known whether the
/// load goes to one of them or, through a balancer, to all.
const OUTSIDE_BALANCING: [&str; 4] = [
    "--data-parallel-rank",
    "--data-parallel-external-lb",
    "--data-parallel-hybrid-lb",
    "--data-parallel-multi-port-external-lb",
];
/// The other flags that are read, here or for the model's name, the port and the key.
const COMMON_FLAGS: [&str; 4] = ["--model", "--served-model-name", "--port", "--api-key"];
const VLLM_FLAGS: [&str; 4] =
    ["--speculative-config", "--spec-model", "--spec-tokens", "--kv-transfer-config"];
const SGLANG_FLAGS: [&str; 3] = ["--model-path", "--enable-dp-attention", "--disaggregation-mode"];

/// A flag as the tables above spell it. vLLM's `-sc.method` keeps its field.
///
/// vLLM and SGLang take any beginning of a flag that no other flag shares. They refuse to start on
/// one that is shared, so it is enough to look among the flags that we read.
pub fn full_name(written: &str, backend: Option<&str>) -> String {
    let (flag, field) = written.split_at(written.find('.').unwrap_or(written.len()));
    let flag = flag.replace('_', "-");
    let (settings, more): (_, &[&[&str]]) = match backend {
        // To most other programs, `-q` means quiet.
        Some("vllm") if flag == "-q" => return "--quantization".to_owned(),
        Some("vllm") => (VLLM, &[&COMMON_FLAGS, &VLLM_FLAGS, &EXPERT_SWITCHES, &OUTSIDE_BALANCING]),
        Some("sglang") => (SGLANG, &[&COMMON_FLAGS, &SGLANG_FLAGS]),
        _ => (&[][..], &[]),
    };
    let known = settings.iter().map(|setting| setting.name()).chain(more.concat());
    let completions = Vec::from_iter(known.filter(|known| known.starts_with(&flag)));
    let full = match (SHORT_FLAGS.iter().find(|(short, _)| *short == flag), &completions[..]) {
        (Some((_, full)), _) | (None, [full]) => *full,
        _ => &flag,
    };
    format!("{full}{field}")
}

/// The setting columns that these arguments fill.
pub fn settings(arguments: &[Argument]) -> Record {
    let has = |flag| arguments.iter().any(|argument| argument.flag == flag);
    let mut found = Record::default();
    // In order, because the last of two spellings wins.
    for argument in arguments {
        let value = argument.values.first().map_or("true".to_owned(), |value| in_full(value));
        for table in [VLLM, SGLANG, OTHERS] {
            found.extend(Setting::read_all(table, |flag| {
                (flag == argument.flag).then(|| value.clone())
            }));
        }
    }
    if found.get(Field::SpecDecoding).is_null() {
        found.set(Field::SpecDecoding, speculation(arguments));
    }
    let expert_switch =
        arguments.iter().rfind(|argument| EXPERT_SWITCHES.contains(&&*argument.flag));
    if expert_switch.is_some_and(|switch| switch.flag == EXPERT_SWITCHES[0]) {
        let degrees = [Field::Tp, Field::Dp, Field::Pcp].map(|field| found.number(field));
        let ranks: f64 = degrees.into_iter().flatten().product();
        found.set(Field::Ep, Some(ranks as i64).filter(|&ranks| ranks > 1));
    }
    found.set(Field::Disaggregated, is_disaggregated(arguments).then_some(true));
    found.set(Field::GpusUnknown, OUTSIDE_BALANCING.into_iter().any(has).then_some(true));
    if has("--enable-dp-attention") || found.number(Field::AttentionDp).is_some() {
        settings::share_gpus_among_dp(&mut found);
    }
    found
}

/// vLLM and SGLang read `32k` as 32,000. vLLM reads `32K` as 32,768.
fn in_full(value: &str) -> String {
    let multiples = [('k', 1e3), ('K', 1024.0), ('m', 1e6), ('M', 1024.0 * 1024.0)];
    let number = multiples.into_iter().find_map(|(letter, multiple)| {
        Some(value.strip_suffix(letter)?.parse::<f64>().ok()? * multiple)
    });
    number.map_or(value.to_owned(), |number| number.round().to_string())
}

/// A field of vLLM's `--speculative-config`, which may also be given as `--flag.field VALUE`.
fn speculative_field(arguments: &[Argument], field: &str) -> Option<String> {
    let value_of = |flag: &str| arguments::value_of(arguments, flag);
    let in_json = || {
        let json: Value = serde_json::from_str(value_of("--speculative-config")?).ok()?;
        json[field].as_str().map(str::to_owned)
    };
    value_of(&format!("--speculative-config.{field}")).map(str::to_owned).or_else(in_json)
}

/// Without a method, vLLM goes by the draft model, which only it can open.
fn speculation(arguments: &[Argument]) -> Option<String> {
    const FLAGS: [&str; 5] = [
        "--speculative-config",
        "--spec-model",
        "--spec-tokens",
        "--model-draft",
        "--spec-draft-model",
    ];
    let field = |name| speculative_field(arguments, name);
    let model = field("model").or(arguments::value_of(arguments, "--spec-model").map(Into::into));
    let method = field("method").or(model.filter(|model| model == "ngram"));
    let is_on = arguments.iter().any(|argument| FLAGS.contains(&argument.flag_without_field()));
    is_on.then(|| method.filter(|method| settings::is_word(method)).unwrap_or("draft".into()))
}

/// Whether the command starts one kind of worker, or the router in front of both kinds.
fn is_disaggregated(arguments: &[Argument]) -> bool {
    // Both kinds of worker give the last of these the role `kv_both`, as a mere cache would.
    const TRANSFER_WORDS: [&str; 3] = ["kv_producer", "kv_consumer", "NixlConnector"];
    arguments.iter().any(|argument| {
        let value = argument.values.first().map_or("", String::as_str);
        match argument.flag_without_field() {
            "--disaggregation-mode" => ["prefill", "decode"].contains(&value),
            "--pd-disaggregation" => true,
            // The words may stand at any depth, because one connector can hold others.
            "--kv-transfer-config" => TRANSFER_WORDS.iter().any(|word| value.contains(word)),
            _ => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::campaign::launch::LaunchCommand;

    fn columns(line: &str) -> Record {
        LaunchCommand { words: shlex::split(line).unwrap(), env: Default::default() }.columns()
    }

    #[test]
    fn every_spelling_of_a_flag_fills_its_column() {
        let (vllm, sglang) = ("vllm serve m", "sglang serve --model-path m");
        for (server, flags, field, expected) in [
            (vllm, "-q fp8", Field::WeightQuantization, "fp8"),
            (vllm, "--dtype bfloat16", Field::Precision, "bfloat16"),
            (vllm, "--dtype auto", Field::Precision, ""),
            (vllm, "--disable-chunked-prefill", Field::ChunkedPrefill, "no"),
            (vllm, "--disable-prefix-caching --enable_prefix_caching", Field::PrefixCaching, "yes"),
            (vllm, "--spec-model org/small --spec-tokens 3", Field::SpecDecoding, "draft"),
            (vllm, "--spec-model ngram", Field::SpecDecoding, "ngram"),
            (vllm, "--spec-method eagle3 --spec-model org/small", Field::SpecDecoding, "eagle3"),
            (vllm, "-sc.method mtp -sc.num_speculative_tokens=2", Field::SpecDecoding, "mtp"),
            (vllm, "--speculative-conf.method=mtp", Field::SpecDecoding, "mtp"),
            (vllm, "-tp 2 --tensor-par 4", Field::Tp, "4"),
            (vllm, "--max-model 32k", Field::MaxSeqLen, "32000"),
            (vllm, "--max-model-len 32K", Field::MaxSeqLen, "32768"),
            (vllm, "-dp 8 --data-parallel-size-local 2", Field::Dp, "8"),
            (vllm, "-tp 4 -pcp 2 -ep", Field::Ep, "8"),
            (vllm, "-tp 4 -ep --disable-expert-parallel", Field::Ep, ""),
            (sglang, "--mem-frac 0.8", Field::GpuMemoryUtilization, "0.8"),
            (sglang, "--tp 8 --attn-dp-size 4", Field::AttentionDp, "4"),
            (sglang, "--tp 8 --dp 4 --enable-dp-attention", Field::AttentionDp, "4"),
            // This is SGLang's --disable-chunked-prefix-cache.
            (sglang, "--disable-chunked-pre", Field::ChunkedPrefill, ""),
            ("./serve.sh", "--tensor 4", Field::Tp, ""),
            ("ssh", "-q node ./serve.sh", Field::WeightQuantization, ""),
            (
                "sh -c",
                "'pgrep llama-server; llama-server -ctk q8_0'",
                Field::KvQuantization,
                "q8_0",
            ),
        ] {
            let found = columns(&format!("{server} {flags}"));
            assert_eq!(found.get(field).to_string(), expected, "{flags}");
        }
    }

    #[test]
    fn the_gpu_count_is_the_whole_deployments_or_unknown() {
        for (line, gpus) in [
            ("vllm serve m -tp 4 -pcp 2", Some(8.0)),
            ("vllm serve m -tp 4 -dcp 2", Some(4.0)),
            ("vllm serve m -tp 2 -dp 4", Some(8.0)),
            ("vllm serve m -tp 2 -dp 4 -dpn 0", None),
            ("sglang serve --tp 8 --attn-dp-size 4", Some(8.0)),
            ("sglang serve --tp 4 --disaggregation-mode null", Some(4.0)),
            ("sglang serve --tp 4 --attn-dp-size 4 --disaggregation-mode prefill", None),
            (r#"vllm serve m -tp 4 --kv-transfer-config '{"kv_role": "kv_consumer"}'"#, None),
            ("vllm serve m -tp 4 --kv-transfer-config.kv_connector NixlConnector", None),
            ("vllm serve m -tp 4 --kv-transfer-config.kv_role kv_both", Some(4.0)),
            ("sh -c 'vllm serve m -tp 4 & vllm serve m -tp 4 --port 8001 & vllm-router'", None),
        ] {
            assert_eq!(settings::gpus_needed(&columns(line)), gpus, "{line}");
        }
    }
}
