use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::protocol::Message;

const PROMPTS: Usage = Usage {
    endpoint: Endpoint::DEFAULT,
    is_trace: false,
    time_unit: None,
    turns: 1,
    needs_output_lengths: true,
    tokenizer: None,
    folder: None,
    columns: &[],
};
const TRACE: Usage = Usage { is_trace: true, ..PROMPTS };

const SHAREGPT: &str = r#"[
  {"id": "a", "conversations": [
    {"from": "gpt", "value": "stray"}, {"from": "human", "value": "one"}, {"from": "gpt", "value": "12345678"},
    {"from": "human", "value": "two"}, {"from": "gpt", "value": "123456789012"}, {"from": "human", "value": "three"}]},
  {"id": "b", "conversations": []}
]"#;
const MOONCAKE: &str = r#"{"timestamp": 1500, "input_length": 600, "output_length": 7, "hash_ids": [0, 2]}
{"timestamp": 1000, "input_length": 1024, "output_length": 5, "hash_ids": [0, 1]}"#;

fn parse(text: &str, usage: Usage) -> Result<PromptFile> {
    PromptFile::parse("file", text, usage)
}

fn texts(entry: &Entry) -> Vec<String> {
    let Prompt::Messages(messages) = &entry.prompt else { panic!("{entry:?}") };
    messages.iter().map(|message| format!("{}: {}", message.role(), message.text())).collect()
}

#[test]
fn a_dialogue_gives_its_questions_and_the_lengths_of_its_answers() {
    for (turns, later) in
        [(1, vec![]), (9, vec![(Message::new(Message::USER, "two".to_owned()), 3)])]
    {
        let file = parse(SHAREGPT, Usage { turns, ..PROMPTS }).unwrap();
        let [entry] = &file.entries[..] else { panic!() };
        assert_eq!((texts(entry), entry.output_tokens), (vec!["user: one".to_owned()], Some(2)));
        assert_eq!((entry.line, &entry.later_turns), (2, &later));
        assert_eq!(
            file.left_out[0],
            "file: left out 1 of 2 requests for having no prompt or no output; the first is on line 5"
        );
    }
}

#[test]
fn a_logged_request_is_sent_whole() {
    let line = r#"{"messages": [{"role": "system", "content": "s"}, {"role": "user", "content": "q"},
        {"role": "assistant", "content": "a"}, {"role": "user", "content": [{"type": "text", "text": "r"}]},
        {"role": "assistant", "content": "b"}], "max_tokens": 9}"#;
    let file = parse(line, PROMPTS).unwrap();
    assert_eq!(texts(&file.entries[0]), ["system: s", "user: q", "assistant: a", "user: r"]);
    assert_eq!(file.entries[0].output_tokens, Some(9));
}

#[test]
fn an_instruction_keeps_its_input_and_a_blank_prompt_is_left_out() {
    let file = parse(r#"[{"instruction": "Name it", "input": "cat", "output": "12345"}, {"prompt": " ", "osl": 1}]"#, PROMPTS).unwrap();
    assert_eq!(
        (texts(&file.entries[0]), file.entries[0].output_tokens),
        (vec!["user: Name it\n\ncat".to_owned()], Some(2))
    );
    assert_eq!((file.entries.len(), file.left_out.len()), (1, 1));
    let one_column =
        parse("prompt\n\"a, b\"\n", Usage { needs_output_lengths: false, ..PROMPTS }).unwrap();
    assert_eq!(texts(&one_column.entries[0]), ["user: a, b"]);
}

#[test]
fn the_usual_traces_give_the_same_requests() {
    for text in [
        MOONCAKE,
        "TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46.6805900,1024,5\n2023-11-16 18:15:47.1805900,600,7\n",
        "Timestamp,Model,Request tokens,Response tokens\n5,a,1024,5\n5.2,a,80,0\n5.5,a,600,7\n",
        "\u{feff}Monday\r\ntimestamp_s;Input length;Output length\r\n0;1024;5\r\n\r\n0,5;600;7\r\n",
    ] {
        let file = parse(text, TRACE).unwrap();
        let summary = |e: &Entry| (e.at.as_millis(), e.prompt_tokens, e.output_tokens);
        let found: Vec<_> = file.entries.iter().map(summary).collect();
        assert_eq!(found, [(0, 1024, Some(5)), (500, 600, Some(7))], "{text}");
    }
}

#[test]
fn the_name_follows_the_requests_in_use_and_never_changes() {
    let mut file = parse(MOONCAKE, TRACE).unwrap();
    assert_eq!(file.name(), "file #4a3f0f");
    file.keep_within(1000, None).unwrap();
    assert_ne!(file.name(), "file #4a3f0f");
    assert!(file.keep_within(1000, Some(500)).is_err());
}

fn name_of(request: &Value) -> String {
    parse(&request.to_string(), Usage { turns: 2, needs_output_lengths: false, ..PROMPTS })
        .unwrap()
        .name()
}

fn message(role: &str, content: impl Into<Value>) -> Value {
    json!({ "role": role, "content": content.into() })
}

fn with_image(url: &str) -> Value {
    json!([{ "type": "text", "text": "q" }, { "type": "image_url", "image_url": { "url": url } }])
}

/// The names are those that the first release gives these files.
#[test]
fn plain_text_keeps_its_released_name() {
    let with_notes =
        json!({ "role": "user", "content": "q", "language": "en", "tool_calls": null });
    let parts = json!([{ "type": "text", "text": "q" }]);
    let (question, answer) = (message("user", "q"), message("assistant", "a"));
    for (request, name) in [
        (json!({ "prompt": "q", "source": "web", "context": "" }), "file #65dc4b"),
        (json!({ "messages": [with_notes] }), "file #65dc4b"),
        (json!({ "messages": [message("user", parts)] }), "file #65dc4b"),
        (json!({ "instruction": "q", "input": "r" }), "file #861925"),
        (
            json!({ "messages": [message("system", "s"), question, answer, question] }),
            "file #8a518e",
        ),
        (json!({ "conversation": [question, answer, with_notes, answer] }), "file #962003"),
    ] {
        assert_eq!(name_of(&request), name, "{request}");
    }
}

#[test]
fn images_roles_tool_calls_and_context_tell_workloads_apart() {
    let (question, answer) = (message("user", "q"), message("assistant", "a"));
    let call =
        |name| json!({ "role": "assistant", "tool_calls": [{ "function": { "name": name } }] });
    let requests = [
        json!({ "messages": [question] }),
        json!({ "messages": [message("system", "q")] }),
        json!({ "messages": [message("user", with_image("cat.png"))] }),
        json!({ "messages": [message("user", with_image("dog.png"))] }),
        json!({ "messages": [message("system", "q"), question] }),
        json!({ "messages": [message("developer", "q"), question] }),
        json!({ "messages": [question, question] }),
        json!({ "messages": [question, call("f"), message("tool", "42")] }),
        json!({ "messages": [question, call("g"), message("tool", "42")] }),
        json!({ "conversation": [question, answer, question, answer] }),
        json!({ "conversation": [question, answer, message("user", with_image("cat.png")), answer] }),
        json!({ "prompt": "q", "context": "one" }),
        json!({ "prompt": "q", "context": "two" }),
    ];
    let names: std::collections::HashSet<String> = requests.iter().map(name_of).collect();
    assert_eq!(names.len(), requests.len());
}

#[test]
fn a_context_comes_before_its_question() {
    let usage = Usage { needs_output_lengths: false, ..PROMPTS };
    for (text, prompt) in [
        (r#"{"input": "q", "context": "c"}"#, "c\n\nq"),
        (r#"{"input": "", "context": "c"}"#, "c"),
        (r#"{"question": "q", "context": ["c", "d"]}"#, "c\n\nd\n\nq"),
        (r#"{"instruction": "i", "input": "q", "context": "c"}"#, "c\n\ni\n\nq"),
        ("Question,Context\nq,c\n", "c\n\nq"),
    ] {
        let file = parse(text, usage).unwrap();
        assert_eq!(texts(&file.entries[0]), [format!("user: {prompt}")]);
        assert_eq!(file.left_out, [""; 0]);
    }
}

#[test]
fn every_field_that_is_not_used_is_named_once() {
    for (text, usage, names) in [
        (
            r#"{"prompt": "q", "osl": 1, "Best Of": 1, "none": null, "tags": []}"#,
            PROMPTS,
            r#""Best Of""#,
        ),
        (
            r#"{"prompt": "q", "input": "r", "osl": 1, "max_tokens": 2}"#,
            PROMPTS,
            r#""input" and "osl""#,
        ),
        (r#"{"prompt": "q", "osl": 1, "context": {"title": "t"}}"#, PROMPTS, r#""context""#),
        (
            r#"{"conversations": [{"from": "human", "value": "q", "image": "a"}], "osl": 1}"#,
            PROMPTS,
            r#""conversations.image""#,
        ),
        ("prompt,osl,prompt\nq,1,r\nq,1,r\n", PROMPTS, r#""prompt""#),
        ("timestamp_s,isl,osl\n0,5,1\n", PROMPTS, r#""timestamp_s""#),
        ("timestamp_s,isl,osl,tenant\n0,5,1,a\n", TRACE, r#""tenant""#),
    ] {
        let warnings = parse(text, usage).unwrap().left_out;
        let expected = format!("file: these fields are not used: {names}.");
        assert!(warnings.len() == 1 && warnings[0].starts_with(&expected), "{warnings:?}");
    }
}

#[test]
fn a_warning_stays_short_however_many_fields_are_unused() {
    let fields = (0..5000).map(|number| format!(r#""{}{number}": 1"#, "long".repeat(50)));
    let text = format!(r#"{{"prompt": "q", "osl": 1, {}}}"#, Vec::from_iter(fields).join(","));
    let warning = &parse(&text, PROMPTS).unwrap().left_out[0];
    assert!(warning.contains("and 4,970 more") && warning.len() < 2000, "{warning}");
}

#[test]
fn questions_that_are_not_sent_are_counted() {
    for turns in [1, 9] {
        let warnings = parse(SHAREGPT, Usage { turns, ..PROMPTS }).unwrap().left_out.concat();
        assert!(
            warnings.contains("later questions of 1 of 1 conversation are not sent"),
            "{warnings}"
        );
    }
}

#[test]
fn a_trace_may_state_its_unit_nest_its_lengths_and_leave_one_out() {
    let columns = ["ts_us=timestamp", "usage.in=prompt_tokens"].map(|it| it.parse().unwrap());
    let nested = r#"{"ts_us": 0, "usage": {"in": 9}, "osl": 2}
{"ts_us": 1500000, "usage": {"in": 9}, "osl": 2}"#;
    let with_gap = "time,isl,osl\n0 ms,9,2\n700 ms,,2\n1500 ms,9,2\n";
    for (text, columns) in [(nested, &columns[..]), (with_gap, &[])] {
        let file = parse(text, Usage { columns, ..TRACE }).unwrap();
        assert_eq!(file.request_times(), [0, 1500].map(Duration::from_millis));
    }
    assert!(parse(with_gap, TRACE).unwrap().left_out[0].contains("left out 1 of 3 requests"));
    let error = parse(r#"{"ts_us": 0, "use": 9}"#, Usage { columns: &columns, ..TRACE }).err();
    assert!(error.unwrap().to_string().contains("--column names \"usage.in\""));
}

#[test]
fn a_mistake_names_its_line_and_a_remedy() {
    for (text, usage, message) in [
        (
            "{\"prompt\": \"a\", \"osl\": 1}\n\n{\"promt\": \"b\"}",
            PROMPTS,
            "line 3: it has no prompt",
        ),
        ("{\"prompt\": \"a\", \"osl\": 1}\n{\"prompt\": b}", PROMPTS, "line 2: unreadable JSON"),
        (r#"{"prompt": "a"}"#, PROMPTS, "Pass --osl"),
        (r#"{"prompt": "a", "osl": -3}"#, PROMPTS, "line 1: osl is -3"),
        (r#"{"prompt": "a", "osl": 3}"#, TRACE, "line 1: it has no timestamp"),
        ("timestamp,isl,osl\n1,5,5\n", TRACE, "--trace-unit"),
        ("timestamp_s;isl;osl\n1;1.000;5\n", TRACE, "line 2: isl is \"1.000\""),
        ("timestamp_s;isl;osl\n1,500;9;5\n", TRACE, "line 2: timestamp_s is \"1,500\""),
    ] {
        let error = format!("{:#}", parse(text, usage).err().unwrap());
        assert!(error.contains(message), "{error}");
    }
}

proptest! {
    #[test]
    fn a_damaged_file_gives_requests_or_an_error(is_trace: bool, at: prop::sample::Index, cut in 0..9_usize, added in "[-0-9e.\\[\\]{}\",:a\n]{0,9}") {
        let mut text = (if is_trace { MOONCAKE } else { SHAREGPT }).to_owned();
        let at = at.index(text.len() - cut);
        text.replace_range(at..at + cut, &added);
        if let Ok(file) = parse(&text, Usage { is_trace, turns: 3, ..PROMPTS }) {
            prop_assert!(file.typical_prompt() > 0 && file.due_times().is_sorted());
        }
    }
}

fn dialogue(speakers: &[&str]) -> PromptFile {
    let turn = |(place, from)| json!({ "from": from, "value": "word".repeat(place + 1) });
    let turns = Vec::from_iter(speakers.iter().enumerate().map(turn));
    parse(&json!({ "conversations": turns }).to_string(), Usage { turns: 2, ..PROMPTS }).unwrap()
}

#[test]
fn a_dialogue_goes_on_past_other_messages_and_a_warning_names_their_roles() {
    let with_tools = ["human", "function_call", "observation", "gpt", "human", "gpt"];
    for (speakers, answer_lengths, roles) in [
        (&with_tools[..], (4, 6), r#""function_call" and "observation""#),
        (&["human", "gpt", "system", "human", "gpt"], (2, 5), r#""system""#),
        (&["human", "gpt", "gpt", "human", "gpt"], (2, 5), r#""assistant""#),
        (&["gpt", "human", "gpt", "human", "gpt"], (3, 5), r#""assistant""#),
    ] {
        let file = dialogue(speakers);
        let entry = &file.entries[0];
        assert_eq!((entry.output_tokens.unwrap(), entry.later_turns[0].1), answer_lengths);
        let [warning] = &file.left_out[..] else { panic!("{:?}", file.left_out) };
        assert!(warning.contains(&format!("messages from {roles} are not used")), "{warning}");
    }
    assert_eq!(dialogue(&["system", "human", "gpt", "human", "gpt"]).left_out, [""; 0]);
}

#[test]
fn a_key_with_two_values_is_named_and_its_last_value_is_sent() {
    for (text, key) in [
        (r#"{"prompt": "a", "prompt": "b", "osl": 1, "osl": 1}"#, "prompt"),
        (
            r#"{"messages": [{"role": "user", "content": "a", "content": "b"}], "osl": 1}"#,
            "content",
        ),
    ] {
        let file = parse(text, PROMPTS).unwrap();
        assert_eq!(texts(&file.entries[0]), ["user: b"]);
        let warnings = file.left_out.concat();
        assert!(warnings.contains(&format!("only the last is used: {key:?}.")), "{warnings}");
    }
}
