//! Words why a table was not read, with the flags that would have it read.

use servescope_results::formats::import::{ImportError, MappedColumn};
use servescope_results::model::format;

/// Continues a message on another line, under the text that follows `error: `.
pub const NEXT_LINE: &str = "\n       ";
const MOST_HEADINGS: usize = 20;

pub fn describe(error: &ImportError, mapping: &[MappedColumn]) -> String {
    match error {
        ImportError::UnclearHeadings(_) => {
            format!("not every heading is clear.{NEXT_LINE}{}", questions(mapping).join(NEXT_LINE))
        }
        ImportError::Unrecognised if !mapping.is_empty() => {
            let quoted = mapping.iter().take(MOST_HEADINGS).map(|it| format!("{:?}", it.heading));
            let advice = match is_sideways(mapping) {
                true => {
                    "Its measurements seem to run down the first column. Turn the table, so that \
                    each run is a row"
                }
                false => {
                    "Say what its columns hold, with flags of import such as --column \
                    'HEADING=concurrency' --column 'HEADING=ttft_median:s'"
                }
            };
            format!(
                "not a table of results: too few of its headings are known. It has {}.{NEXT_LINE}{advice}",
                format::list(&Vec::from_iter(quoted))
            )
        }
        _ => error.to_string(),
    }
}

fn is_sideways(mapping: &[MappedColumn]) -> bool {
    mapping[0]
        .examples
        .iter()
        .any(|cell| servescope_results::formats::import::names_a_measurement(cell))
}

/// A line for each unclear heading, and then the flags that give each its likeliest meaning.
pub fn questions(mapping: &[MappedColumn]) -> Vec<String> {
    let unclear = Vec::from_iter(mapping.iter().filter_map(|it| Some((it, it.suggestion()?))));
    let mut lines = Vec::from_iter(
        unclear.iter().map(|(it, _)| format!("{:?} {}.", it.heading, it.describe())),
    );
    let flags = unclear.iter().map(|(_, assignment)| {
        let text = assignment.to_string().replace('\0', "");
        // A heading may begin with a dash.
        let joint = if text.starts_with('-') { '=' } else { ' ' };
        format!("--column{joint}{}", shlex::try_quote(&text).unwrap_or_default())
    });
    if !lines.is_empty() {
        lines.push("Tell import what each holds, or write none for a column of your own. The likeliest is:".to_owned());
        lines.push(format!("  {}", Vec::from_iter(flags).join(" ")));
    }
    lines
}
