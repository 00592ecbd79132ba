use proptest::prelude::*;

use super::*;

const PROMPTS: Usage = Usage {
    is_trace: false,
    time_unit: None,
    turns: 1,
    needs_output_lengths: true,
    tokenizer: None,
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
    PromptFile::parse("file", text.as_bytes(), usage)
}

fn texts(entry: &Entry) -> Vec<String> {
    let Prompt::Messages(messages) = &entry.prompt else { panic!("{entry:?}") };
    messages.iter().map(|message| format!("{}: {}", message.role(), message.text())).collect()
}

#[test]
fn a_dialogue_gives_its_questions_and_the_lengths_of_its_answers() {
    for (turns, later) in [(1, vec![]), (9, vec![("two".to_owned(), 3)])] {
        let file = parse(SHAREGPT, Usage { turns, ..PROMPTS }).unwrap();
        let [entry] = &file.entries[..] else { panic!() };
        assert_eq!((texts(entry), entry.output_tokens), (vec!["user: one".to_owned()], Some(2)));
        assert_eq!((entry.line, &entry.later_turns), (2, &later));
        assert_eq!(
            file.left_out,
            [
                "file: left out 1 of 2 requests for having no prompt or no output; the first is on line 5"
            ]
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

#[test]
fn a_mistake_names_its_line_and_a_remedy() {
    for (text, usage, message) in [
        (
            "{\"prompt\": \"a\", \"osl\": 1}\n\n{\"promt\": \"b\"}",
            PROMPTS,
            "line 3: it has no prompt",
        ),
        ("{\"prompt\": \"a\", \"osl\": 1}\n{\"prompt\": b}", PROMPTS, "line 2: unreadable JSON"),
        (r#"{"prompt": "a"}"#, PROMPTS, "pass --osl"),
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
