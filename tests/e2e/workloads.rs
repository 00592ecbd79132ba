//! What `servescope run` sends: lengths, prefixes, conversations, files, seeds and extras.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::support::{Mock, Request, Workspace, assert_contains, assert_near, figure, timed};

/// Any quicker, and one pause of a busy machine would make a run of a few requests invalid.
fn quick() -> Mock {
    Mock::start(|_, reply| reply.steady(25, 0))
}

/// The rows of a run, and its requests in the order that they came.
fn send(here: &Workspace, arguments: &str) -> (Vec<Value>, Vec<Request>) {
    let mock = quick();
    here.run(&format!(
        "run --url {} --warmup 0s --out run.arrow --overwrite {arguments}",
        mock.url
    ));
    let mut sent = mock.record();
    sent.sort_by_key(|request| request.received);
    (here.rows("run.arrow"), sent)
}

fn words(request: &Request) -> Vec<&str> {
    request.prompt().split_whitespace().collect()
}

#[test]
fn lengths_vary_as_asked_and_make_a_workload_of_their_own() {
    let here = Workspace::new();
    let (rows, sent) =
        send(&here, "--isl 100..300 --osl lognormal:20,8 --concurrency 4 --requests 300 --seed 1");
    let lengths: Vec<usize> = sent.iter().map(Request::prompt_tokens).collect();
    assert!(lengths.iter().all(|tokens| (100..=300).contains(tokens)));
    assert!(lengths.iter().collect::<HashSet<_>>().len() > 100);
    assert_eq!(rows[0]["prompt_token_count_mean"], rows[0]["requested_prompt_token_mean"]);
    assert_near("output", figure(&rows[0], "output_token_count_mean"), 20.0, 0.1);
    assert_eq!((figure(&rows[0], "isl"), figure(&rows[0], "osl")), (200.0, 20.0));
    assert_eq!(rows[0]["workload_detail"], "100..300 in, lognormal 20±8 out");
    here.refusal("export run.arrow --format json --where workload=200/20");
}

#[test]
fn a_seed_repeats_a_run_and_only_reuse_repeats_a_step() {
    let here = Workspace::new();
    let prompts = |more: &str| {
        let (rows, sent) =
            send(&here, &format!("--isl 40..60 --osl 2 --concurrency 1,3 --requests 6 {more}"));
        (
            rows[0]["workload_seed"].clone(),
            HashSet::<String>::from_iter(sent.iter().map(|r| r.prompt().into())),
        )
    };
    let (seed, first) = prompts("");
    assert_eq!(first.len(), 12);
    assert!(prompts("").1.is_disjoint(&first));
    assert_eq!(prompts(&format!("--seed {seed}")).1, first);
    assert_eq!(prompts("--reuse-prompts").1.len(), 6);
}

#[test]
fn prefixes_are_shared_within_a_step_and_fresh_in_the_next() {
    let (rows, sent) = send(
        &Workspace::new(),
        "--isl 50 --osl 2 --prefix-tokens 200 --prefix-count 3 --concurrency 1,2 --requests 30 --seed 1",
    );
    let beginnings = |sent: &[Request], len| {
        sent.iter().map(|r| words(r)[..len].join(" ")).collect::<HashSet<_>>().len()
    };
    assert_eq!(
        [beginnings(&sent[..30], 200), beginnings(&sent, 200), beginnings(&sent, 205)],
        [3, 6, 60]
    );
    let columns = ["prefix_tokens", "prefix_count", "prompt_token_count_mean"];
    assert_eq!(columns.map(|column| figure(&rows[0], column)), [200.0, 3.0, 250.0]);
}

#[test]
fn a_later_turn_carries_the_servers_own_answers() {
    for load in ["--concurrency 1", "--rate 20 --arrivals constant --concurrency 1"] {
        let (rows, sent) =
            send(&Workspace::new(), &format!("--isl 50 --osl 3 --turns 3 {load} --requests 6"));
        assert_eq!(
            Vec::from_iter(sent.iter().map(Request::prompt_tokens)),
            [50, 103, 156, 50, 103, 156]
        );
        let [second, third] = [1, 2].map(|turn| sent[turn].body["messages"].as_array().unwrap());
        assert_eq!(third[..3], second[..]);
        assert_eq!(third[3], json!({ "role": "assistant", "content": " word word word" }));
        assert_ne!(sent[3].prompt(), sent[0].prompt());
        assert_eq!(rows[0]["turns"], 3);
    }
}

#[test]
fn a_files_prompts_are_sent_whole_and_fresh_in_every_pass() {
    let here = Workspace::new();
    let lines = [
        json!({ "prompt": "say \"one\"\n🦀", "output_tokens": 2 }),
        json!({ "conversations": [{ "from": "human", "value": "two" }, { "from": "gpt", "value": "twelve bytes" }] }),
        json!({ "prompt": "too long ".repeat(9000), "output_tokens": 2 }),
    ];
    here.write("mine.jsonl", lines.map(|line| line.to_string()).join("\n"));
    let (rows, sent) = send(&here, "--prompts mine.jsonl --concurrency 1 --requests 6");
    let mut salts = HashMap::<_, HashSet<_>>::new();
    for request in &sent {
        let (salt, prompt) = request.prompt().split_once('\n').unwrap();
        salts.entry((prompt, request.max_tokens())).or_default().insert(salt);
    }
    assert_eq!((salts.len(), salts[&("two", 3)].len()), (2, 3));
    assert_eq!(salts[&("say \"one\"\n🦀", 2)], salts[&("two", 3)]);
    assert!(
        rows[0]["isl"].is_null()
            && rows[0]["workload_detail"].as_str().unwrap().starts_with("mine.jsonl #")
    );

    let (_, sent) =
        send(&here, "--prompts mine.jsonl --reuse-prompts --osl 5 --concurrency 1 --requests 2");
    assert!(sent.iter().any(|request| (request.prompt(), request.max_tokens()) == ("two", 5)));
    let run = format!(
        "run --url {} --prompts mine.jsonl --concurrency 1 --requests 1 --warmup 0s --out x.arrow",
        quick().url
    );
    here.write("mine.jsonl", "{\"prompt\": \"a\"}\n{\"prompt\": 3}");
    assert_contains(&here.refusal(&run), "mine.jsonl: line 2: prompt must be text");
}

#[test]
fn timed_a_trace_is_replayed_at_its_times_and_shares_its_blocks() {
    timed(|| {
        let here = Workspace::new();
        let request = |ms, blocks: &[u32]| {
            json!({ "timestamp": ms, "input_length": 1000, "output_length": 4, "hash_ids": blocks })
                .to_string()
        };
        let lines = [
            request(5000, &[1, 2]),
            request(5400, &[1, 3]),
            request(7000, &[4, 5]),
            request(9000, &[1, 2]),
        ];
        here.write("trace.jsonl", lines.join("\n"));
        let (rows, sent) = send(&here, "--trace trace.jsonl --speed 1,2 --duration 3s");
        assert_eq!(
            rows.iter().map(|row| figure(row, "request_rate")).collect::<Vec<_>>(),
            [1.0, 2.0]
        );
        for (step, speed) in sent.chunks(3).zip([1.0, 2.0]) {
            let since_first =
                |request: usize| (step[request].received - step[0].received).as_secs_f64();
            assert_near("second", since_first(1), 0.4 / speed, 0.15);
            assert_near("third", since_first(2), 2.0 / speed, 0.15);
        }
        let shared = |a: usize, b: usize| {
            words(&sent[a]).iter().zip(words(&sent[b])).take_while(|(a, b)| *a == b).count()
        };
        assert!((512..516).contains(&shared(0, 1)) && shared(0, 2) < 4 && shared(0, 3) < 4);
        assert_eq!((sent.len(), sent[0].prompt_tokens()), (6, 1000));
    });
}

#[test]
fn one_long_answer_at_the_end_of_a_trace_is_no_overload() {
    let (mock, here) = (Mock::start(|_, reply| reply.steady(20, 5)), Workspace::new());
    let lines = (0..60)
        .map(|request| format!("{},20,{}\n", request * 20, if request == 59 { 400 } else { 5 }));
    here.write("trace.csv", "timestamp_ms,isl,osl\n".to_owned() + &lines.collect::<String>());
    let output = here.run(&format!(
        "run --url {} --trace trace.csv --speed 1,2 --slo ttft_p95<=1s --out run.arrow",
        mock.url
    ));
    assert_contains(&output.stdout, "That is the trace at --speed 2.");
}

#[test]
fn a_tokenizer_keeps_prompts_to_the_words_that_are_one_token() {
    let here = Workspace::new();
    // Any word is spelt letter by letter, except those of two or three letters.
    let letters = || ('a'..='z').map(String::from);
    let longer = |words: Vec<String>| {
        Vec::from_iter(words.iter().flat_map(|word| letters().map(move |l| word.clone() + &l)))
    };
    let pairs = longer(letters().collect());
    let pieces = letters()
        .chain(letters().map(|l| format!("##{l}")))
        .chain(longer(pairs.clone()))
        .chain(pairs);
    let vocab: serde_json::Map<_, _> =
        pieces.zip(0..).map(|(piece, id)| (piece, id.into())).collect();
    let model = json!({ "type": "WordPiece", "vocab": vocab, "unk_token": "a", "continuing_subword_prefix": "##", "max_input_chars_per_word": 99 });
    here.write(
        "model/tokenizer.json",
        json!({ "pre_tokenizer": { "type": "Whitespace" }, "model": model }).to_string(),
    );

    let (_, sent) = send(&here, "--isl 300 --osl 2 --tokenizer model --concurrency 1 --requests 3");
    assert!(
        sent.iter()
            .all(|r| r.prompt_tokens() == 300 && words(r).iter().all(|word| word.len() <= 3))
    );
    let run = "run --url 127.0.0.1:1 --isl 9 --osl 2 --concurrency 1 --requests 1 --out x.arrow --tokenizer";
    assert_contains(
        &here.refusal(&format!("{run} gone/tokenizer.json")),
        "cannot read gone/tokenizer.json",
    );
    assert_contains(
        &here.refusal(&format!("{run} examples/servescope.toml")),
        "is not a tokenizer.json",
    );
}

#[test]
fn extra_headers_and_fields_are_sent_and_their_secrets_are_never_shown() {
    let mock = Mock::start(|request, reply| match request.number {
        0 => {
            reply.refuse(500, &format!("{} {}", request.headers["x-key"], request.body["api_key"]))
        }
        _ => reply.steady(1, 1),
    });
    let here = Workspace::new();
    let body =
        r#"{"temperature":0.5,"api_key":"hush-body","ignore_eos":null,"stream_options":{"x":1}}"#;
    let run = format!(
        "run --url {} --isl 20 --osl 2 --concurrency 1 --requests 3 --warmup 0s --out run.arrow",
        mock.url
    );
    let output = here.exits(
        1,
        &format!("{run} --header X-Key:hush-header --header User-Agent:mine --extra-body {body}"),
    );

    let sent = &mock.record()[1];
    assert_eq!((&*sent.headers["user-agent"], &sent.body["temperature"]), ("mine", &json!(0.5)));
    assert!(
        sent.body.get("ignore_eos").is_none()
            && sent.body["stream_options"]["include_usage"] == true
    );
    assert_contains(
        here.rows("run.arrow")[0]["extra_body"].as_str().unwrap(),
        r#""temperature":0.5"#,
    );
    let files = ["run.arrow", "run.requests.arrow"]
        .map(|name| String::from_utf8_lossy(&here.read(name)).into_owned());
    assert!(![output.stdout, output.stderr, files.concat()].concat().contains("hush"));
    for (mistake, message) in
        [("--header hush", "a name, a colon"), (r#"--extra-body {"max_tokens":1}"#, "use --osl")]
    {
        let refusal = here.refusal(&format!("{run} {mistake}"));
        assert!(refusal.contains(message) && !refusal.contains("hush"), "{refusal}");
    }
}
