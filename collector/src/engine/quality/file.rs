//! A user's own questions, from JSON Lines, a JSON array or a table.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::Value;
use servescope_results::model::format;
use servescope_results::model::names::slug;

use crate::digest;
use crate::engine::workload::rows::{self, Row};
use crate::questions::{Expected, Question, QuestionSet, number_in};

const QUESTION: [&str; 4] = ["question", "prompt", "input", "problem"];
const ANSWER: [&str; 5] = ["answer", "expected", "target", "reference", "answerkey"];
const GRADING: [&str; 3] = ["grading", "grader", "match"];
const CHOICES: [&str; 2] = ["choices", "options"];
/// GSM8K's answers have their working before this mark.
const FINAL_ANSWER: &str = "####";
/// Room for a model to show its working.
const ANSWER_TOKENS: u32 = 1024;
/// A row keeps a mark and a fingerprint of each, and a spreadsheet's cell must hold those.
const MOST_QUESTIONS: usize = 5000;
const MOST_CHOICES: usize = 26;

/// The set is named by its content, so that a renamed file still pairs with earlier runs.
pub fn read(path: &Path) -> Result<QuestionSet> {
    let read = || parse(&rows::text_of(std::fs::read(path).context("cannot read it")?)?);
    read().with_context(|| path.display().to_string())
}

fn parse(text: &str) -> Result<QuestionSet> {
    let mut questions = Vec::new();
    let header = rows::Header {
        is_known: &|name| QUESTION.contains(&&*slug(name)),
        example: "question",
        remedy: "Give its columns those names",
    };
    rows::each(text, header, &mut |_, row| {
        question(&row).map(|question| questions.push(question))
    })?;
    ensure!(!questions.is_empty(), "it holds no question");
    ensure!(
        questions.len() <= MOST_QUESTIONS,
        "it has {} questions, and every step asks them all. Keep at most {MOST_QUESTIONS}",
        format::count(questions.len())
    );
    let content =
        String::from_iter(questions.iter().map(|it| format!("{}\0{}\0", it.prompt, it.expected)));
    let name = format!("own questions #{:.8}", digest::of(content.as_bytes()));
    Ok(QuestionSet { name, questions, answer_tokens: ANSWER_TOKENS })
}

fn as_text(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.trim().replace("\r\n", "\n")
}

fn question(row: &Row) -> Result<Question> {
    let (name, prompt) =
        row.get(&QUESTION).context("it has no question. Add one, or remove the line")?;
    ensure!(prompt.is_string(), "{name} must be text");
    let (mut prompt, options) = (as_text(prompt), options(row)?);
    let pattern = row.get(&["pattern", "regex"]);
    let (_, answer) =
        pattern.or_else(|| row.get(&ANSWER)).context("it has no answer or pattern. Add one")?;
    ensure!(
        !answer.is_array() && !answer.is_object(),
        "the answer must be text or a number. For several, write a pattern"
    );
    let answer = as_text(answer);
    let is_bare_number = answer.replace(',', "").parse().is_ok_and(f64::is_finite);
    let is_number = is_bare_number || answer.contains(FINAL_ANSWER);
    let grading = row.get(&GRADING).map(|(_, grading)| as_text(grading).to_lowercase());
    let likely = match () {
        _ if pattern.is_some() => "pattern",
        _ if !options.is_empty() => "choice",
        _ if is_number => "numeric",
        _ => "exact",
    };
    let expected = match grading.as_deref().unwrap_or(likely) {
        "exact" => Expected::Exact(answer),
        "numeric" | "number" => {
            let is_thousands =
                |group: &str| group.split('.').next().is_some_and(|it| it.len() == 3);
            ensure!(
                !is_bare_number || answer.split(',').skip(1).all(is_thousands),
                "the answer {answer} may have a decimal comma. Write it with a point, or add the grading exact"
            );
            let number = answer.parse().ok().or_else(|| number_in(&answer));
            Expected::Number(
                number.with_context(|| format!("the answer {answer:.40} holds no number"))?,
            )
        }
        "pattern" | "regex" => Expected::Pattern(
            Regex::new(&answer).context("the pattern is not a regular expression")?,
        ),
        "choice" => {
            let lettered =
                options.iter().zip('A'..).map(|(option, letter)| format!("\n{letter}. {option}"));
            prompt.extend(
                lettered.chain(
                    (!options.is_empty()).then(|| "\nReply with the letter only.".to_owned()),
                ),
            );
            choice(&answer, Written::of(row), options)?
        }
        other => bail!("there is no grading {other:?}. Write exact, numeric, choice or pattern"),
    };
    Ok(Question { prompt, tools: None, expected })
}

/// In a table, the list is the text of a cell, or the columns A, B and so on. ARC has it under `text`.
fn options(row: &Row) -> Result<Vec<String>> {
    let Some((name, list)) = row.get(&CHOICES) else {
        let column = |letter: char| Some(as_text(row.get(&[&letter.to_string()])?.1));
        let columns = Vec::from_iter(('a'..='z').map_while(column));
        return Ok(if columns.len() > 1 { columns } else { Vec::new() });
    };
    let in_cell = list.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let list = in_cell.as_ref().unwrap_or(list);
    let options =
        list.get("text").unwrap_or(list).as_array().filter(|options| options.len() <= MOST_CHOICES);
    let options = options.with_context(|| {
        format!(r#"{name} must be a list of at most {MOST_CHOICES}, such as ["Rome", "Paris"]"#)
    })?;
    Ok(options.iter().map(as_text).collect())
}

/// What a file says about the type of its answer.
#[derive(Clone, Copy, PartialEq)]
enum Written {
    AsNumber,
    AsText,
    InCell,
}

impl Written {
    fn of(row: &Row) -> Self {
        match (row.get(&ANSWER), row.get(&CHOICES)) {
            (Some((_, Value::Number(_))), _) => Self::AsNumber,
            (_, Some((_, Value::Array(_) | Value::Object(_)))) => Self::AsText,
            _ => Self::InCell,
        }
    }
}

/// The answer is an option's text, its letter, or its place from 0 as in MMLU. Without options, the
/// question itself lists them by letter.
fn choice(answer: &str, written: Written, mut options: Vec<String>) -> Result<Expected> {
    if options.is_empty() {
        options = ('A'..='Z').map(String::from).collect();
    }
    let by_text = options.iter().position(|option| option == answer);
    let by_letter = ('A'..='Z').position(|letter| answer.eq_ignore_ascii_case(&letter.to_string()));
    let is_listed = |place: &usize| *place < options.len();
    let by_place = answer.parse().ok().filter(is_listed);
    let by_name = by_letter.filter(is_listed).or(by_text);
    ensure!(
        written != Written::InCell
            || by_text.zip(by_place).is_none_or(|(text, place)| text == place),
        "the answer {answer} may be a choice's text or its place from 0. Give its letter"
    );
    let right =
        if written == Written::AsNumber { by_place.or(by_name) } else { by_name.or(by_place) };
    let right = right.with_context(|| format!("the answer {answer:.40} is none of the choices. Give its text, its letter, or its place from 0"))?;
    Ok(Expected::Choice { right, options })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expected(text: &str) -> Vec<String> {
        let described =
            |it: &Question| format!("{:.6} {}", format!("{:?}", it.expected), it.expected);
        parse(text).unwrap().questions.iter().map(described).collect()
    }

    #[test]
    fn each_kind_of_grading_is_told_from_the_answer_or_named() {
        let lines = [
            r#"{"question": "Clips?", "answer": "48/2 = <<48/2=24>>24 in May.\n#### 1,072"}"#,
            r#"{"question": "Capital?", "answer": "Paris"}"#,
            r#"{"question": "Code?", "answer": "007", "grading": "exact"}"#,
            r#"{"question": "Two?", "choices": ["1", "0", "2"], "answer": 1}"#,
            r#"{"question": "Red?", "choices": {"text": ["sky", "rose"]}, "answerKey": "B"}"#,
            r#"{"prompt": "Date?", "pattern": "\\d{4}"}"#,
        ];
        let kinds =
            ["Number 1072", "Exact( Paris", "Exact( 007", "Choice B", "Choice B", r"Patter \d{4}"];
        assert_eq!(expected(&lines.join("\n")), kinds);
    }

    #[test]
    fn a_table_and_its_json_are_one_set() {
        let name = |text| parse(text).unwrap().name;
        assert_eq!(
            name("Question;Answer\r\nTwo?;2\r\n"),
            name(r#"[{"question": "Two?", "answer": 2}]"#)
        );
    }

    #[test]
    fn a_tables_lettered_columns_are_choices_and_a_number_among_numbers_is_not_guessed() {
        let set = parse("question,A,B,answer\nCapital?,Rome,Paris,B\n").unwrap();
        assert!(set.questions[0].prompt.contains("A. Rome\nB. Paris"));
        let error = parse("question,A,B,answer\nOne?,1,2,1\n").err().unwrap();
        assert!(format!("{error:#}").contains("Give its letter"), "{error:#}");
    }

    #[test]
    fn a_question_that_cannot_be_graded_is_refused_with_its_line() {
        for (line, complaint) in [
            (r#"{"question": "Why?"}"#, "line 2: it has no answer"),
            (r#"{"question": "Price?", "answer": "1250,5"}"#, "decimal comma"),
            (r#"{"question": "Why?", "pattern": "("}"#, "line 2: the pattern is not"),
            (
                r#"{"question": "Why?", "choices": ["a", "b"], "answer": "E"}"#,
                "none of the choices",
            ),
        ] {
            let error =
                parse(&format!("{{\"question\": \"Two?\", \"answer\": 2}}\n{line}")).err().unwrap();
            assert!(format!("{error:#}").contains(complaint), "{error:#}");
        }
    }
}
