//! The order and identity of one backend's version labels, however each of them spells the backend's name.

use std::cmp::Ordering;

use crate::model::names::{self, same_release, version_order};
use crate::model::spellings;
use crate::model::table::distinct;

/// Sorts one backend's labels, oldest first. `vLLM-0.9.0`, `v0.10.0` and `0.11.0` are one series.
/// A label that names other software, as `RHAIIS-3.5` does, keeps a series of its own.
pub(crate) fn sort<T>(backend: &str, items: Vec<T>, label: impl Fn(&T) -> &str) -> Vec<T> {
    let numbered = items.iter().filter_map(|item| name_and_number(label(item)));
    let names = distinct(numbered.map(|(name, _)| name).filter(|name| !name.is_empty()));
    let only_name = names.first().filter(|_| names.len() == 1);
    let series = names.iter().find(|name| is_name_of(backend, name)).or(only_name);
    let respelt = |label: &str| match (series, name_and_number(label)) {
        (Some(series), Some((name, number))) if name.is_empty() || is_name_of(backend, &name) => {
            format!("{series}-{number}")
        }
        _ => label.to_owned(),
    };
    let mut keyed: Vec<_> = items.into_iter().map(|item| (respelt(label(&item)), item)).collect();
    keyed.sort_by(|a, b| version_order(&a.0, &b.0).then_with(|| label(&a.1).cmp(label(&b.1))));
    keyed.into_iter().map(|(_, item)| item).collect()
}

/// Whether two of a backend's labels differ only in a tag, or in how they spell its name.
pub(crate) fn are_one_release(backend: &str, a: &str, b: &str) -> bool {
    match (name_and_number(a), name_and_number(b)) {
        (Some((a_name, a_number)), Some((b_name, b_number)))
            if a_name.is_empty()
                || b_name.is_empty()
                || (is_name_of(backend, &a_name) && is_name_of(backend, &b_name)) =>
        {
            same_release(a_number, b_number)
        }
        _ => same_release(a, b),
    }
}

/// Equal for the labels that spell one version of a backend, such as `vLLM-0.11.0` and `v0.11`.
/// A label without a release number has none.
pub(crate) fn identity(backend: &str, label: &str) -> Option<(String, (Vec<u64>, String))> {
    let (name, number) = name_and_number(label)?;
    let other_software = if is_name_of(backend, &name) { String::new() } else { name };
    Some((other_software, names::number_and_suffix(number)))
}

/// Whether two labels, each after its backend, are different release numbers of one backend.
/// Where a backend is not recorded, the names in the labels decide.
pub(crate) fn are_releases_of_one_backend(a: (&str, &str), b: (&str, &str)) -> bool {
    let (Some((a_name, a_number)), Some((b_name, b_number))) =
        (name_and_number(a.1), name_and_number(b.1))
    else {
        return false;
    };
    let [a_software, b_software] = [(a.0, &a_name), (b.0, &b_name)]
        .map(|(backend, name)| spellings::backend(if backend.is_empty() { name } else { backend }));
    (a_software.is_empty() || b_software.is_empty() || a_software == b_software)
        && !same_release(a_number, b_number)
}

/// Orders two labels by their release numbers. Labels without one, or that name different
/// software, have no order.
pub(crate) fn order(a: &str, b: &str) -> Option<Ordering> {
    let ((a_name, a), (b_name, b)) = (name_and_number(a)?, name_and_number(b)?);
    (a_name.is_empty() || b_name.is_empty() || is_name_of(&a_name, &b_name))
        .then(|| if same_release(a, b) { Ordering::Equal } else { version_order(a, b) })
}

/// Whether a label is that of one night's build, such as `nightly-17` or `main-20260301`.
pub(crate) fn is_dated_build(label: &str) -> bool {
    const DIGITS_OF_A_DATE: usize = 8;
    let has_date = label.matches(|c: char| c.is_ascii_digit()).count() >= DIGITS_OF_A_DATE
        && label.contains("20");
    has_date
        || (label.to_lowercase().contains("nightly")
            && label.contains(|c: char| c.is_ascii_digit()))
}

fn is_name_of(backend: &str, name: &str) -> bool {
    !name.is_empty() && spellings::backend(name) == spellings::backend(backend)
}

/// Splits `vLLM v0.9-tuned` into "vllm" and "0.9-tuned". A commit hash such as `3fa9c1` and a name
/// such as `run-2` have no release number.
fn name_and_number(label: &str) -> Option<(String, &str)> {
    let number = &label[label.find(|c: char| c.is_ascii_digit())?..];
    let after_digits = number.trim_start_matches(|c: char| c.is_ascii_digit());
    let name = names::name_before_number(label);
    let is_release = after_digits.starts_with('.') || (after_digits.is_empty() && name.is_empty());
    is_release.then_some((name, number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backends_labels_sort_by_number_however_they_spell_its_name() {
        for (backend, oldest_first) in [
            (
                "vllm",
                &["RHAIIS-3.5", "vLLM-0.9.0", "v0.10.0", "0.11.0", "vllm-0.11-tuned", "v1"][..],
            ),
            ("", &["vLLM-0.9.0", "v0.10.0", "0.11.0"]),
            ("tensorrt-llm", &["trtllm-0.9", "0.20", "TensorRT-LLM 1.0"]),
            ("sglang", &["0.4.0", "release-0.5.0", "0.6.0"]),
            ("vllm", &["0.9.0", "0.10.0", "nightly", "pr-1234"]),
        ] {
            let newest_first: Vec<&str> = oldest_first.iter().rev().copied().collect();
            assert_eq!(sort(backend, newest_first, |label| label), oldest_first);
        }
    }

    #[test]
    fn a_variant_belongs_to_its_release_under_any_spelling() {
        assert!(are_one_release("vllm", "vLLM-0.24.0", "0.24-tuned"));
        assert!(!are_one_release("vllm", "vLLM-0.24.0", "0.25-tuned"));
        assert!(!are_one_release("vllm", "vLLM-3.5", "RHAIIS-3.5"));
    }
}
