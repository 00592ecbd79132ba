//! Embeddings, rerank, images, other APIs and replies that are not streamed.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{
    Mock, Reply, Request, Workspace, assert_contains, assert_near, figure, flags, median,
    milliseconds, timed,
};

/// When each request came, and when its first and last tokens were written.
type Log = Arc<Mutex<Vec<[Instant; 3]>>>;

fn words(text: &Value) -> usize {
    text.as_str().unwrap_or_default().split_whitespace().count()
}

/// Takes 100 ms. An input has two special tokens, and a document has the query too.
fn encode(request: &Request, reply: &mut Reply) -> io::Result<()> {
    let (inputs, key) = match request.body["input"].as_array() {
        Some(inputs) => (inputs, "data"),
        None => (request.body["documents"].as_array().unwrap(), "results"),
    };
    let tokens: usize = inputs.iter().map(|it| words(it) + words(&request.body["query"]) + 2).sum();
    let results = vec![json!({ "embedding": [0.5, 0.5], "relevance_score": 0.5 }); inputs.len()];
    reply.at(100).whole(200, json!({ key: results, "usage": { "total_tokens": tokens } }))
}

#[test]
fn timed_embeddings_and_rerank_are_within_two_percent_of_the_servers_record() {
    timed(|| {
        for (endpoint, field, own_words, counted) in
            [("embeddings", "input", 62, 64.0), ("rerank", "documents", 64, 73.0)]
        {
            let (here, ends) = (Workspace::new(), Arc::new(Mutex::new(Vec::new())));
            let log = ends.clone();
            let mock = Mock::start(move |request, reply| {
                encode(request, reply)?;
                log.lock().unwrap().push((request.received, Instant::now()));
                Ok(())
            });
            here.run(&format!(
                "run --url {} --endpoint {endpoint} --isl 64 --batch 5 --concurrency 6 --warmup 1s \
                 --duration 3s --tp 2 --out a.arrow",
                mock.url
            ));
            let mut sent = mock.record();
            sent.retain(|request| request.body[field].as_array().is_some_and(|it| it.len() == 5));
            let texts =
                Vec::from_iter(sent.iter().flat_map(|it| it.body[field].as_array().unwrap()));
            assert!(texts.iter().all(|text| words(text) == own_words));
            assert_eq!(HashSet::<&Value>::from_iter(texts.clone()).len(), texts.len());

            let start = sent.iter().map(|it| it.received).min().unwrap() + Duration::from_secs(1);
            let mut ends = ends.lock().unwrap().clone();
            ends.retain(|(_, end)| (start..start + Duration::from_secs(3)).contains(end));
            let (row, per_second) = (&here.rows("a.arrow")[0], ends.len() as f64 / 3.0);
            for (column, expected) in [
                ("measured rps", per_second),
                ("inputs/sec", per_second * 5.0),
                ("total_tok/sec", per_second * 5.0 * counted),
                (
                    "request_latency_median",
                    median(ends.iter().map(|it| milliseconds(it.0, it.1))) / 1e3,
                ),
            ] {
                assert_near(column, figure(row, column), expected, 0.02);
            }
            for column in [
                "osl",
                "output_tok/sec",
                "ttft_median",
                "itl_median",
                "tpot_median",
                "output_token_count_mean",
            ] {
                assert_eq!(row[column], Value::Null, "{column}");
            }
            assert_eq!(flags(row), [""; 0]);
        }
    });
}

/// Answers in the request's own API, with a first token after 200 ms and then one every 20 ms.
fn generate(request: &Request, reply: &mut Reply, log: &Log) -> io::Result<()> {
    let (tokens, is_messages) = (request.max_tokens(), request.path.ends_with("messages"));
    let usage = json!({ "input_tokens": request.prompt_tokens(), "output_tokens": tokens });
    let (opening, token, ending) = if is_messages {
        (
            json!({ "type": "message_start", "message": { "usage": { "output_tokens": 1 } } }),
            json!({ "type": "content_block_delta", "delta": { "text": " word" } }),
            json!({ "type": "message_delta", "delta": { "stop_reason": "max_tokens" }, "usage": usage }),
        )
    } else {
        (
            json!({ "type": "response.created", "response": {} }),
            json!({ "type": "response.output_text.delta", "delta": " word" }),
            json!({ "type": "response.incomplete", "response": { "usage": usage } }),
        )
    };
    let mut times = Vec::new();
    if request.body["stream"] == true {
        reply.event(opening)?;
        for place in 0..tokens {
            reply.at(200 + 20 * place);
            times.push(Instant::now());
            reply.event(token.clone())?;
        }
        reply.event(ending)?;
        reply.write("0\r\n\r\n")?;
    } else {
        reply.at(200 + 20 * (tokens - 1));
        times.push(Instant::now());
        let of_chat =
            json!({ "prompt_tokens": request.prompt_tokens(), "completion_tokens": tokens });
        reply.whole(
            200,
            json!({ "usage": if request.path.contains("chat") { of_chat } else { usage } }),
        )?;
    }
    log.lock()
        .unwrap()
        .extend((tokens > 1).then(|| [request.received, times[0], times[times.len() - 1]]));
    Ok(())
}

#[test]
fn timed_other_apis_and_whole_answers_are_within_two_percent_of_the_servers_record() {
    timed(|| {
        for form in [
            "responses",
            "messages",
            "chat --no-stream",
            "responses --no-stream",
            "messages --no-stream",
        ] {
            let (here, log) = (Workspace::new(), Log::default());
            let servers_log = log.clone();
            let mock = Mock::start_with(
                |settings| settings.scripts_trials = true,
                move |request, reply| generate(request, reply, &servers_log),
            );
            here.run(&format!(
                "run --url {} --endpoint {form} --isl 80 --osl 11 --concurrency 8 --requests 24 \
                 --warmup 0s --out a.arrow",
                mock.url
            ));
            let versions =
                mock.record().into_iter().map(|it| it.headers.contains_key("anthropic-version"));
            assert_eq!(HashSet::from_iter(versions), HashSet::from([form.starts_with("messages")]));
            let (row, log) = (&here.rows("a.arrow")[0], log.lock().unwrap());
            let span = |from: usize, to: usize| {
                median(log.iter().map(|it| milliseconds(it[from], it[to])))
            };
            let (first, last) =
                (log.iter().map(|it| it[0]).min(), log.iter().map(|it| it[2]).max());
            let seconds = milliseconds(first.unwrap(), last.unwrap()) / 1e3;
            assert_near(form, figure(row, "output_tok/sec"), 24.0 * 11.0 / seconds, 0.02);
            assert_near(form, figure(row, "total_tok/sec"), 24.0 * 91.0 / seconds, 0.02);
            assert_near(form, figure(row, "request_latency_median"), span(0, 2) / 1e3, 0.02);
            if form.ends_with("--no-stream") {
                assert_eq!((&row["ttft_median"], &row["itl_median"]), (&Value::Null, &Value::Null));
            } else {
                assert_near(form, figure(row, "ttft_median"), span(0, 1), 0.02);
                assert_near(form, figure(row, "itl_median"), span(1, 2) / 10.0, 0.02);
            }
            assert_eq!(flags(row), [""; 0], "{form}");
        }
    });
}

#[test]
fn slow_whole_replies_are_neither_a_freeze_nor_a_stall() {
    let here = Workspace::new();
    let (_simulator, url) = here.simulator("--pass-ms 50");
    here.run(&format!(
        "run --url {url} --no-stream --isl 50 --osl 30 --concurrency 1 --warmup 0s --duration 6s --out a.arrow"
    ));
    let row = &here.rows("a.arrow")[0];
    assert_eq!((figure(row, "frozen_s"), figure(row, "overdue_requests")), (0.0, 0.0));
}

fn images_in(request: &Request) -> Vec<String> {
    let parts = request.body["messages"][0]["content"].as_array().unwrap().iter();
    parts.filter_map(|part| Some(part["image_url"]["url"].as_str()?.to_owned())).collect()
}

#[test]
fn generated_images_are_new_each_time_and_come_on_top_of_the_text() {
    let (here, mock) = (Workspace::new(), Mock::start(|_, reply| reply.steady(5, 1)));
    here.run(&format!(
        "run --url {} --isl 50 --osl 4 --images 2 --image-size 64x48 --concurrency 1,2 --requests 20 \
         --warmup 0s --out a.arrow",
        mock.url
    ));
    assert_eq!(HashSet::<String>::from_iter(mock.record().iter().flat_map(images_in)).len(), 80);
    let row = &here.rows("a.arrow")[0];
    assert_eq!((figure(row, "isl"), figure(row, "prompt_token_count_mean")), (50.0, 650.0));
    assert_eq!(row["workload_detail"], "2 images of 64x48");
    assert!(!flags(row).contains(&"prompt_length_off"));
}

#[test]
fn a_files_own_images_are_read_beside_it_and_no_other_file_is() {
    let (here, mock) = (Workspace::new(), Mock::start(|_, reply| reply.steady(5, 1)));
    let run = format!(
        "run --url {} --prompts data/p.jsonl --osl 4 --concurrency 1 --requests 1 --warmup 0s --out a.arrow",
        mock.url
    );
    here.write("data/cat.JPG", "abc");
    here.write("data/p.jsonl", r#"{"prompt": "What is this?", "image": "key.pem"}"#);
    assert_contains(
        &here.run(&run).stderr,
        r#"line 1, "image" is not used: data/key.pem is no .png"#,
    );
    here.write("data/p.jsonl", r#"{"prompt": "What is this?", "image": "cat.JPG"}"#);
    here.run(&format!("{run} --append"));
    assert!(mock.record()[0].prompt().ends_with("What is this?"));
    assert_eq!(images_in(&mock.record()[1]), ["data:image/jpeg;base64,YWJj"]);
}

#[test]
fn options_that_an_endpoint_cannot_use_are_refused_before_any_request() {
    let here = Workspace::new();
    for (flags, complaint) in [
        ("--endpoint embeddings --osl 8", "generates nothing. Leave out --osl"),
        ("--endpoint rerank --quality", "no answers to grade"),
        ("--endpoint embeddings --slo ttft_p95<=1s", "Limit request_latency_p95"),
        ("--osl 8 --no-stream --slo itl_p95<=1s", "Limit request_latency_p95"),
        ("--osl 8 --batch 4", "--batch is for --endpoint embeddings"),
        ("--osl 8 --images 1 --endpoint completions", "takes no images"),
        (r#"--endpoint rerank --extra-body {"top_n":1}"#, "cannot set top_n"),
        ("", "--isl needs --osl"),
    ] {
        let run = format!(
            "run --url 127.0.0.1:1 --isl 8 --concurrency 1 --requests 1 --out a.arrow {flags}"
        );
        assert_contains(&here.refusal(&run), complaint);
    }
}

#[test]
fn the_simulator_serves_every_endpoint_and_a_campaign_keeps_them_apart() {
    let here = Workspace::new();
    let (_simulator, url) = here.simulator("");
    let workloads = ["responses", "messages", "chat"]
        .into_iter()
        .flat_map(|name| {
            [false, true]
                .map(|is_whole| format!("endpoint = '{name}'\nosl = 4\nno_stream = {is_whole}"))
        })
        .chain(
            [
                "osl = 4\nimages = 1\nimage_size = '64x64'",
                "endpoint = 'embeddings'\nbatch = 2",
                "endpoint = 'rerank'\nbatch = 2",
            ]
            .map(String::from),
        );
    let workloads = String::from_iter(workloads.map(|keys| format!("[[workload]]\n{keys}\n")));
    let defaults = "isl = 40\nconcurrency = 2\nrequests = 20\nwarmup = 0";
    here.write("c.toml", format!("{defaults}\n[[deployment]]\nurl = '{url}'\n{workloads}"));
    for _ in 0..2 {
        here.run("run c.toml --out a.arrow");
    }
    let rows = here.rows("a.arrow");
    assert!(rows.iter().all(|row| figure(row, "successful_requests") == 20.0));
    let lengths = Vec::from_iter(rows.iter().map(|row| figure(row, "prompt_token_count_mean")));
    assert_eq!(lengths, [40.0, 40.0, 40.0, 40.0, 40.0, 40.0, 296.0, 80.0, 94.0]);
}

/// Two versions on an H200, of which the new is a fifth slower, and one on a larger L40S.
fn embeddings() -> String {
    let mut table = "model,version,accelerator,gpus,request_type,isl,inputs_per_request,concurrency,\
                     measured rps,inputs/sec,total_tok/sec,request_latency_median,request_latency_p95\n"
        .to_owned();
    for (version, accelerator, gpus, speed) in
        [("tei-1.0", "H200", 1, 1.0), ("tei-1.1", "H200", 1, 0.8), ("tei-1.0", "L40S", 2, 0.5)]
    {
        for (streams, peak) in [(1.0, 50.0), (8.0, 200.0), (64.0, 250.0)] {
            let (rate, latency): (f64, f64) = (peak * speed, streams / (peak * speed));
            let (inputs, tokens, tail) = (rate * 10.0, rate * 1000.0, latency * 1.5);
            table += &format!(
                "bge,{version},{accelerator},{gpus},embeddings,100,10,{streams},{rate},{inputs},{tokens},{latency},{tail}\n"
            );
        }
    }
    table
}

#[tokio::test]
async fn the_terminal_and_every_view_judge_embeddings_by_their_own_metrics() {
    let here = Workspace::new();
    here.write("e.csv", embeddings());
    here.run("import e.csv --out e.arrow");
    let gate = here
        .exits(1, "compare e.arrow --baseline tei-1.0 --candidate tei-1.1 --fail-on-regression");
    assert_contains(&gate.stdout, "0.0200 → 0.0250  +25.0% worse");
    assert_contains(&gate.stdout, "Input throughput");
    let hardware = here.run(
        "compare e.arrow --where version=tei-1.0 --by accelerator --baseline L40S --candidate H200",
    );
    assert_contains(&hardware.stdout, "Frontiers at equal latency");

    let plan = "plan e.arrow --slo request_latency_p95<=100ms --price H200=3.60 --price L40S=1 --load 500rps";
    let answer: Value = serde_json::from_str(&here.run(&format!("{plan} --json")).stdout).unwrap();
    for best in [&answer["choices"][0], &answer["estimates"][0]] {
        assert_eq!((&best["version"], figure(best, "concurrency")), (&"tei-1.0".into(), 8.0));
        assert_near("cost", figure(best, "usd_per_million_input_tokens"), 0.005, 1e-9);
        assert_eq!(
            (&best["usd_per_million_output_tokens"], &best["replicas"]),
            (&Value::Null, &3.into())
        );
    }
    assert_contains(&here.run(plan).stdout, "2,000.0 inputs/s");

    let (_server, browser) = here.view("e.arrow examples", "view=overview").await;
    browser.sees("#content", "processes 250,000 tokens a second per GPU").await;
    browser.filter("Model", &["bge"]).await;
    for (view, text) in [
        ("Explore", "100 tokens each, embeddings in batches of 10"),
        ("Trends", "Total throughput"),
        ("Plan", "with 250,000 tokens/s"),
    ] {
        browser.click(view).await;
        browser.sees("#content", text).await;
        assert!(browser.coloured_pixels().await > 100, "{view}");
    }
    browser.click("Compare").await;
    browser.sees("#content", "Input throughput -20% at concurrency 64").await;
    assert!(browser.pixels_of_first_line().await > 20);
    browser.sees("#content", "Change at each point").await;
}
