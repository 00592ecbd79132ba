//! Running a campaign: its servers' lives, its failures, and resuming it.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    Mock, Process, SERVESCOPE, Workspace, assert_contains, figure, flags, free_port, is_listening,
    is_running, wait_until,
};

const RUN: &str = "run campaign.toml --out a.arrow";

fn write_campaign(here: &Workspace, deployments: &str, loads: &str) {
    let workload =
        format!("[[workload]]\nisl = 20\nosl = 5\nduration = '700ms'\nwarmup = 0\n{loads}");
    here.write("campaign.toml", format!("{deployments}\n{workload}"));
}

/// A deployment whose shell script has `serve` to run the simulator with.
fn launched(label: &str, port: u16, script: &str) -> String {
    let script = script.replace("serve", &format!("{SERVESCOPE} simulate --port {port}"));
    format!(
        "[[deployment]]\nlabel = '{label}'\nurl = '127.0.0.1:{port}'\nlaunch = ['sh', '-c', '''{script}''']\n"
    )
}

fn steps(here: &Workspace) -> Vec<(String, f64)> {
    let step =
        |row: &Value| (row["version"].as_str().unwrap().to_owned(), figure(row, "concurrency"));
    here.rows("a.arrow").iter().map(step).collect()
}

fn text(here: &Workspace, name: &str) -> String {
    String::from_utf8(here.read(name)).unwrap()
}

#[test]
fn killed_at_any_moment_a_campaign_loses_and_repeats_no_step() {
    let (here, port) = (Workspace::new(), free_port());
    let deployments =
        launched("seqs-{n}", port, "exec serve --max-num-seqs {n}") + "matrix = { n = [2, 8] }";
    write_campaign(&here, &deployments, "concurrency = [1, 4]\nrepeat = 2");
    let mut saved = Vec::new();
    for moment in [5, 40, 150, 600, 1150, 1250, 1350, 2300] {
        let mut campaign = Process::start_quietly(&mut here.command(RUN));
        std::thread::sleep(std::time::Duration::from_millis(moment));
        campaign.stop_with("KILL");
        let rows = if here.path("a.arrow").exists() { here.rows("a.arrow") } else { Vec::new() };
        assert!(rows.starts_with(&saved));
        saved = rows;
    }
    wait_until("the killed campaign's server is stopped", || !is_listening(port));
    here.run(RUN);
    let all = here.rows("a.arrow");
    assert!(all.starts_with(&saved));
    let expected =
        ["seqs-2", "seqs-8"].map(|label| [1.0, 4.0, 1.0, 4.0].map(|load| (label.to_owned(), load)));
    assert_eq!(steps(&here), expected.concat());
    assert_eq!(json!([all[0]["max_num_seqs"], all[7]["max_num_seqs"]]), json!([2, 8]));

    let again = here.run(RUN).stderr;
    assert!(again.contains("Every step is done") && !again.contains("Starting"), "{again}");
    write_campaign(&here, &deployments, "concurrency = [1, 2, 4]");
    assert_contains(&here.run(&format!("{RUN} --dry-run")).stdout, "2 steps to run");
}

#[test]
fn ctrl_c_leaves_no_process_behind_and_two_campaigns_do_not_share_a_file() {
    let (here, port) = (Workspace::new(), free_port());
    let script = r#"setsid sleep 100 & echo $! > detached; (trap "" TERM; exec sleep 100) & echo $! > deaf; serve"#;
    write_campaign(&here, &launched("a", port, script), "concurrency = 1\nrepeat = 50");
    let mut campaign = Process::start_quietly(&mut here.command(RUN));
    here.wait_for_rows("a.arrow", 1);
    assert_contains(&here.refusal(RUN), "another campaign is writing");
    let children = ["detached", "deaf"].map(|name| text(&here, name));
    assert!(children.iter().all(|id| is_running(id)));
    assert_eq!(campaign.stop_with("INT"), Some(130));
    assert!(!is_listening(port) && !children.iter().any(|id| is_running(id)));
    assert_contains(&text(&here, "a.logs/01-a.log"), "Simulating");
}

#[test]
fn a_daemon_whose_supervisor_was_killed_too_is_stopped_on_resuming() {
    let (here, port) = (Workspace::new(), free_port());
    write_campaign(
        &here,
        &launched("a", port, "echo $PPID > parent; setsid serve & echo $! >> own"),
        "concurrency = [1, 2, 3]",
    );
    let mut campaign = Process::start_quietly(&mut here.command(RUN));
    here.wait_for_rows("a.arrow", 1);
    let both = format!("kill -KILL {} {}", text(&here, "parent").trim(), campaign.id());
    assert!(Command::new("sh").args(["-c", &both]).status().unwrap().success());
    campaign.wait();
    assert!(is_listening(port));
    here.run(RUN);
    assert_eq!(steps(&here).len(), 3);
    assert!(!text(&here, "own").lines().any(is_running));
}

#[test]
fn failures_are_recorded_with_their_reasons_and_tried_again() {
    let (here, port) = (Workspace::new(), free_port());
    let stranger = Mock::start(|_, reply| reply.refuse(400, "too long"));
    let stranger_port = stranger.url.rsplit(':').next().unwrap().parse().unwrap();
    let deployments = [
        launched(
            "broken",
            port,
            "test -e mended && exec serve; echo ValueError: bad $HF_TOKEN; exit 3",
        ) + "env = { HF_TOKEN = 'hf_hush' }",
        launched(
            "dies",
            port,
            "test -e mended && exec serve; (until test $(grep -ac dies a.arrow) -gt 0; do sleep 0.05; done; sleep 0.3; kill -KILL $$) & exec serve",
        ),
        launched("hangs", port, "echo loading weights; sleep 100") + "startup_timeout = '300ms'",
        launched("blocked", stranger_port, "serve"),
        format!("[[deployment]]\nlabel = 'refuses'\nurl = '{}'", stranger.url),
        format!("[[deployment]]\nlabel = 'absent'\nurl = '127.0.0.1:{port}'"),
        launched("good", port, "serve"),
    ];
    write_campaign(&here, &deployments.join("\n"), "concurrency = [1, 2]");
    here.exits(1, RUN);
    let rows = here.rows("a.arrow");
    let reasons = [
        Some("before it was ready, it exited with status 3. Its log says: ValueError: bad ***"),
        None,
        Some("at concurrency 2, it was killed by signal SIGKILL"),
        Some(
            "it was not ready after 300ms. Check url, or raise startup_timeout. Its log says: loading weights",
        ),
        Some("another program listens on port"),
        Some("at concurrency 1, every request failed"),
        Some("cannot connect to [address]"),
        None,
        None,
    ];
    assert_eq!(rows.len(), reasons.len());
    for (row, reason) in rows.iter().zip(reasons) {
        assert_contains(
            row["deployment_failure"].as_str().unwrap_or_default(),
            reason.unwrap_or_default(),
        );
        assert_eq!(flags(row)[0] == "deployment_failed", reason.is_some(), "{row}");
    }
    assert!(!json!(rows).to_string().contains("hf_hush"));
    let gate =
        here.exits(1, "compare a.arrow --baseline good --candidate broken --fail-on-regression");
    assert_contains(&gate.stdout, "it exited with status 3");

    here.write("mended", "");
    here.exits(1, RUN);
    let of = |label: &str| here.rows(&format!("a.arrow --where version={label}"));
    assert_eq!(
        ["broken", "dies", "hangs", "refuses", "good"].map(|label| of(label).len()),
        [2, 2, 1, 1, 2]
    );
    assert!(of("broken").iter().chain(&of("dies")).all(|row| row["valid"] == true));
    assert_contains(of("dies")[1]["notes"].as_str().unwrap(), "An earlier attempt failed");
}

#[test]
fn an_edited_deployment_supersedes_its_old_rows_until_the_edit_is_undone() {
    let (here, port) = (Workspace::new(), free_port());
    let run_with = |sequences: u32, options: &str| {
        here.write(
            "new.sh",
            format!("exec {SERVESCOPE} simulate --port {port} --max-num-seqs {sequences}"),
        );
        let new = format!(
            "[[deployment]]\nlabel = 'new'\nurl = '127.0.0.1:{port}'\nlaunch = 'sh new.sh'"
        );
        write_campaign(&here, &(launched("old", port, "exec serve") + &new), "concurrency = 6");
        here.run(&format!("{RUN} {options}")).stderr
    };
    let superseded = || {
        Vec::from_iter(here.rows("a.arrow").iter().map(|row| flags(row).contains(&"superseded")))
    };
    run_with(8, "");
    assert_contains(&run_with(1, ""), "no longer has in that form");
    assert_eq!(superseded(), [false, true, false]);
    let gate = here.exits(1, "compare a.arrow --baseline old --candidate new --fail-on-regression");
    assert!(!gate.stdout.contains("fails where"), "{}", gate.stdout);

    assert_contains(&run_with(8, ""), "Every step is done");
    assert_eq!(superseded(), [false, false, true]);
    run_with(7, "--append");
    assert_eq!(superseded(), [false, false, true, false]);
}

#[test]
fn two_running_servers_cannot_share_a_label() {
    let here = Workspace::new();
    let at = |port: u16| format!("[[deployment]]\nlabel = 'a'\nurl = '127.0.0.1:{port}'\n");
    write_campaign(&here, &(at(1) + &at(2)), "concurrency = 1");
    assert_contains(&here.refusal("run campaign.toml --dry-run"), "line 4: line 1 has another");
}

#[test]
fn another_spelling_of_the_same_campaign_repeats_no_step() {
    let (here, port) = (Workspace::new(), free_port());
    let deployment = launched("a", port, "exec serve");
    write_campaign(&here, &deployment, "concurrency = 1");
    here.run(RUN);
    let more = "env = { HF_TOKEN = 'hf_hush' }\nendpoint = 'chat'";
    write_campaign(&here, &(deployment + more), "concurrency = 1\nuntil_saturated = false");
    here.write("campaign.toml", text(&here, "campaign.toml").replace("700ms", "0.7s"));
    assert_contains(&here.run(RUN).stderr, "Every step is done");
}

#[test]
fn a_failure_of_unknown_version_holds_the_gate_until_it_is_mended() {
    let (here, port) = (Workspace::new(), free_port());
    let write = |script| {
        let nameless =
            launched("", port, script).replace("label = ''", "env = { MY_CRED = 'hush-hush' }");
        write_campaign(
            &here,
            &(launched("old", port, "exec serve")
                + &launched("new", port, "exec serve")
                + &nameless),
            "concurrency = 1",
        );
    };
    let gate =
        "compare a.arrow --baseline old --candidate new --threshold 50% --fail-on-regression";
    write("echo $MY_CRED is wrong; exit 1");
    here.exits(1, RUN);
    assert_contains(
        here.rows("a.arrow")[2]["deployment_failure"].as_str().unwrap(),
        "*** is wrong",
    );
    assert_contains(&here.exits(1, gate).stdout, "before it told its version");
    write("exec serve");
    here.run(RUN);
    here.run(gate);
}

#[test]
fn a_server_that_hangs_in_a_step_is_a_failure_and_is_started_again() {
    let (here, port) = (Workspace::new(), free_port());
    let script = "test -e hung && exec serve; touch hung; \
        (until test -e a.arrow; do sleep 0.05; done; sleep 0.5; kill -STOP $$; sleep 5; kill -CONT $$) & exec serve";
    let second = "[[workload]]\nisl = 30\nosl = 5\nduration = '700ms'\nwarmup = 0\nconcurrency = 1";
    write_campaign(
        &here,
        &(launched("a", port, script) + "timeout = '1s'\nno_monitor = true"),
        &format!("concurrency = [1, 2, 3]\n{second}"),
    );
    here.exits(1, RUN);
    let rows = here.rows("a.arrow");
    let [.., hung, next] = &rows[..] else { panic!("{rows:?}") };
    assert_contains(hung["deployment_failure"].as_str().unwrap(), "it gave no token in 1s");
    assert_eq!(json!([next["isl"], next["valid"]]), json!([30, true]));
}

#[test]
fn a_stop_command_that_fails_is_reported() {
    let (here, port) = (Workspace::new(), free_port());
    write_campaign(
        &here,
        &(launched("a", port, "exec serve") + "stop = ['false']"),
        "concurrency = 1",
    );
    assert_contains(&here.run(RUN).stderr, "the stop command exited with status 1");
}

#[test]
fn a_container_is_stopped_by_its_name_and_its_settings_are_read() {
    let (here, port) = (Workspace::new(), free_port());
    let docker = format!(
        "#!/bin/sh\necho \"$1 $2\" >> calls\ntest \"$1\" = stop || exec {SERVESCOPE} simulate --port {port}\n"
    );
    here.write("docker", docker);
    std::fs::set_permissions(
        here.path("docker"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let launch = "./docker run --rm --name bench vllm/vllm-openai:v1 org/model -tp 4 --kv-cache-dtype fp8 --api-key hush-hush";
    write_campaign(
        &here,
        &format!("[[deployment]]\nurl = '127.0.0.1:{port}'\nlaunch = '{launch}'"),
        "concurrency = 2",
    );
    here.run(RUN);
    assert_eq!(text(&here, "calls"), "run --rm\nstop bench\n");
    let row = here.rows("a.arrow").remove(0);
    let columns =
        ["launch_image", "tp", "kv_quantization", "server_args"].map(|column| &row[column]);
    assert_eq!(json!(columns), json!(["vllm-openai:v1", 4, "fp8", "-tp 4 --kv-cache-dtype fp8"]));

    // The name is taken, so the container that has it is someone else's.
    here.write("docker", "#!/bin/sh\necho \"$1\" > calls; exit 125\n");
    std::fs::remove_file(here.path("a.arrow")).unwrap();
    here.exits(1, RUN);
    assert_eq!(text(&here, "calls"), "run\n");
    assert_eq!(here.rows("a.arrow")[0]["backend"], "vllm");
}

#[test]
fn without_room_for_its_row_a_step_is_not_begun() {
    let (here, server) = (Workspace::new(), Mock::start(|_, reply| reply.steady(10, 2)));
    let deployment = format!("[[deployment]]\nurl = '{}'", server.url);
    write_campaign(&here, &deployment, "concurrency = 1");
    here.run(RUN);
    let (before, requests) = (here.read("a.arrow"), server.requests_begun());

    write_campaign(&here, &deployment, "concurrency = [1, 2]");
    let limited =
        format!("trap '' XFSZ; ulimit -f {}; exec {SERVESCOPE} {RUN}", before.len() / 1024);
    let full =
        Workspace::output(Command::new("bash").args(["-c", &limited]).current_dir(here.path("")));
    assert_eq!(full.status, 2);
    assert_contains(&full.stderr, "no room for the next step's row");
    assert_eq!((here.read("a.arrow"), server.requests_begun()), (before, requests));
    here.run(RUN);
    assert_eq!(steps(&here).len(), 2);
    assert_contains(
        &here.refusal("run campaign.toml --out examples/examples.arrow"),
        "holds results of no campaign",
    );
}

#[test]
fn resuming_warns_of_a_setting_that_the_finished_steps_lack() {
    let (here, port) = (Workspace::new(), free_port());
    let deployment = launched("a", port, "exec serve --max-num-seqs 4");
    write_campaign(&here, &deployment, "concurrency = 1");
    here.run(RUN);
    write_campaign(&here, &deployment, "concurrency = [1, 2]");
    assert!(!here.run(RUN).stderr.contains("in the finished steps"));

    // An earlier release read fewer flags.
    here.run("import a.arrow --set max_num_seqs= --out a.arrow --overwrite");
    write_campaign(&here, &deployment, "concurrency = [1, 2, 3]");
    assert_contains(
        &here.run(RUN).stderr,
        "max_num_seqs was not recorded in the finished steps, and is now 4",
    );
    assert_eq!(steps(&here).len(), 3);
}

#[test]
fn a_failure_to_start_quotes_its_cause() {
    let (here, port) = (Workspace::new(), free_port());
    let log = crate::support::repository("tests/logs/vllm-0.35.0-context-too-long.txt");
    here.write("log", std::fs::read(log).unwrap());
    write_campaign(&here, &launched("a", port, "cat log; exit 1"), "concurrency = 1");
    here.exits(1, RUN);
    assert_contains(
        here.rows("a.arrow")[0]["deployment_failure"].as_str().unwrap(),
        "max_model_len (99999) is greater than the derived max_model_len (max_position_embeddings=8192",
    );
}
