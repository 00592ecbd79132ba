//! The text of a page of Hugging Face's data viewer. Its cells end in bars, each heading is followed
//! by its column's type and range, and numbers are written in the American way.

use super::{Grid, markdown};
use crate::formats::import::{ImportError, Warnings};

const END_OF_PREVIEW: &str = "End of preview";
const IS_PREVIEW: &str = "the page says that it shows only a part of the data set. For every row, \
    download the data set's CSV or Parquet file";

/// Returns whether a word is the type of a column, and if so, whether that holds numbers.
fn as_type(word: &str) -> Option<bool> {
    let word = word.strip_prefix("large_").unwrap_or(word);
    let has_bits = |name| word.strip_prefix(name).is_some_and(|bits| bits.parse::<u8>().is_ok());
    let others = ["stringclasses", "stringlengths", "stringdate", "string", "bool", "null", "dict"];
    let is_other = others.contains(&word)
        || ["timestamp[", "date32", "list", "sequence"].iter().any(|name| word.starts_with(name));
    let is_number = ["int", "uint", "float"].into_iter().any(has_bits);
    (is_number || is_other).then_some(is_number)
}

/// A heading's name, and whether its column holds numbers. The rest of the page may precede it.
fn heading(cell: &str) -> Option<(String, bool)> {
    cell.lines().rev().find_map(|line| {
        let words = Vec::from_iter(line.split_whitespace());
        let place = words.iter().skip(1).position(|word| as_type(word).is_some())? + 1;
        Some((words[..place].join(" "), as_type(words[place])?))
    })
}

fn cells(row: &str) -> Vec<&str> {
    let row = row.trim();
    row.strip_suffix('|').unwrap_or(row).split('|').map(str::trim).collect()
}

/// Returns `None` for any other text.
pub fn table(text: &str, warnings: &mut Warnings) -> Option<Result<Grid, ImportError>> {
    let lines = Vec::from_iter(text.lines());
    let rule = lines.iter().position(|line| markdown::is_rule(line))?;
    let width = lines[rule].split('|').filter(|dashes| dashes.contains('-')).count();
    let above = lines[..rule].join("\n");
    let header = cells(&above);
    let header = header[header.len().checked_sub(width)?..].iter().map(|cell| heading(cell));
    let headings: Vec<(String, bool)> = header.collect::<Option<_>>()?;

    let mut grid = Grid::default();
    grid.push(rule as u64, headings.iter().map(|(name, _)| name));
    let (mut row, mut first_line) = (String::new(), 0);
    for (line, text) in (1..).zip(&lines).skip(rule + 1) {
        if row.is_empty() {
            first_line = line;
        }
        row += text.trim().strip_prefix('|').filter(|_| row.is_empty()).unwrap_or(text);
        // A cell may go on over several lines.
        if cells(&row).len() >= width {
            let numbers = headings.iter().map(|(_, is_number)| *is_number).chain([false]).cycle();
            let plain = |(cell, is_number): (&str, bool)| match is_number {
                true => cell.replace(',', ""),
                false => cell.to_owned(),
            };
            grid.push(first_line, cells(&row).into_iter().zip(numbers).map(plain));
            row.clear();
        } else if !row.is_empty() {
            row.push('\n');
        }
    }
    if text.contains(END_OF_PREVIEW) {
        warnings.caveat(IS_PREVIEW);
    }
    // The rest of the page follows the table, and does not begin with a cell.
    if row.lines().next().is_some_and(|start| start.contains('|')) {
        let problem = format!("this row has fewer than the header's {width} cells. Copy it again");
        return Some(Err(ImportError::Line { line: first_line, problem }));
    }
    Some(Ok(grid))
}
