//! Finds the line of a server's log that best says why the server ended.

use std::sync::LazyLock;

use regex::Regex;

/// What a logger puts before a message: the process, the level, the time and the source file.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:\(\w+ pid=\d+\) |\[[^\]]*\]:? |(?:ERROR|CRITICAL) [\d-]+ [\d:.]+ )*")
});
/// A line that its server called harmless. It may still quote an error that did not happen.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:\S+ ){0,4}\W*(?:DEBUG|INFO|WARN|WARNING)\b|^\S+:\d+: \w+Warning: |^(?:[\d.]+ )?[IW] ",
    )
});
/// The line that ends a Python traceback. The exception's module is left out.
static EXCEPTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\w+\.)*(\w*(?:Error|Exception): .*)"));
/// What other programs' errors hold, the surest first.
const ERROR_WORDS: [&str; 5] = ["out of memory", "error:", "exception:", "error ", "failed to"];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is well formed")
}

/// A Python server's first exception is the cause, and those after it only pass it on.
pub fn find(log: &str) -> Option<String> {
    let lines = log.lines().map(|line| &line[PREFIX.find(line).map_or(0, |prefix| prefix.end())..]);
    let is_serious = |line: &&str| EXCEPTION.is_match(line) || !HARMLESS.is_match(line);
    let lines = Vec::from_iter(lines.filter(is_serious));
    let exception = |(at, line): (usize, &&str)| {
        Some(with_details(&EXCEPTION.captures(line)?[1], &lines[at + 1..]))
    };
    let mut exceptions = Vec::from_iter(lines.iter().enumerate().filter_map(exception));
    // One worker that runs out of memory makes the others fail, and they may be quicker to say so.
    exceptions.sort_by_key(|exception| !exception.to_lowercase().contains("out of memory"));
    let with_word = |word: &&str| lines.iter().find(|line| line.to_lowercase().contains(word));
    let other_error = || ERROR_WORDS.iter().find_map(with_word).map(|&line| line.to_owned());
    exceptions.into_iter().next().or_else(other_error)
}

/// Pydantic's first line only counts the errors. The first of them follows, and after `[type=`
/// comes the input, which may hold a key.
fn with_details(exception: &str, following: &[&str]) -> String {
    if !exception.starts_with("ValidationError: ") {
        return exception.to_owned();
    }
    let details = Vec::from_iter(following.iter().take(2).map(|line| line.trim())).join(" ");
    match details.split_once(" [type=") {
        Some((error, _)) => format!("ValidationError: {}", error.replacen("Value error, ", "", 1)),
        None => exception.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Both were recorded from the real server, started with a context of 99999.
    #[test]
    fn the_cause_is_found_after_harmless_warnings() {
        for (log, cause) in [
            (
                include_str!("../../../../tests/logs/vllm-0.35.0-context-too-long.txt"),
                "ValidationError: User-specified max_model_len (99999) is greater than",
            ),
            (
                include_str!("../../../../tests/logs/sglang-1.0.1-context-too-long.txt"),
                "ValueError: Warning: User-specified context_length (99999) is greater than",
            ),
        ] {
            let found = find(log).unwrap();
            assert!(found.starts_with(cause) && !found.contains("input_value"), "{found}");
        }
    }

    #[test]
    fn only_a_line_that_tells_of_a_failure_is_quoted() {
        let warnings = "WARNING 01-02 03:04:05 [a.py:1] ImportError: no deep_gemm\n\
                        (APIServer pid=7) INFO 01-02 03:04:05 [a.py:2] this may run out of memory\n\
                        /lib/a.py:3: UserWarning: failed to load an extension\n";
        assert_eq!(find(warnings), None);
        for (rest, cause) in [
            ("vllm: error: unrecognized arguments: -x", "vllm: error: unrecognized arguments: -x"),
            (
                "(Worker pid=8) ERROR 01-02 03:04:05 [w.py:9] KeyError: 'a'\nRuntimeError: see above",
                "KeyError: 'a'",
            ),
            (
                "[rank1]: RuntimeError: peer left\n[rank0]: torch.OutOfMemoryError: CUDA out of memory",
                "OutOfMemoryError: CUDA out of memory",
            ),
        ] {
            assert_eq!(find(&format!("{warnings}{rest}")).unwrap(), cause);
        }
    }
}
