//! The ways in which an answer can be right.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::protocol::Answer;

#[derive(Debug)]
pub enum Expected {
    /// The whole answer, whatever its case, spacing, quotes and full stop.
    Exact(String),
    /// The number that the answer arrives at.
    Number(f64),
    /// One of some options, by its place. The answer may give its letter or its text.
    Choice {
        right: usize,
        options: Vec<String>,
    },
    /// Something that the answer must hold.
    Pattern(Regex),
    /// An object, which may stand in a code block.
    Json(Value),
    ToolCall {
        name: &'static str,
        arguments: Value,
    },
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is well formed")
}

/// A minus sign counts only where it cannot be a subtraction or a hyphen.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:(?:^|[^\w)])([-−])\$?)?([0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]*\.[0-9]+|[0-9]+)(?:/([1-9][0-9]*))?",
    )
});
static LATEX_FRACTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\\[dt]?frac\{(-?[0-9]+)\}\{([0-9]+)\}"));
static CLOSING_LETTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?i:is|it's|be|choose|pick|option) [*(]*([A-Z])[*).]*$"));
static CONCLUSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)####|\\boxed\{|answer(?: is|\**:)"));
static OPENING_LETTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[\s:*(\[{]*(?:(?i:option) |\\text\{)?([A-Z])(?:[.):*\]}\n]|\s*$)"));

/// What follows the last phrase that announces a result, or else all of the text.
fn conclusion(text: &str) -> Option<&str> {
    // Markdown headings begin as GSM8K's mark does.
    let is_heading = |found: &regex::Match| {
        found.as_str() == "####"
            && text[found.end()..].trim_start().starts_with(char::is_alphabetic)
    };
    let is_denial = |found: &regex::Match| {
        [" not ", "n't "].iter().any(|denial| text[found.end()..].starts_with(denial))
    };
    CONCLUSION
        .find_iter(text)
        .filter(|found| !is_heading(found) && !is_denial(found))
        .last()
        .map(|found| &text[found.end()..])
}

fn numbers(text: &str) -> impl Iterator<Item = f64> {
    NUMBER.captures_iter(text).filter_map(|found| {
        let size: f64 = found[2].replace(',', "").parse().ok()?;
        let size = size / found.get(3).map_or(Ok(1.0), |by| by.as_str().parse()).ok()?;
        Some(if found.get(1).is_some() { -size } else { size })
    })
}

/// The number that a text arrives at: the one that it announces as its result, or else its last.
pub fn number_in(text: &str) -> Option<f64> {
    let text = text.replace("{,}", ",").replace(r",\!", ",");
    let text = LATEX_FRACTION.replace_all(&text, "$1/$2");
    let announced = conclusion(&text).and_then(|rest| {
        let line = rest.trim_start().lines().next()?;
        numbers(line.rsplit('=').next()?).next()
    });
    announced.or_else(|| numbers(&text).last())
}

fn plain(text: &str) -> String {
    let is_wrapping = |c: char| c.is_whitespace() || "\"'`*.“”。「」".contains(c);
    Vec::from_iter(text.trim_matches(is_wrapping).split_whitespace()).join(" ").to_lowercase()
}

fn chosen(text: &str, options: &[String]) -> Option<usize> {
    let of = |text: &str| {
        let by_text =
            options.iter().position(|option| plain(option) == plain(text.trim_start_matches(':')));
        let by_letter = |found: Option<regex::Captures>| {
            Some(usize::from(found?[1].as_bytes()[0] - b'A')).filter(|&at| at < options.len())
        };
        let is_alone = |letter: char| plain(text) == letter.to_string();
        by_letter(OPENING_LETTER.captures(text))
            .or(by_text)
            .or_else(|| ('a'..='z').take(options.len()).position(is_alone))
            .or_else(|| by_letter(CLOSING_LETTER.captures(text)))
    };
    conclusion(text).and_then(of).or_else(|| of(text)).or_else(|| of(text.lines().next_back()?))
}

/// Names may differ in case, and numbers in how they are written.
fn is_same_json(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(found), Value::Object(wanted)) => {
            found.len() == wanted.len()
                && wanted
                    .iter()
                    .all(|(key, value)| found.get(key).is_some_and(|it| is_same_json(it, value)))
        }
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| is_same_json(a, b))
        }
        (Value::String(found), Value::String(wanted)) => found.eq_ignore_ascii_case(wanted),
        (Value::Number(found), Value::Number(wanted)) => found.as_f64() == wanted.as_f64(),
        _ => found == wanted,
    }
}

fn holds_json(text: &str, wanted: &Value) -> bool {
    let from_brace = &text[text.find('{').unwrap_or(text.len())..];
    let first = serde_json::Deserializer::from_str(from_brace).into_iter::<Value>().next();
    first.is_some_and(|found| found.is_ok_and(|found| is_same_json(&found, wanted)))
}

impl Expected {
    pub(super) fn is_met_by(&self, answer: &Answer) -> bool {
        let text = answer.text.trim();
        match self {
            Self::Exact(wanted) => plain(text) == plain(wanted),
            Self::Number(wanted) => {
                number_in(text).is_some_and(|found| (found - wanted).abs() <= 1e-9 * wanted.abs())
            }
            Self::Choice { right, options } => chosen(text, options) == Some(*right),
            Self::Pattern(pattern) => pattern.is_match(text),
            Self::Json(wanted) => holds_json(text, wanted),
            Self::ToolCall { name, arguments } => {
                matches!(&answer.tool_calls[..], [call] if call.name == *name && holds_json(&call.arguments, arguments))
            }
        }
    }

    /// Whether it says what all of the answer must be, and not only a part.
    pub(super) fn is_whole_answer(&self) -> bool {
        matches!(self, Self::Exact(_))
    }
}

/// A right answer, as a model would write it.
impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(text) => f.write_str(text),
            Self::Number(number) => write!(f, "{number}"),
            Self::Choice { right, .. } => write!(f, "{}", char::from(b'A' + *right as u8)),
            Self::Pattern(pattern) => write!(f, "{pattern}"),
            Self::Json(object) => write!(f, "{object}"),
            Self::ToolCall { name, arguments } => write!(f, "{name}({arguments})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn meets(expected: &Expected, text: &str) -> bool {
        expected.is_met_by(&Answer { text: text.to_owned(), ..Answer::default() })
    }

    #[test]
    fn a_number_is_found_however_models_present_it() {
        for (text, number) in [
            ("72", 72.0),
            ("48 + 24 = 72.", 72.0),
            ("She makes $1,250.50 a day", 1250.5),
            ("3-8 = -5", -5.0),
            ("10-3", 3.0),
            ("#### Step 1\nAdd 2 and 3.\nSo she has 5.", 5.0),
            ("He sold 48/2 = <<48/2=24>>24.\n#### 1,072", 1072.0),
            ("The answer is **18** dollars, for 2 days.", 18.0),
            ("The answer is 9 * 2 = 18", 18.0),
            (r"So \boxed{70{,}000} in 2024", 70000.0),
            (r"\boxed{-\frac{1}{2}}", -0.5),
            (r"\boxed{10,\!000}", 10000.0),
            ("The answer is not 72, it is 70.", 70.0),
            ("**Answer:**\n\nIt takes 3 bolts.", 3.0),
        ] {
            assert_eq!(number_in(text), Some(number), "{text}");
        }
        assert_eq!(number_in("I cannot say."), None);
    }

    #[test]
    fn a_choice_is_its_letter_or_its_text_but_not_the_word_a() {
        let options = ["Rome", "Paris", "Oslo"].map(str::to_owned).to_vec();
        let second = Expected::Choice { right: 1, options: options.clone() };
        for text in [
            "B",
            "(B)",
            "B. Paris",
            "**B**",
            "paris.",
            "A city? The answer is B.",
            "Hmm.\nB",
            "b",
            "I think it is B",
            "Answer: Paris",
        ] {
            assert!(meets(&second, text), "{text}");
        }
        assert!(!meets(&second, "Because of C"));
        assert!(!meets(&Expected::Choice { right: 0, options }, "A city in Norway"));
    }

    #[test]
    fn json_needs_the_very_fields_and_types() {
        let wanted = Expected::Json(json!({ "name": "Ada", "age": 34 }));
        assert!(meets(&wanted, "```json\n{\"age\": 34.0, \"name\": \"Ada\"}\n```"));
        for text in [
            r#"{"name": "Ada", "age": "34"}"#,
            r#"{"name": "Ada", "age": 34, "x": 1}"#,
            r#"{"name": "Ada", "age": 34"#,
        ] {
            assert!(!meets(&wanted, text), "{text}");
        }
    }
}
