//! Prometheus's text format. The crates for it drop names with a colon, which is all of vLLM's.

/// One line of a page: a metric, its labels and its value.
#[derive(Clone, Debug, PartialEq)]
pub struct MetricLine<'a> {
    pub name: &'a str,
    pub labels: Vec<(&'a str, String)>,
    pub value: f64,
}

impl MetricLine<'_> {
    /// An empty label is an absent one.
    pub fn label(&self, name: &str) -> Option<&str> {
        let found = self.labels.iter().find(|(label, _)| label.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
    }
}

/// The finite samples of the wanted metrics. Most of a page is histograms, which are not parsed.
pub fn parse(text: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<MetricLine<'_>> {
    let sample = |line| {
        let line = str::trim_start(line);
        let (name, rest) = line.split_at(line.find(['{', ' ', '\t'])?);
        if !is_wanted(name) {
            return None;
        }
        let (labels, rest) = match rest.trim_start().strip_prefix('{') {
            Some(rest) => labels(rest)?,
            None => (Vec::new(), rest),
        };
        let value: f64 = rest.split_whitespace().next()?.parse().ok()?;
        value.is_finite().then_some(MetricLine { name, labels, value })
    };
    text.lines().filter_map(sample).collect()
}

/// The finite samples of one metric.
pub fn lines_of<'a>(text: &'a str, metric: &str) -> Vec<MetricLine<'a>> {
    parse(text, |name| name == metric)
}

/// Reads labels from after the opening brace. Also returns what follows the closing one.
fn labels(mut rest: &str) -> Option<(Vec<(&str, String)>, &str)> {
    let mut labels = Vec::new();
    loop {
        rest = rest.trim_start_matches(|letter: char| letter == ',' || letter.is_whitespace());
        if let Some(after) = rest.strip_prefix('}') {
            return Some((labels, after));
        }
        let (name, quoted) = rest.split_once('=')?;
        let (mut value, mut letters) =
            (String::new(), quoted.trim_start().strip_prefix('"')?.chars());
        loop {
            match letters.next()? {
                '"' => break,
                '\\' => value.push(letters.next().map(|c| if c == 'n' { '\n' } else { c })?),
                letter => value.push(letter),
            }
        }
        labels.push((name.trim(), value));
        rest = letters.as_str();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colons_escapes_and_timestamps_are_read_and_broken_lines_are_not() {
        let text = "# HELP a:b x\na:b{model=\"x\\\"}, y\", gpu=\"0\",} 1.5e3 1700000000\r\n\
                    a:b NaN\na:b{open=\"1 2\nother 1\na:b 7";
        let samples = parse(text, |name| name == "a:b");
        assert_eq!(Vec::from_iter(samples.iter().map(|sample| sample.value)), [1500.0, 7.0]);
        assert_eq!(
            (samples[0].label("model"), samples[0].label("GPU")),
            (Some("x\"}, y"), Some("0"))
        );
    }

    #[test]
    fn tabs_may_stand_around_labels() {
        let samples = parse("a{model=\"x\"\t,gpu=\"0\"\t} 1", |_| true);
        assert_eq!(samples[0].labels, [("model", "x".to_owned()), ("gpu", "0".to_owned())]);
    }

    proptest::proptest! {
        #[test]
        fn no_text_panics(text in r#"[a{}=", \\\n1é]{0,40}"#) {
            proptest::prop_assert!(parse(&text, |_| true).len() <= text.lines().count());
        }
    }
}
