//! The samples of a page must be finite, and read back unchanged once they are written out again.

#![no_main]

use servescope_fuzz::prometheus::{MetricLine, parse};

fn line(sample: &MetricLine) -> String {
    let label = |(name, value): &(&str, String)| {
        let escaped = value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
        format!(r#"{name}="{escaped}""#)
    };
    let labels = Vec::from_iter(sample.labels.iter().map(label)).join(",");
    format!("{}{{{labels}}} {:e}\n", sample.name, sample.value)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let page = String::from_utf8_lossy(input);
    let samples = parse(&page, |_| true);
    assert!(samples.iter().all(|sample| sample.value.is_finite()));
    let rewritten = String::from_iter(samples.iter().map(line));
    assert_eq!(parse(&rewritten, |_| true), samples);
});
