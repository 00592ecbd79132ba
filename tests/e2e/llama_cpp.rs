//! The whole job on a real server: measure llama.cpp, publish, and read the figures in a browser.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use servescope_results::model::format;

use crate::support::{
    Browser, Host, Process, Workspace, assert_contains, assert_near, figure, free_port,
    is_listening, repository, take_the_whole_machine, wait_until,
};

fn start_llama_server() -> (Process, String) {
    let port = free_port();
    let mut command = Command::new("llama-server");
    command.arg("-m").arg(repository(".tools/smollm2.gguf"));
    command.args(format!("-c 2048 -np 4 -t 1 --host 127.0.0.1 --port {port}").split(' '));
    let server = Process::start(command.stdout(Stdio::null()).stderr(Stdio::null()));
    let health = || -> std::io::Result<String> {
        let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
        stream
            .write_all(b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
        stream.read_to_string(&mut reply).map(|_| reply)
    };
    wait_until("llama-server is ready", || {
        health().is_ok_and(|reply| reply.starts_with("HTTP/1.1 200"))
    });
    (server, format!("http://127.0.0.1:{port}"))
}

#[tokio::test]
async fn a_real_server_is_measured_published_and_read_in_a_browser() {
    let here = Workspace::new();
    let (server, url) = start_llama_server();
    let run = format!("run --url {url} --isl 48 --osl 12 --warmup 0s --accelerator CPU");
    here.run(&format!("{run} --concurrency 1,3 --requests 12 --out chat.arrow"));
    here.run(&format!(
        "{run} --concurrency 2 --requests 4 --endpoint completions --out text.arrow"
    ));
    here.run(&format!(
        "{run} --concurrency 1 --requests 2 --turns 2 --prefix-tokens 100 --out turns.arrow"
    ));
    drop(server);

    // The second turn is 48 new tokens after the 160 of the first, which the server has cached.
    let turns = &here.rows("turns.arrow")[0];
    assert_near("second prompt", figure(turns, "prompt_token_count_p99"), 208.0, 0.02);
    assert!(figure(turns, "cached_token_count_mean") > 70.0);

    for row in here.rows("chat.arrow text.arrow") {
        assert_eq!(figure(&row, "errored_requests"), 0.0, "{}", row["error_summary"]);
        let lengths =
            (figure(&row, "prompt_token_count_mean"), figure(&row, "output_token_count_mean"));
        assert_eq!(lengths, (48.0, 12.0));
        assert_eq!((&row["model"], &row["backend"]), (&"smollm2.gguf".into(), &"llama.cpp".into()));
        assert_contains(row["version"].as_str().unwrap(), "llama.cpp-b");
        assert_eq!((figure(&row, "max_num_seqs"), figure(&row, "max_seq_len")), (4.0, 512.0));
    }

    here.run("site chat.arrow examples --out site");
    let host = Host::serve(here.path("site")).await;
    let browser = Browser::open(&host.url).await;
    browser.click("Explore").await;
    browser.sees(".tally", "102 runs").await;
    browser.filter("Backend", &["llama.cpp"]).await;
    browser.sees(".tally", "2 of 102 runs").await;

    let table = browser.texts(".runs tbody tr:not(.spacer)").await;
    assert_eq!(table.len(), 2);
    for (line, row) in table.iter().zip(here.rows("chat.arrow")) {
        assert_eq!(figure(&row, "successful_requests"), 12.0);
        for column in ["output_tok/sec", "ttft_median", "itl_median"] {
            assert_contains(line, &format::number(figure(&row, column)));
        }
    }
    assert_eq!(browser.texts(".chart h3").await, ["smollm2.gguf"]);
    assert!(browser.coloured_pixels().await > 100);
}

#[tokio::test]
async fn timed_the_example_campaign_is_killed_resumed_and_compared_in_one_site() {
    // The queues that it compares depend on timing.
    take_the_whole_machine();
    let (here, port) = (Workspace::new(), free_port());
    let example = std::fs::read_to_string(repository("docs/examples/llama-cpp.toml")).unwrap();
    here.write("campaign.toml", example.replace("8080", &port.to_string()));
    std::os::unix::fs::symlink(repository(".tools/smollm2.gguf"), here.path("model.gguf")).unwrap();
    let run = "run campaign.toml --out runs/llama.arrow";
    let mut campaign = Process::start_quietly(&mut here.command(run));
    here.wait_for_rows("runs/llama.arrow", 1);
    assert_eq!(campaign.stop_with("KILL"), None);
    let before = here.rows("runs");
    assert!(before.len() < 4);
    here.run(run);
    assert!(!is_listening(port));

    let rows = here.rows("runs");
    assert!(rows.starts_with(&before));
    let facts =
        |row| ["max_num_seqs", "max_seq_len", "concurrency"].map(|column| figure(row, column));
    assert_eq!(
        Vec::from_iter(rows.iter().map(facts)),
        [[1.0, 2048.0, 1.0], [1.0, 2048.0, 4.0], [4.0, 512.0, 1.0], [4.0, 512.0, 4.0]]
    );
    for row in &rows {
        assert_eq!(
            [figure(row, "server_output_tokens"), figure(row, "client_output_tokens")],
            [64.0; 2]
        );
        assert_eq!(figure(row, "other_traffic_percent"), 0.0);
    }
    // Four streams queue for one slot, and not for four. The true mean for one slot is 2.25, but
    // llama.cpp's own gauge often misses the request that came last.
    let queues = [1, 3].map(|at| figure(&rows[at], "server_queue_mean"));
    assert!((1.0..=3.0).contains(&queues[0]) && queues[1] < 0.5, "{queues:?}");

    here.run("site runs --out site");
    let host = Host::serve(here.path("site")).await;
    let browser =
        Browser::open(&format!("{}#view=compare&baseline=slots-1&candidate=slots-4", host.url))
            .await;
    browser.sees("tr", "Max sequences 1 4").await;
    browser.sees("tr", "Context 2048 512").await;
    let queues = queues.map(format::number);
    browser.sees("tr", &format!("{} → {}", queues[0], queues[1])).await;
    browser.click("Explore").await;
    browser.open_first_run().await;
    browser.sees("dialog h3", "Inside the server").await;
}
