//! The flags of `run` and the keys of a campaign mean the same.

use std::path::Path;

use clap::{CommandFactory, Parser};

use super::help;
use crate::campaign::Campaign;
use crate::cli::{Cli, Command};
use crate::engine::spec::RunOption::{self, *};
use crate::engine::spec::{Form, rules};
use crate::engine::{Events, RunSpec};

/// A value of each option that is not its default: as its flag takes it, and as TOML.
fn example(option: RunOption) -> (&'static str, &'static str) {
    match option {
        Url => ("localhost:1", "'localhost:1'"),
        Isl => ("800..1200", "'800..1200'"),
        Osl | PrefixTokens | PrefixCount | Turns | Seed | Repeat | Requests | Tp | Gpus => {
            ("3", "3")
        }
        Prompts | Trace => ("FOLDER/requests.jsonl", "'requests.jsonl'"),
        Mix => ("FOLDER/mix.toml", "'mix.toml'"),
        Batch | Images => ("2", "2"),
        ImageSize => ("64x32", "'64x32'"),
        Tokenizer => ("FOLDER/tokenizer.json", "'tokenizer.json'"),
        CaCert => ("FOLDER/ca.pem", "'ca.pem'"),
        Questions => ("FOLDER/questions.jsonl", "'questions.jsonl'"),
        Column => ("prompt=prompt", "{ prompt = 'prompt' }"),
        TraceUnit => ("ms", "'ms'"),
        ReusePrompts | UntilSaturated | NoMonitor | Quality | NoStream => ("", "true"),
        Concurrency => ("8", "[8]"),
        Rate | Speed => ("0.5,2", "[0.5, 2]"),
        Arrivals => ("bursty", "'bursty'"),
        Slo => ("ttft_p95<=2s,itl_p95<=65ms", "['ttft_p95<=2s', 'itl_p95<=65ms']"),
        Duration | Warmup | Timeout | Wait => ("90s", "90"),
        UntilWithin => ("2%", "'2%'"),
        Model | ApiKeyEnv | Label | Accelerator => ("a,b", "'a,b'"),
        Endpoint => ("rerank", "'rerank'"),
        Header => ("X-Team: a,b", "{ X-Team = 'a,b' }"),
        ExtraBody => (r#"{"top_k":1}"#, "{ top_k = 1 }"),
        Reads => ("exact", "'exact'"),
        MetricsUrl | DcgmUrl => ("localhost:2", "['localhost:2']"),
        GpuIds => ("0,pod=vllm-*", "[0, 'pod=vllm-*']"),
        Set => ("precision=fp8", "{ precision = 'fp8' }"),
    }
}

fn from_flags(options: &[RunOption], folder: &Path) -> Result<RunSpec, clap::Error> {
    let flag = |&option: &RunOption| {
        let name = option.key().replace('_', "-");
        let value = example(option).0.replace("FOLDER", folder.to_str().unwrap());
        if option.form() == Form::Switch {
            format!("--{name}")
        } else {
            format!("--{name}={value}")
        }
    };
    let start = ["servescope", "run", "--out=a.arrow"].map(String::from);
    match Cli::try_parse_from(start.into_iter().chain(options.iter().map(flag)))?.command {
        Command::Run(args) => Ok(args.spec.0),
        _ => unreachable!("the command is run"),
    }
}

fn from_campaign(options: &[RunOption], folder: &Path) -> RunSpec {
    let line = |&option: &RunOption| format!("{} = {}\n", option.key(), example(option).1);
    let path = folder.join("campaign.toml");
    let keys = String::from_iter(options.iter().map(line));
    std::fs::write(&path, format!("[[deployment]]\n{keys}[[workload]]")).unwrap();
    Campaign::read(&path, &[], &Events::ignored()).unwrap().specs().next().unwrap().clone()
}

/// The fewest options that make a run together with this one.
fn completed(option: RunOption) -> Vec<RunOption> {
    let mut options = vec![Url];
    options.extend(match option {
        Trace | TraceUnit | Speed => &[Trace, Osl][..],
        Column => &[Prompts, Osl, Concurrency, Duration],
        Prompts => &[Osl, Concurrency, Duration],
        Mix => &[Concurrency, Duration],
        Batch => &[Isl, Concurrency, Duration, Endpoint],
        Endpoint => &[Isl, Concurrency, Duration],
        Requests => &[Isl, Osl, Concurrency],
        PrefixCount => &[Isl, Osl, Concurrency, Duration, PrefixTokens],
        Arrivals => &[Isl, Osl, Rate, Duration],
        _ => &[Isl, Osl, Concurrency, Duration],
    });
    options.retain(|&other| other != option);
    options.push(option);
    options
}

#[test]
fn every_flag_is_a_key_of_a_campaign_or_of_the_command_line_only() {
    let command = Cli::command();
    let flags =
        command.find_subcommand("run").unwrap().get_arguments().filter_map(|flag| flag.get_long());
    let mut others =
        Vec::from_iter(flags.filter(|flag| RunOption::with_key(&flag.replace('-', "_")).is_none()));
    others.sort_unstable();
    assert_eq!(others, ["again", "append", "dry-run", "out", "overwrite", "shard", "start-at"]);
}

#[test]
fn a_flag_and_its_key_give_the_same_spec() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let requests =
        [0, 500].map(|time| format!("{{\"timestamp_ms\": {time}, \"prompt\": \"Hi\"}}\n"));
    std::fs::write(folder.join("requests.jsonl"), requests.concat()).unwrap();
    let tokenizer = r#"{"pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}}"#;
    std::fs::write(folder.join("tokenizer.json"), tokenizer).unwrap();

    std::fs::write(folder.join("questions.jsonl"), r#"{"question": "1 + 1?", "answer": 2}"#)
        .unwrap();
    let classes = ["a", "b"].map(|name| format!("[[class]]\nname = '{name}'\nshare = 1\n"));
    std::fs::write(folder.join("mix.toml"), "isl = 8\nosl = 8\n".to_owned() + &classes.concat())
        .unwrap();

    let mut alone = vec![RunSpec::default()];
    for &option in RunOption::ALL {
        let options = completed(option);
        assert_eq!(from_flags(&options, folder).unwrap(), from_campaign(&options, folder));

        // No option is dropped, and no two fill the same field.
        let mut spec = RunSpec::default();
        spec.set(option, option.split(example(option).0)[0]).unwrap();
        assert!(!alone.contains(&spec), "{option:?}");
        alone.push(spec);
    }
}

#[test]
fn flags_and_keys_agree_on_which_options_go_together() {
    let mut bound = Vec::from_iter(
        rules::CONFLICTS.iter().flat_map(|&(option, others)| [&[option], others].concat()),
    );
    bound.extend(rules::REQUIREMENTS.iter().flat_map(|&(option, required)| [option, required]));
    bound.extend(rules::NEEDED_WITHOUT_TRACE.concat());
    bound.sort_unstable_by_key(|option| option.key());
    bound.dedup();
    // Each of four sound runs, with any two of the options that a rule names added or taken away.
    for sound in [Isl, Prompts, Trace, Mix].map(completed) {
        for (position, &first) in bound.iter().enumerate() {
            for &second in &bound[position..] {
                let is_given =
                    |option: &RunOption| sound.contains(option) != [first, second].contains(option);
                let given = Vec::from_iter(RunOption::ALL.iter().copied().filter(is_given));
                let flags = from_flags(&given, Path::new("."));
                assert_eq!(flags.is_ok(), rules::check(&given).is_ok(), "{given:?}");
            }
        }
    }
}

#[test]
fn the_defaults_that_help_shows_are_the_real_ones() {
    let mut spec = RunSpec::default();
    for &option in RunOption::ALL {
        help::of(option).default.into_iter().for_each(|value| spec.set(option, value).unwrap());
    }
    assert_eq!(spec, RunSpec::default());
}
