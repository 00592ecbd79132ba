//! Joins a header of two rows, such as `TTFT (ms)` above `p50` and `p99`, or a row of units.

use csv::StringRecord;

use super::words::Words;
use super::{cells, units};
use crate::formats::import::sheet::Sheet;

/// Whether the cell names only a statistic, a unit or both.
fn qualifies(cell: &str) -> bool {
    let mut words = Words::of(cell);
    let had_words = !words.is_empty();
    units::take_scale(&mut words);
    words.take_time_unit();
    words.take_statistic();
    for unit in ["tps", "rps", "tok", "pct"] {
        words.take_all(&[unit]);
    }
    had_words && words.is_empty()
}

/// Returns the text with one header in place of the two, and every row on the line that it was on.
pub fn joined(text: &str) -> Option<String> {
    let is_lower = |row: &StringRecord| {
        row.iter().filter(|cell| qualifies(cell)).count() >= 2 && !row.iter().any(cells::is_figure)
    };
    let sheet = Sheet::find(text, &is_lower)?;
    let (above, from_lower) = text.split_at(text.len() - sheet.text.len());
    let upper_line = above.lines().next_back()?;
    let upper = sheet.cells_of(upper_line)?;
    let mut headings = Vec::new();
    let mut spanning = "";
    for (place, lower) in sheet.header.iter().map(str::trim).enumerate() {
        let upper = upper.get(place).unwrap_or_default().trim();
        // A merged cell's text is in its first column.
        spanning = if upper.is_empty() && qualifies(lower) { spanning } else { upper };
        headings.push(match lower {
            _ if qualifies(lower) && spanning.is_empty() => return None,
            _ if qualifies(lower) => format!("{spanning} {lower}"),
            "" | "-" => upper.to_owned(),
            _ if upper.is_empty() || upper == lower => lower.to_owned(),
            _ => return None,
        });
    }
    let mut rows = from_lower.split_once('\n')?.1;
    // pandas puts the names of an index on a third row.
    let (third_line, below_third) = rows.split_once('\n').unwrap_or((rows, ""));
    let third = sheet.cells_of(third_line).unwrap_or_default();
    let names_the_rest = third.len() == headings.len()
        && headings.iter().zip(&third).all(|(heading, cell)| heading.is_empty() != cell.is_empty());
    if names_the_rest {
        headings.iter_mut().zip(&third).for_each(|(heading, cell)| heading.push_str(cell));
        rows = below_third;
    }
    let quoted = headings.iter().map(|heading| format!("\"{}\"", heading.replace('"', "\"\"")));
    let header = Vec::from_iter(quoted).join(&char::from(sheet.delimiter).to_string());
    let lines_replaced = text[..text.len() - rows.len()].matches('\n').count();
    Some(format!("{}{header}\n{rows}", "\n".repeat(lines_replaced - 1)))
}
