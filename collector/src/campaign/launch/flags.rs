//! Reads the settings in a launch command's flags, by the tables that the backends have.

use servescope_results::Record;
use servescope_results::model::settings::Setting;

use super::arguments::Argument;
use crate::backends::{self, Backend, Flags, LaunchSyntax};

/// A flag as the backends' tables spell it. A field after a dot, as in `-sc.method`, is kept.
pub fn full_name(written: &str, backend: Option<&Backend>) -> String {
    let (flag, field) = written.split_at(written.find('.').unwrap_or(written.len()));
    let flag = flag.replace('_', "-");
    let syntax = backend.map_or(&LaunchSyntax::UNKNOWN, |backend| &backend.launch);
    let short_flags = backends::launch_syntaxes().flat_map(|syntax| syntax.short_flags);
    let short = short_flags.chain(syntax.ambiguous_short_flags).find(|(short, _)| *short == flag);
    let full = short.map(|&(_, full)| full).or_else(|| completion(&flag, syntax));
    format!("{}{field}", full.unwrap_or(&flag))
}

/// The one flag that begins so, if the server takes abbreviations. It refuses to start on a
/// beginning that two flags share, so it is enough to look among the flags that we read.
fn completion(beginning: &str, syntax: &LaunchSyntax) -> Option<&'static str> {
    let others = syntax.abbreviated_flags?.concat();
    let known = syntax.settings.iter().map(|setting| setting.name()).chain(others);
    match Vec::from_iter(known.filter(|flag| flag.starts_with(beginning)))[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// The setting columns that these arguments fill.
pub fn settings(arguments: &[Argument]) -> Record {
    let given = arguments.iter().map(|argument| (&*argument.flag, argument.first_value()));
    let flags = Flags(given.collect());
    let mut found = Record::default();
    // The flags are read in order, because the last of two spellings wins.
    for &(flag, value) in &flags.0 {
        let value = value.map_or("true".to_owned(), in_full);
        for syntax in backends::launch_syntaxes() {
            let lookup = |name: &str| (name == flag).then(|| value.clone());
            found.extend(Setting::read_all(syntax.settings, lookup));
        }
    }
    for syntax in backends::launch_syntaxes() {
        (syntax.add_derived_settings)(&flags, &mut found);
    }
    found
}

/// Spells a number out as the servers read it: `32k` is 32,000, and `32K` is 32,768.
fn in_full(value: &str) -> String {
    let multiples = [('k', 1e3), ('K', 1024.0), ('m', 1e6), ('M', 1024.0 * 1024.0)];
    let number = multiples.into_iter().find_map(|(letter, multiple)| {
        Some(value.strip_suffix(letter)?.parse::<f64>().ok()? * multiple)
    });
    number.map_or(value.to_owned(), |number| number.round().to_string())
}

#[cfg(test)]
mod tests {
    use servescope_results::Field;
    use servescope_results::model::settings;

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
            ("llama-server", "-md small.gguf", Field::SpecDecoding, "draft"),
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
