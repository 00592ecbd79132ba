//! Resume keys that earlier versions wrote into result files. If one of these changes, finished
//! campaigns are measured again. Add cases, but never change one.

use crate::campaign::{Campaign, Events};

const RANDOM_PROMPTS: &str = "isl = 100\nosl = 10\nconcurrency = [1, 2]";
/// The key of [`RANDOM_PROMPTS`] alone.
const PLAIN_KEY: &str = "2bc468486356fc70";

/// The keys of a campaign with these defaults, and these lines in its first deployment.
fn keys(defaults: &str, deployment: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let request =
        |time| format!("{{\"timestamp_ms\": {time}, \"prompt\": \"Hi\", \"output_tokens\": 4}}\n");
    write("a.jsonl", &(request(0) + &request(500)));
    write("serve.sh", "exit 1\n");
    let shared = "url = '127.0.0.1:18499'\nduration = '1m'";
    write(
        "campaign.toml",
        &format!("{shared}\n{defaults}\n[[deployment]]\n{deployment}\n[[workload]]"),
    );
    let campaign =
        Campaign::read(&folder.path().join("campaign.toml"), &[], &Events::ignored()).unwrap();
    campaign.jobs().map(|(_, job)| job.key.clone()).collect()
}

#[test]
fn other_spellings_loads_and_ways_to_reach_the_server_keep_the_key() {
    for lines in [
        "",
        "isl = '100'",
        "turns = 1",
        "reuse_prompts = false",
        "concurrency = 64\nrepeat = 3\nuntil_saturated = true",
        "duration = 60",
        "warmup = '10s'",
        "endpoint = 'chat'",
        "api_key_env = 'PATH'\nheader = { X-Team = 'a' }",
        "timeout = 5\nwait = 0\nreads = 'exact'",
        "metrics_url = '127.0.0.1:18499'",
        "dcgm_url = '127.0.0.1:18499'\ngpu_ids = [0]",
        "no_monitor = true",
    ] {
        assert_eq!(keys(RANDOM_PROMPTS, lines), [PLAIN_KEY], "{lines}");
    }
}

#[test]
fn whatever_changes_the_measurement_has_the_key_that_it_always_had() {
    for (lines, key) in [
        ("label = 'a'", "0bb3e4b3bea79675"),
        ("launch = 'sh serve.sh --tp 2'", "c2a26b1b42269e88"),
        ("launch = ['sh', 'serve.sh']\nenv = { MODE = 1 }", "85fab4bcb1613239"),
        ("isl = '80..120'", "8e5f95b3fdaf1ae0"),
        ("osl = 'normal:10,2'", "7ae51f91b3ab1452"),
        ("prefix_tokens = 50", "37d0eaf6ef203c70"),
        ("prefix_tokens = 50\nprefix_count = 1", "37d0eaf6ef203c70"),
        ("prefix_tokens = 50\nprefix_count = 4", "d0d5ff64cbdafdd3"),
        ("turns = '01'", "8c44144c857d49f5"),
        ("turns = 3", "24b60256d340de36"),
        ("seed = 7", "be78f1b9b97db2da"),
        ("reuse_prompts = true", "a7be9a4f5f0dc749"),
        ("rate = [1, 2]\nconcurrency = 8", "8f0497ad159769a6"),
        ("rate = 5\nconcurrency = [8]", "c3abcd606aab0876"),
        ("rate = 5\nconcurrency = 8\narrivals = 'poisson'", "8f0497ad159769a6"),
        ("rate = 5\nconcurrency = 8\narrivals = 'bursty'", "dc6fc1730e9c0d84"),
        ("slo = 'ttft_p95<=2s'", "28354c90179c2795"),
        ("slo = ['ttft_p95<=2s']", "510f0cdaeac6b0da"),
        ("duration = '61s'", "a3566ab06785ed3f"),
        ("requests = 100", "7a77795f28fbfc86"),
        ("until_within = '2%'", "77ea6fd0e519acf4"),
        ("warmup = 0", "3592a49809085075"),
        ("model = 'm'", "5bed4dc96cbc080b"),
        ("endpoint = 'completions'", "b05951b1ec3fca5e"),
        ("extra_body = { top_k = 1 }", "c9bac2291b71b5c0"),
        ("extra_body = '{\"top_k\": 1}'", "c9bac2291b71b5c0"),
        ("metrics_url = ['127.0.0.1:18499/a', '127.0.0.1:18499/b']", "8ccefeb70ec329f1"),
        ("accelerator = 'H200'", "ee441b69137381b1"),
        ("tp = 8", "0176321bc77b5a18"),
        ("gpus = 16", "b87fcede0eb11e77"),
        ("set = { precision = 'fp8', rack = 7 }", "69dd5b02800562fd"),
        ("set = ['precision=fp8']", "c651a27bf28f45e5"),
    ] {
        assert_eq!(keys(RANDOM_PROMPTS, lines), [key], "{lines}");
    }
}

#[test]
fn files_of_prompts_and_traces_have_the_keys_that_they_always_had() {
    for (lines, key) in [
        ("prompts = 'a.jsonl'\nconcurrency = 1", "f5c8374dd3d32eaa"),
        ("prompts = 'a.jsonl'\nconcurrency = 1\nosl = 5\nturns = 2", "6dde57d75679406a"),
        ("trace = 'a.jsonl'", "4a8eed9f5ce86e16"),
        ("trace = 'a.jsonl'\nspeed = [2, 4]", "4a8eed9f5ce86e16"),
        ("trace = 'a.jsonl'\nconcurrency = 4", "1dd929f7fe4ddc15"),
        ("trace = 'a.jsonl'\ntrace_unit = 'ms'", "4a0a76e537547ff2"),
        ("trace = 'a.jsonl'\narrivals = 'constant'", "0f0e8ff016fce484"),
    ] {
        assert_eq!(keys("", lines), [key], "{lines}");
    }
}

#[test]
fn a_second_job_that_is_alike_has_a_numbered_key() {
    assert_eq!(keys(RANDOM_PROMPTS, "[[deployment]]"), [PLAIN_KEY, &format!("{PLAIN_KEY}-2")]);
}
