//! What the terminal shows. Results go to standard output, everything else to standard error.

pub mod comparison;
mod document;
pub mod findings;
pub mod plan;
pub mod steps;
mod table;

use std::fmt::Display;
use std::io::{self, Write as _};

pub use document::Document;
pub use table::TextTable;

fn two_line_heading(field: servescope_results::Field) -> String {
    format!("{}\n{}", field.label(), field.unit().symbol())
}

pub fn note(message: impl Display) {
    // Nothing useful can be done if standard error is closed.
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

pub fn warning(message: impl Display) {
    note(format_args!("warning: {message}"));
}

pub fn error(message: impl Display) {
    note(format_args!("error: {message}"));
}

pub fn saved(path: &std::path::Path) {
    let path = path.display();
    note(format_args!("Saved to {path}. See it with: servescope view {path}"));
}

pub fn print(text: &str) -> io::Result<()> {
    print_with(|out| writeln!(out, "{}", printable(text.trim_end())))
}

/// Writes results to standard output. A reader that stops early, such as `head`, is no failure,
/// and must not change the exit status that a gate depends on.
pub fn print_with(write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| io::Write::flush(&mut out)) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Text from files and servers must not reach the terminal as escape sequences.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
