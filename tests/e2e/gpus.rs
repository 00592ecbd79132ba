//! GPU figures, from a stand-in for NVML and from replies in the DCGM exporter's format.

use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use serde_json::{Value, json};
use servescope_results::Field;

use crate::support::{
    Mock, SERVESCOPE, Workspace, assert_contains, assert_near, figure, flags, free_port, repository,
};

const STEP: &str = "--isl 20 --osl 5 --concurrency 2 --duration 1s --warmup 0s";

fn with_nvml() -> Workspace {
    let here = Workspace::new();
    let mut build = Command::new("rustc");
    build.args(["--edition=2024", "--crate-type=cdylib", "-o"]).arg(here.path("libnvidia-ml.so.1"));
    assert!(build.arg(repository("tests/nvml/stand_in.rs")).status().unwrap().success());
    here
}

/// The row, and what was said on the way.
fn measure(here: &Workspace, arguments: &str) -> (Value, String) {
    let mut command = here.command(&format!("run {arguments} --out run.arrow --overwrite"));
    let output = Workspace::output(
        command.env("LD_LIBRARY_PATH", here.path("")).env("GPU_USERS", here.path("users")),
    );
    assert_eq!(output.status, 0, "{}", output.stderr);
    (here.rows("run.arrow").remove(0), output.stderr)
}

fn server() -> Mock {
    Mock::start(|_, reply| reply.steady(10, 5))
}

#[test]
fn only_the_gpus_of_the_servers_processes_count() {
    let (here, server) = (with_nvml(), server());
    let this_process = std::process::id();
    here.write("users", format!("0 4000000\n1 {this_process}\n2 {this_process}\n"));
    // A mistyped --tp would double every per-GPU figure.
    let (row, _) = measure(&here, &format!("--url {} {STEP} --tp 1", server.url));
    for (column, expected) in [
        ("accelerator", json!("H200")),
        ("observed_gpu_name", json!("NVIDIA H200")),
        ("observed_gpu_driver", json!("580.65.06")),
        ("observed_gpus", json!(2)),
        ("gpus", json!(2)),
    ] {
        assert_eq!(row[column], expected, "{column}");
    }
    let per_token = here.derived("run.arrow", Field::EnergyPerToken).unwrap();
    assert_near("joules per token", per_token, 500.0 / figure(&row, "output_tok/sec"), 1e-9);
    for (column, expected) in [
        ("power_w", 500.0),
        ("gpu_energy_j", 500.0),
        ("gpu_busy_percent", 50.0),
        ("gpu_memory_used_gib", 260.0),
    ] {
        assert_near(column, figure(&row, column), expected, 1e-9);
    }

    let (row, _) =
        measure(&here, &format!("--url {} {STEP} --gpu-ids 0,GPU-00000003 --gpus 1", server.url));
    assert_near("named GPUs", figure(&row, "power_w"), 500.0, 1e-9);
    assert!(flags(&row).contains(&"gpu_count_differs"));

    let (row, said) = measure(&here, &format!("--url {} {STEP} --tp 8", server.url));
    assert_contains(&said, "only 2 of the deployment's 8 GPUs");
    assert_eq!(
        (&row["power_w"], here.derived("run.arrow", Field::GpuCount)),
        (&Value::Null, Some(8.0))
    );
}

#[test]
fn other_jobs_gpus_and_a_machine_without_any_leave_the_columns_empty() {
    let (here, server) = (with_nvml(), server());
    here.write("users", "0 4000000\n");
    for here in [here, Workspace::new()] {
        let (row, said) = measure(&here, &format!("--url {} {STEP} --tp 1", server.url));
        assert!(
            ["power_w", "observed_gpus", "gpu_energy_j", "accelerator"]
                .iter()
                .all(|column| row[column].is_null())
        );
        assert!(!said.contains("warning"), "{said}");
    }
}

#[test]
fn a_containers_gpus_are_those_that_came_into_use_when_it_started() {
    let (here, port) = (with_nvml(), free_port());
    here.write("users", "0 4000000\n");
    here.write(
        "campaign.toml",
        format!(
            r#"
        [[deployment]]
        url = "127.0.0.1:{port}"
        launch = ["sh", "-c", "echo '3 4000001' >> users; exec {SERVESCOPE} simulate --port {port}"]
        tp = 1
        [[workload]]
        isl = 20
        osl = 5
        concurrency = 2
        duration = "1s"
        warmup = 0"#
        ),
    );
    assert_near("power", figure(&measure(&here, "campaign.toml").0, "power_w"), 400.0, 1e-9);
}

/// Three GPUs, of which two are a pod's. Its first figures are from before the step.
fn exporter(refreshes: bool) -> Mock {
    let replies = AtomicU64::new(0);
    let page = move || {
        let refresh = if refreshes { replies.fetch_add(1, SeqCst) / 3 } else { 0 };
        let watts = if refresh == 0 { 70 } else { 600 };
        let mut page = "# HELP DCGM_FI_DEV_POWER_USAGE Power draw (in W).\n".to_owned();
        for (gpu, pod) in ["other-0", "vllm-7d9f", "vllm-7d9f"].into_iter().enumerate() {
            let labels = format!(
                r#"gpu="{gpu}",UUID="GPU-{gpu}",device="nvidia{gpu}",modelName="NVIDIA H200",Hostname="node",DCGM_FI_DRIVER_VERSION="580.65.06",pod="{pod}""#
            );
            for (name, value) in [
                ("GPU_UTIL", 90),
                ("FB_USED", 131_072),
                ("POWER_USAGE", watts),
                ("TOTAL_ENERGY_CONSUMPTION", 450_000 * refresh),
            ] {
                page += &format!("DCGM_FI_DEV_{name}{{{labels}}} {value}\n");
            }
        }
        page
    };
    Mock::start_with(
        |settings| drop(settings.pages.insert("/metrics", Box::new(page))),
        |_, _| Ok(()),
    )
}

#[test]
fn an_exporters_stale_figures_and_other_pods_gpus_are_left_out() {
    let (here, server) = (Workspace::new(), server());
    let run = |exporter: Mock, more: &str| {
        measure(&here, &format!("--url {} {STEP} --dcgm-url {} {more}", server.url, exporter.url))
    };
    let (row, _) = run(exporter(true), "--gpu-ids pod=vllm-*");
    for (column, expected) in [
        ("power_w", 1200.0),
        ("gpu_memory_used_gib", 256.0),
        ("gpu_busy_percent", 90.0),
        ("gpus", 2.0),
    ] {
        assert_near(column, figure(&row, column), expected, 1e-9);
    }
    let (row, _) = run(exporter(false), "--gpus 3");
    assert_eq!((&row["power_w"], &row["observed_gpus"]), (&Value::Null, &json!(3)));
    let (row, said) = run(exporter(true), "--tp 2");
    assert_contains(&said, "it lists 3 GPUs. Name the deployment's with --gpu-ids");
    assert!(row["power_w"].is_null());
}
