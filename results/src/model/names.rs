//! Orders and matches names as people read them.

use std::cmp::Ordering;

/// Orders runs of digits by value and letters regardless of case: `0.9` before `0.10`.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    pieces(a).cmp(pieces(b)).then_with(|| a.cmp(b))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    /// Without leading zeros and longer-is-larger, so that no number can overflow.
    Number(usize, &'a str),
    Letter(char),
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        if !first.is_ascii_digit() {
            rest = &rest[first.len_utf8()..];
            return Some(Piece::Letter(first.to_ascii_lowercase()));
        }
        let digits;
        (digits, rest) = split_digits(rest);
        let digits = digits.trim_start_matches('0');
        Some(Piece::Number(digits.len(), digits))
    })
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

/// Orders version labels, oldest first: by the name in front, the dotted number, then the suffix.
/// `0.24` equals `0.24.0`, and a pre-release (`rc1`, `EA2`, `dev`) precedes its release.
pub fn version_order(a: &str, b: &str) -> Ordering {
    let (a_parts, b_parts) = (VersionParts::of(a), VersionParts::of(b));
    a_parts
        .name
        .cmp(&b_parts.name)
        .then_with(|| a_parts.numbers.cmp(&b_parts.numbers))
        .then_with(|| a_parts.maturity().cmp(&b_parts.maturity()))
        .then_with(|| natural_order(a_parts.suffix, b_parts.suffix))
        .then_with(|| a.cmp(b))
}

/// Whether two labels name one release, and differ only in a tag such as `-optimized`.
pub fn same_release(a: &str, b: &str) -> bool {
    let (a, b) = (VersionParts::of(a), VersionParts::of(b));
    !a.numbers.is_empty() && (&a.name, &a.numbers, a.stage()) == (&b.name, &b.numbers, b.stage())
}

/// The software that a version label names, in lower case. It is empty for `v0.9`.
pub(crate) fn name_before_number(label: &str) -> String {
    VersionParts::of(label).name
}

/// A label's dotted number and its suffix in lower case. `0.24-Tuned` and `0.24.0-tuned` have the same.
pub(crate) fn number_and_suffix(label: &str) -> (Vec<u64>, String) {
    let parts = VersionParts::of(label);
    (parts.numbers, parts.suffix.to_lowercase())
}

struct VersionParts<'a> {
    name: String,
    numbers: Vec<u64>,
    suffix: &'a str,
}

/// In the order in which a release passes through them; the empty stage is the release itself.
const STAGES: [&str; 11] =
    ["nightly", "dev", "a", "alpha", "b", "beta", "ea", "pre", "rc", "", "post"];

impl<'a> VersionParts<'a> {
    fn of(label: &'a str) -> Self {
        let (name, mut rest) =
            label.split_at(label.find(|c: char| c.is_ascii_digit()).unwrap_or(label.len()));
        let mut numbers = Vec::new();
        while let (digits, after) = split_digits(rest)
            && !digits.is_empty()
        {
            numbers.push(digits.parse().unwrap_or(u64::MAX));
            rest = after;
            match after.strip_prefix('.') {
                Some(next) => rest = next,
                None => break,
            }
        }
        while numbers.len() > 1 && numbers.last() == Some(&0) {
            numbers.pop();
        }
        let separator = |c: char| !c.is_alphanumeric();
        let name = name.to_lowercase();
        // "v0.9", "vLLM v0.9" and "vLLM-0.9" spell their numbers alike.
        let name = match name.strip_suffix('v') {
            Some(front) if front.is_empty() || front.ends_with(separator) => front,
            _ => &name,
        };
        let name = name.trim_end_matches(separator).to_owned();
        Self { name, numbers, suffix: rest.trim_start_matches(separator) }
    }

    /// The suffix's stage and its number: `rc2` gives ("rc", 2), and `optimized` gives ("", 0).
    fn stage(&self) -> (&'static str, u64) {
        let letters = self.suffix.find(|c: char| !c.is_ascii_alphabetic());
        let (word, rest) = self.suffix.split_at(letters.unwrap_or(self.suffix.len()));
        match STAGES.into_iter().find(|stage| !word.is_empty() && word.eq_ignore_ascii_case(stage))
        {
            Some(stage) => {
                let (digits, _) = split_digits(rest.trim_start_matches(['.', '-']));
                (stage, digits.parse().unwrap_or(0))
            }
            None => ("", 0),
        }
    }

    fn maturity(&self) -> Option<usize> {
        STAGES.iter().position(|stage| *stage == self.stage().0)
    }
}

/// Returns up to three candidates that `wanted` may be a misspelling of, the nearest first.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let wanted = wanted.to_lowercase();
    let similarity = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let contained = !wanted.is_empty() && candidate.contains(&wanted);
        strsim::normalized_damerau_levenshtein(&wanted, &candidate) + f64::from(contained)
    };
    let named = candidates.into_iter().filter(|candidate| !candidate.is_empty());
    let mut scored: Vec<_> = named.map(|candidate| (similarity(candidate), candidate)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| natural_order(a.1, b.1)));
    scored.into_iter().take(3).map(|(_, candidate)| candidate.to_owned()).collect()
}

/// Returns ". Nearest: a, b" for the end of an error, or nothing if there are no suggestions.
pub fn suggest(nearest: &[String]) -> String {
    if nearest.is_empty() { String::new() } else { format!(". Nearest: {}", nearest.join(", ")) }
}

/// Reduces text to lower-case letters and digits joined by underscores, as in `pair_id`.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// The name that a user's own column gets where servescope needs the one that it came with.
pub(crate) fn displaced(name: &str) -> String {
    format!("{name} (column)")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_ascending(order: fn(&str, &str) -> Ordering, names: &[&str]) {
        for (position, earlier) in names.iter().enumerate() {
            for later in &names[position + 1..] {
                assert_eq!(order(earlier, later), Ordering::Less, "{earlier} < {later}");
                assert_eq!(order(later, earlier), Ordering::Greater, "{later} > {earlier}");
            }
        }
    }

    #[test]
    fn numbers_inside_names_sort_by_value() {
        assert_ascending(natural_order, &["512/2048", "1000/1000", "b200", "H100", "H200"]);
    }

    #[test]
    fn versions_sort_oldest_first() {
        assert_ascending(
            version_order,
            &[
                "RHAIIS-3.5-EA2",
                "RHAIIS-3.5-EA2-rerun",
                "RHAIIS-3.5-EA10",
                "RHAIIS-3.5",
                "vLLM-0.9.2",
                "vLLM v0.10.0.dev3",
                "vllm-0.10.0rc1",
                "vLLM-0.10.0",
                "vLLM-0.10-zeus",
                "vLLM-0.10.0.post1",
                "vLLM-0.10.1",
            ],
        );
    }

    #[test]
    fn a_tag_does_not_make_a_new_release() {
        assert!(same_release("vLLM-0.24.0", "vLLM-0.24-hera"));
        assert!(same_release("RHAIIS-3.5-EA2", "RHAIIS-3.5-EA2-rerun"));
        assert!(!same_release("RHAIIS-3.5-EA1", "RHAIIS-3.5-EA2"));
        assert!(!same_release("main", "main-tuned"));
    }

    #[test]
    fn the_nearest_name_comes_first() {
        let names = ["vLLM-0.23.0", "vLLM-0.24.0", "RHAIIS-3.5-EA2", ""];
        assert_eq!(nearest("vlm-0.24.0", names)[0], "vLLM-0.24.0");
        assert_eq!(nearest("rhaiis", names)[0], "RHAIIS-3.5-EA2");
    }
}
