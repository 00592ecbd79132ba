//! Every field of a user's prompt file is used, or a warning names it.

use serde_json::{Value, json};

use crate::support::{Mock, Request, Workspace, assert_contains};

struct Run {
    row: Value,
    sent: Vec<Request>,
    warnings: String,
}

/// Runs a file of one request a line, with its prompts unchanged.
fn run(lines: &[Value], flags: &str) -> Run {
    let here = Workspace::new();
    // The mock counts a prompt's tokens only if it is plain text, so no usage is sent.
    let mock = Mock::start(|_, reply| {
        reply.token()?;
        reply.token()?;
        reply.done()
    });
    here.write("mine.jsonl", Vec::from_iter(lines.iter().map(Value::to_string)).join("\n"));
    let output = Workspace::output(&mut here.command(&format!(
        "run --url {} --prompts mine.jsonl --reuse-prompts --osl 2 --concurrency 1 --requests 4 \
         --warmup 0s --out run.arrow {flags}",
        mock.url
    )));
    // Status 1 is an invalid row, which so short a run may well give.
    assert!(output.status <= 1, "{}", output.stderr);
    let mut sent = mock.record();
    sent.sort_by_key(|request| request.number);
    Run { row: here.rows("run.arrow").remove(0), sent, warnings: output.stderr }
}

fn question_about_an_image() -> Value {
    let image =
        json!({ "type": "image_url", "image_url": { "url": "data:image/png;base64,AAAA" } });
    json!({ "role": "user", "content": [{ "type": "text", "text": "What is this?" }, image] })
}

#[test]
fn a_context_is_sent_and_every_unused_field_is_named() {
    let context = "A long document sentence. ".repeat(100);
    let lines = [
        json!({ "input": "Which?", "context": context, "model": "a1", "temperature": 0.2 }),
        json!({ "input": "Which?", "context": context, "image": "a.png", "tools": [{ "type": "function" }] }),
    ];
    let Run { sent, warnings, .. } = run(&lines, "");
    assert_eq!(sent[0].prompt(), context + "\n\nWhich?");
    assert_contains(&warnings, r#"warning: mine.jsonl: these fields are not used: "model"."#);
    assert_contains(&warnings, r#"On line 2, "image" is not used: cannot read a.png"#);
}

#[test]
fn a_row_has_only_the_turns_that_its_file_had() {
    let session = [
        json!({ "session_id": "a", "input_length": 50 }),
        json!({ "session_id": "a", "input_length": 30 }),
    ];
    let Run { row, sent, .. } = run(&session, "");
    assert!(row["turns"] == 2 && sent[1].body["messages"][2]["role"] == "user");

    let Run { row, warnings, .. } = run(&[json!({ "input_length": 50 })], "--turns 2");
    assert_eq!(row["turns"], Value::Null);
    assert_contains(&warnings, "--turns 2 has no effect");

    let [question, answer] =
        ["user", "assistant"].map(|role| json!({ "role": role, "content": "Hm" }));
    let dialogue = json!({ "conversation": [question, answer, question_about_an_image(), answer] });
    let Run { row, sent, warnings } = run(&[dialogue], "--turns 5");
    assert_eq!(row["turns"], 2);
    assert_contains(&warnings, "The longest has 2 turns");
    assert_eq!(sent[1].body["messages"][2], question_about_an_image());
}

#[test]
fn an_image_is_sent_to_chat_and_named_as_unsent_to_completions() {
    let lines = [json!({ "messages": [question_about_an_image()] })];
    let chat = run(&lines, "");
    assert_eq!(chat.sent[0].body["messages"], lines[0]["messages"]);
    assert!(!chat.warnings.contains("mine.jsonl:"), "{}", chat.warnings);

    let completions = run(&lines, "--endpoint completions");
    assert_eq!(completions.sent[0].prompt(), "What is this?");
    assert_contains(
        &completions.warnings,
        r#"only the text of messages, and not their "image_url""#,
    );
}
