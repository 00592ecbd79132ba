//! What the terminal shows. Results go to standard output, everything else to standard error.

pub mod campaign;
pub mod comparison;
mod document;
mod events;
pub mod findings;
pub mod history;
pub mod notices;
pub mod plan;
pub mod prediction;
mod progress;
pub mod steps;
mod table;
mod text;
pub mod tuning;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

pub use crate::files::refusal::NEXT_LINE;
pub use document::Document;
pub use events::events;
pub use table::TextTable;
use text::LineFilter;
pub use text::one_line;

fn two_line_heading(field: servescope_results::Field) -> String {
    format!("{}\n{}", field.label(), field.unit().symbol())
}

/// A message is one line, so that a line break in a name cannot forge another. It may begin with
/// empty lines, and go on after a [`NEXT_LINE`].
pub fn note(message: impl Display) {
    let message = message.to_string();
    let (empty_lines, rest) =
        message.split_at(message.len() - message.trim_start_matches('\n').len());
    let lines = Vec::from_iter(rest.split(NEXT_LINE).map(text::whole_line));
    // Nothing useful can be done if standard error is closed.
    let _ = writeln!(io::stderr(), "{empty_lines}{}", lines.join(NEXT_LINE));
}

pub fn warning(message: impl Display) {
    note(format_args!("warning: {message}"));
}

pub fn error(message: impl Display) {
    note(format_args!("error: {message}"));
}

pub fn saved(path: &std::path::Path) {
    let path = path.to_string_lossy();
    let quoted = shlex::try_quote(&path).unwrap_or(path.clone());
    note(format_args!("Saved to {path}. See it with: servescope view {quoted}"));
}

/// Prints lines for people to read. Whoever composes them passes users' text through [`one_line`].
pub fn print(text: &str) -> io::Result<()> {
    print_filtered(Some(text::whole_line), |out| writeln!(out, "{}", text.trim_end()))
}

pub fn print_json(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    print_filtered(Some(text::json_line), write)
}

/// Prints data in a format that has no escapes, such as CSV. A file or a pipe gets it exactly.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    print_filtered(io::stdout().is_terminal().then_some(text::whole_line), write)
}

/// A reader that stops early, such as `head`, is no failure, and must not change the exit status
/// that a gate depends on.
fn print_filtered(
    filter: Option<fn(&str) -> String>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let stdout = io::BufWriter::new(io::stdout().lock());
    let mut out: Box<dyn Write> = match filter {
        Some(filter) => Box::new(LineFilter::new(stdout, filter)),
        None => Box::new(stdout),
    };
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
