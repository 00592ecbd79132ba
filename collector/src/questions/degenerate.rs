//! Recognises answers that no working model gives, whatever the question.

use servescope_results::model::quality::Mark;

use crate::protocol::Answer;

/// A loop ends in at least this many turns of one unit, which make at least this many characters.
const LEAST_TURNS: usize = 4;
const LEAST_LOOP: usize = 48;
const LONGEST_UNIT: usize = 400;
/// With this share of broken characters, a text is garbled. A cut at the limit leaves only one.
const BROKEN_SHARE: f64 = 0.1;
/// An answer of this many characters without a letter or a digit says nothing.
const LEAST_SIGNS: usize = 3;
/// Real text seldom uses more than Latin, one other alphabet, and some Greek for formulas.
const MOST_SCRIPTS: usize = 3;

pub fn kind_of(answer: &Answer) -> Option<Mark> {
    // An answer that the limit cut off in its reasoning is wrong, but only degenerate if that is.
    let written = answer.written_out();
    let text = if written.is_empty() { answer.reasoning.trim() } else { &written };
    let characters = Vec::from_iter(text.chars());
    match () {
        _ if written.is_empty() && (text.is_empty() || !answer.is_cut_off) => Some(Mark::Empty),
        _ if is_garbled(&characters) => Some(Mark::Garbled),
        _ => ends_in_a_loop(&characters).then_some(Mark::Looping),
    }
}

fn ends_in_a_loop(text: &[char]) -> bool {
    (1..=LONGEST_UNIT.min(text.len() / LEAST_TURNS)).any(|unit| {
        let backwards = || text.iter().rev();
        let repeated = backwards().zip(backwards().skip(unit)).take_while(|(a, b)| a == b).count();
        repeated + unit >= LEAST_LOOP.max(LEAST_TURNS * unit)
    })
}

fn is_garbled(text: &[char]) -> bool {
    let is_broken =
        |c: &&char| **c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace());
    let broken = text.iter().filter(is_broken).count();
    let mut scripts = Vec::from_iter(text.iter().filter_map(|&c| script(c)));
    scripts.sort_unstable();
    scripts.dedup();
    (broken > 1 && broken as f64 >= BROKEN_SHARE * text.len() as f64)
        || (text.len() >= LEAST_SIGNS && !text.iter().any(|c| c.is_alphanumeric()))
        || scripts.len() > MOST_SCRIPTS
}

/// Numbers the writing systems by the Unicode blocks at which they begin: Latin, Greek, Cyrillic,
/// Hebrew, Arabic, those of India, Thai, Latin again, Chinese and Japanese, and Korean.
fn script(letter: char) -> Option<usize> {
    const STARTS: [char; 10] = [
        'A', '\u{370}', '\u{400}', '\u{590}', '\u{600}', '\u{900}', '\u{e00}', '\u{1e00}',
        '\u{3040}', '\u{ac00}',
    ];
    const LATIN_AGAIN: usize = 8;
    let script = STARTS.partition_point(|&start| start <= letter);
    letter.is_alphabetic().then_some(if script == LATIN_AGAIN { 1 } else { script })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_recognised_and_ordinary_answers_are_none() {
        let kind = |text: &str| kind_of(&Answer { text: text.to_owned(), ..Answer::default() });
        for (text, mark) in [
            (" \n", Mark::Empty),
            ("!!!!", Mark::Garbled),
            ("a\u{fffd}\u{fffd}b\u{0}", Mark::Garbled),
            ("theدة 模型 чисלא ing", Mark::Garbled),
            (&"0".repeat(60), Mark::Looping),
            (&format!("It is {}I thi", "I think it is 7. ".repeat(5)), Mark::Looping),
        ] {
            assert_eq!(kind(text), Some(mark), "{text}");
        }
        for text in [
            "7",
            "1000000000",
            "東京はTokyoです。",
            "Это π, то есть pi",
            "ha ha ha ha ha",
            "Xin chào Việt Nam\u{fffd}",
            "[1, 1, 1, 1]",
        ] {
            assert_eq!(kind(text), None, "{text}");
        }
    }

    #[test]
    fn reasoning_that_ran_out_of_tokens_is_degenerate_only_if_it_loops() {
        let kind = |reasoning: String| {
            kind_of(&Answer { reasoning, is_cut_off: true, ..Answer::default() })
        };
        assert_eq!(kind("Let me add 47 and".to_owned()), None);
        assert_eq!(kind("Wait, let me check. ".repeat(9)), Some(Mark::Looping));
    }
}
