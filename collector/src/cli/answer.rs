//! The forms in which the commands that judge results answer.

use std::io;

use crate::cli::report::{self, Document};

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct AnswerFormat {
    #[arg(long, default_value = "table")]
    format: Format,

    /// The same as --format json
    #[arg(long)]
    json: bool,

    /// The same as --format markdown, for a pull request
    #[arg(long)]
    markdown: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Markdown,
}

impl AnswerFormat {
    pub fn print(
        &self,
        document: impl FnOnce() -> Document,
        json: impl FnOnce() -> serde_json::Value,
    ) -> io::Result<()> {
        if self.json || self.format == Format::Json {
            report::print_json(|out| writeln!(out, "{:#}", json()))
        } else if self.markdown || self.format == Format::Markdown {
            report::print(&document().markdown())
        } else {
            report::print(&document().text())
        }
    }
}
