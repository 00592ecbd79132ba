//! What lies between `servescope run` and a server: TCP, proxies, redirects, compression,
//! certificates, and the time before the server is ready.

mod hub;
mod proxies;
mod replies;
mod stand_in;
#[cfg(target_os = "linux")]
mod tcp;
mod waiting;

use crate::support::{Workspace, figure};

const REQUESTS: usize = 8;

/// The arguments of a short run.
fn run(url: &str) -> String {
    format!(
        "run --url {url} --isl 20 --osl 4 --concurrency 1 --requests {REQUESTS} --warmup 0s \
         --out run.arrow --overwrite"
    )
}

/// Returns what a run wrote to the terminal. Its row may be invalid: these servers answer so fast
/// that the client idles between requests.
#[track_caller]
fn measure(here: &Workspace, arguments: &str, variables: &[(&str, &str)]) -> String {
    exits(here, &[0, 1], arguments, variables)
}

#[track_caller]
fn refusal(here: &Workspace, arguments: &str, variables: &[(&str, &str)]) -> String {
    exits(here, &[2], arguments, variables)
}

/// Runs a command with these variables, and with no other proxy or Hugging Face setting.
#[track_caller]
fn exits(
    here: &Workspace,
    statuses: &[i32],
    arguments: &str,
    variables: &[(&str, &str)],
) -> String {
    let mut command = here.command(arguments);
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let is_setting = ["_PROXY", "HF_", "HUGGING", "TRANSFORMERS_"];
        if is_setting.iter().any(|part| name.to_uppercase().contains(part)) {
            command.env_remove(name);
        }
    }
    let output = Workspace::output(command.envs(variables.iter().copied()));
    let terminal = output.stdout + &output.stderr;
    assert!(statuses.contains(&output.status), "servescope {arguments}\n{terminal}");
    terminal
}

#[track_caller]
fn assert_all_succeeded(here: &Workspace) {
    let row = &here.rows("run.arrow")[0];
    let figures = ["successful_requests", "output_token_count_mean"].map(|name| figure(row, name));
    assert_eq!(figures, [REQUESTS as f64, 4.0]);
}
