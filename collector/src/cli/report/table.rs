//! Aligned columns of text.

use std::fmt;

use comfy_table::{CellAlignment, Table, TableComponent, presets};

use super::document::escape_markdown;
use super::text::whole_line;

pub struct TextTable {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl TextTable {
    /// A heading may have a second line, for its unit.
    pub fn new(headings: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { headings: headings.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(|cell| whole_line(&cell)).collect());
    }

    pub fn markdown(&self) -> String {
        let line = |cells: &[String]| {
            let cells: Vec<String> =
                cells.iter().map(|cell| escape_markdown(cell.trim())).collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let alignment = |column| if self.holds_figures(column) { "| ---: " } else { "| --- " };
        let rule: String = (0..self.headings.len()).map(alignment).collect();
        format!(
            "{}{rule}|\n{}",
            line(&self.headings),
            self.rows.iter().map(|row| line(row)).collect::<String>()
        )
    }

    fn holds_figures(&self, column: usize) -> bool {
        let is_figure = |cell: &String| !cell.contains(char::is_alphabetic);
        self.rows.iter().filter_map(|row| row.get(column)).all(is_figure)
    }
}

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_style(TableComponent::HeaderLines, '─');
        table.set_header(&self.headings).add_rows(&self.rows);
        for (position, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if position == 0 { 0 } else { 2 }, 0));
            if self.holds_figures(position) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        writeln!(f, "{}", table.trim_fmt())
    }
}
