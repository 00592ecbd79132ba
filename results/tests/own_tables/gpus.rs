//! How many GPUs a table's rows used.

use servescope_results::formats::import::{self, Override, Topic};
use servescope_results::{Config, Dataset, Field};

use crate::{attempt, caveats, numbers, read, topics};

#[test]
fn counts_give_the_gpus_the_failures_and_the_lengths() {
    let file = "gpu,num_prompts,completed,total_input_tokens,output_throughput\n\
        8x H100,100,40,4000,90\nMI300X,10,10,,80\nMI300X x4,10,10,,70\n";
    assert_eq!(
        read(file, &[]),
        [
            "accelerator=H100 output_tok/sec=90 prompt_token_count_mean=100 successful_requests=40 errored_requests=60 gpus=8",
            "accelerator=MI300X output_tok/sec=80 successful_requests=10 errored_requests=0",
            "accelerator=MI300X output_tok/sec=70 successful_requests=10 errored_requests=0 gpus=4",
        ]
    );
}

#[test]
fn only_a_count_of_gpus_is_read_as_one() {
    for (cell, gpus) in [
        ("2x8xH100", Some(16.0)),
        ("2 x 8 H100", Some(16.0)),
        ("4x8 H200", Some(32.0)),
        ("2x 4090", Some(2.0)),
        ("2x MI300X", Some(2.0)),
        ("8xH100 PCIe", Some(8.0)),
        ("2x DGX H100", None),
        ("8xH100 (2 nodes)", None),
        ("1x p5.48xlarge", None),
        ("H100 PCIe x16", None),
        ("8xH100 + 8xH20", None),
        ("4x8", None),
    ] {
        let file = format!("GPU,Users,Output tok/s\n{cell},8,50\n");
        assert_eq!(numbers(&file, &[], Field::Gpus), [gpus], "{cell}");
    }
}

#[test]
fn a_figure_per_gpu_stays_what_it_was_when_the_gpus_are_given() {
    for (file, (column, value)) in [
        ("Users,Output tok/s per GPU\n8,300\n", ("gpus", "8")),
        ("TP,Users,Output tok/s per GPU\n2,8,300\n", ("gpus", "8")),
        ("TP,Users,Output tok/s per GPU\n2,8,300\n", ("dp", "4")),
    ] {
        let facts = [Override::new(column, value).unwrap()];
        let table = import::read_with_columns(file.into(), &[], &facts).result.unwrap().table;
        assert_eq!(table.row(0).number(Field::OutputThroughput), Some(2400.0), "{file}");
    }
}

#[test]
fn nodes_and_replicas_give_the_gpu_count_or_leave_it_unknown() {
    for (headings, cells, gpus, warned) in [
        ("Nodes,GPUs per node", "2,8", Some(16.0), &[][..]),
        ("Nodes,Replicas", "1,1", Some(8.0), &[]),
        ("Nodes,Replicas", "1,4", None, &[Topic::GpuDoubt]),
        ("GPU,Nodes,PP", "8xH100,2,2", Some(16.0), &[]),
        ("GPU,Nodes", "8xH100,2", None, &[Topic::GpuDoubt]),
        ("GPU,Nodes", "8xH100,1", Some(8.0), &[]),
        ("# Nodes,Engine", "2,vLLM", None, &[Topic::GpuDoubt]),
    ] {
        let found = attempt(format!("TP,Users,Output tok/s,{headings}\n8,1,9,{cells}\n"), &[]);
        assert_eq!(topics(&found), warned, "{headings}");
        let dataset = Dataset::new(found.result.unwrap().table, Config::default());
        assert_eq!(dataset.row(0).number(Field::GpuCount), gpus, "{headings}");
    }
    let stated = attempt("GPUs,Nodes,Users,Output tok/s\n8,2,1,9\n", &[]);
    assert!(caveats(&stated).contains("that of all of them together"));
}

#[test]
fn fewer_gpus_than_the_parallelism_takes_get_a_caution() {
    let table =
        attempt("GPU,TP,PP,Output tok/s\n8xH100,8,2,9\n8xH100,8,1,9\n", &[]).result.unwrap().table;
    let dataset = Dataset::new(table, Config::default());
    assert_eq!(dataset.findings(0)[0].problem.code(), "too_few_gpus");
    assert!(dataset.findings(1).is_empty());
}
