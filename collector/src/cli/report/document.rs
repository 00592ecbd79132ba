//! An answer as headings, sentences and tables, printed for a terminal or as Markdown.

use super::{TextTable, one_line};

#[derive(Default)]
pub struct Document(Vec<Block>);

enum Block {
    Title(String),
    Heading(String),
    Paragraph(String),
    List(String, Vec<String>),
    Table(TextTable),
    /// What some lines to copy are for, and the lines.
    Code(String, Vec<String>),
}

impl Document {
    pub fn title(&mut self, text: impl Into<String>) {
        self.0.push(Block::Title(one_line(&text.into())));
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.0.push(Block::Heading(one_line(&text.into())));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.0.push(Block::Paragraph(one_line(&text.into())));
    }

    /// An empty list leaves out its introduction too.
    pub fn list(&mut self, introduction: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> = items.into_iter().map(|item| one_line(&item)).collect();
        if !items.is_empty() {
            self.0.push(Block::List(one_line(introduction), items));
        }
    }

    pub fn table(&mut self, table: TextTable) {
        self.0.push(Block::Table(table));
    }

    pub fn command(&mut self, purpose: String, command: String) {
        self.code(purpose, [command]);
    }

    pub fn code(&mut self, purpose: String, lines: impl IntoIterator<Item = String>) {
        self.0.push(Block::Code(
            one_line(&purpose),
            lines.into_iter().map(|line| one_line(&line)).collect(),
        ));
    }

    pub fn text(&self) -> String {
        self.join(|block| match block {
            Block::Title(text) | Block::Paragraph(text) => text.clone(),
            Block::Heading(text) => format!("\n== {text}"),
            Block::List(introduction, items) => {
                format!("{introduction}:\n  {}", items.join("\n  "))
            }
            Block::Table(table) => table.to_string(),
            Block::Code(purpose, lines) => format!("{purpose}\n  {}", lines.join("\n  ")),
        })
    }

    pub fn markdown(&self) -> String {
        self.join(|block| match block {
            Block::Title(text) => format!("### {}", escape_markdown(text)),
            Block::Heading(text) => format!("#### {}", escape_markdown(text)),
            Block::Paragraph(text) => escape_markdown(text),
            Block::List(introduction, items) => {
                let items: Vec<String> = items.iter().map(|item| escape_markdown(item)).collect();
                format!("{}:\n\n- {}", escape_markdown(introduction), items.join("\n- "))
            }
            Block::Table(table) => table.markdown(),
            // Nothing in one indented line can end a block of code.
            Block::Code(purpose, lines) => {
                format!("{}\n\n    {}", escape_markdown(purpose), lines.join("\n    "))
            }
        })
    }

    fn join(&self, print: impl Fn(&Block) -> String) -> String {
        self.0
            .iter()
            .map(|block| print(block).trim_end().to_owned())
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

/// Names from data must not become markup, links, table cells or mentions in a pull request.
pub(super) fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => {
                escaped.extend(['\\', character])
            }
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // A backslash doesn't stop a mention; a zero-width space does.
            '@' => escaped += "@&#8203;",
            // A table's heading has its unit on a second line.
            '\n' => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    escaped.replace("://", ":&#8203;//").replace("www.", "www&#8203;.")
}
