//! What a server says of itself decides the deployment and its GPU count.

use serde_json::{Value, json};
use servescope_results::model::settings::{self, other, sglang};
use servescope_results::{Config, Dataset, Field, Record, Table};

fn dataset(deployments: impl IntoIterator<Item = Record>) -> Dataset {
    let row = |settings: Record| {
        settings.with(Field::Backend, "sglang").with(Field::OutputThroughput, 800.0)
    };
    Dataset::new(
        Table::from_records(&Vec::from_iter(deployments.into_iter().map(row))),
        Config::default(),
    )
}

fn of_servers<const N: usize>(replies: [Value; N]) -> Dataset {
    dataset(replies.iter().map(sglang::columns))
}

fn gpu_counts(dataset: &Dataset) -> Vec<Option<f64>> {
    dataset.table().rows().map(|row| row.number(Field::GpuCount)).collect()
}

fn labels(dataset: &Dataset) -> Vec<&str> {
    dataset.table().row_ids().map(|row| dataset.deployment_label(row)).collect()
}

#[test]
fn prefill_context_parallelism_multiplies_the_gpus() {
    let plain = Record::default().with(Field::Tp, 4);
    let dataset = dataset([plain.clone(), plain.with(Field::Pcp, 2)]);
    assert_eq!(gpu_counts(&dataset), [Some(4.0), Some(8.0)]);
    assert_eq!(labels(&dataset), ["sglang", "sglang · PCP2"]);
}

#[test]
fn attention_dp_is_one_deployment_in_every_spelling_and_adds_no_gpus() {
    let replies = [
        json!({ "tp_size": 8, "dp_size": 1, "attn_dp_size": 1, "enable_dp_attention": false }),
        json!({ "tp_size": 8, "dp_size": 1, "attn_dp_size": 8, "enable_dp_attention": true }),
        json!({ "tp_size": 8, "dp_size": 8, "enable_dp_attention": true }),
    ];
    let stored_earlier =
        Record::default().with(Field::Tp, 8).with(Field::Dp, 8).with(Field::Gpus, 8);
    let dataset = dataset(replies.iter().map(sglang::columns).chain([stored_earlier]));
    assert_eq!(gpu_counts(&dataset), [Some(8.0); 4]);
    let attention = "sglang · attention DP8";
    assert_eq!(labels(&dataset), ["sglang", attention, attention, attention]);
}

#[test]
fn one_workers_reply_leaves_the_count_of_a_disaggregated_deployment_unknown_until_given() {
    let reply = json!({ "tp_size": 4, "attn_dp_size": 4, "disaggregation_mode": "prefill" });
    let worker = sglang::columns(&reply);
    let dataset = dataset([worker.clone(), worker.with(Field::Gpus, 12)]);
    assert_eq!(gpu_counts(&dataset), [None, Some(12.0)]);
    assert_eq!(dataset.row(0).number(Field::OutputPerGpu), None);
    let codes = |row| Vec::from_iter(dataset.findings(row).iter().map(|f| f.problem.code()));
    assert_eq!([codes(0), codes(1)], [vec!["gpu_count_unknown"], vec![]]);
}

#[test]
fn a_router_that_lists_its_workers_gives_the_whole_count() {
    let (small, large) = (json!({ "tp_size": 2 }), json!({ "tp_size": 8, "version": "1.0.1" }));
    let reply = json!({ "prefill": [small, small], "decode": [large] });
    assert_eq!(sglang::main_worker(&reply)["version"], "1.0.1");
    let dataset = of_servers([reply]);
    assert_eq!(gpu_counts(&dataset), [Some(12.0)]);
    assert_eq!(dataset.row(0).text(Field::OtherSettings), Some("prefill.tp_size=2"));
}

#[test]
fn a_setting_without_a_column_tells_deployments_apart_and_a_secret_is_not_kept() {
    let reply = |backend: &str, port: u16| {
        json!({
            "attention_backend": backend, "chunked_prefill_size": 8192, "page_size": 1,
            "speculative_draft_model_path": "/home/ann/draft", "api_key": "hush", "port": port,
        })
    };
    let dataset = of_servers([reply("fa3", 1), reply("fa3", 2), reply("triton", 3)]);
    let fa3 = "sglang · attention_backend=fa3";
    assert_eq!(labels(&dataset), [fa3, fa3, "sglang · attention_backend=triton"]);
    let list = dataset.row(0).text(Field::OtherSettings).unwrap();
    let start = "attention_backend=fa3 chunked_prefill_size=8192 speculative_draft_model_path=***";
    assert!(list.starts_with(start) && list.len() == start.len() + 4, "{list}");
}

#[test]
fn lists_from_two_sources_are_joined_in_order_of_name() {
    let list = |pairs: &[(&str, &str)]| {
        let mut record = Record::default();
        pairs.iter().for_each(|(name, value)| other::add(&mut record, name, value));
        record
    };
    let mut known = list(&[("stream-interval", "4"), ("block_size", "16")]);
    settings::merge(&mut known, list(&[("block_size", "64"), ("dtype", "auto")]));
    assert_eq!(known.get(Field::OtherSettings).to_string(), "block_size=64 stream_interval=4");
}
