//! Numbers as spreadsheets write them. `1,234` means two things, so a file's other numbers decide.

use std::borrow::Cow;

/// The character that comes before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// Numbers are written like `1,234.5`.
    Point,
    /// Numbers are written like `1.234,5`.
    Comma,
}

impl DecimalMark {
    /// Returns the number in Rust's notation, if it is well formed under this mark.
    pub fn normalize(self, cell: &str) -> Option<Cow<'_, str>> {
        let (decimal, group) = match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        if !cell.contains(group) && cell.parse::<f64>().is_ok() {
            return Some(cell.into());
        }
        let (sign, unsigned) = match cell.strip_prefix(['-', '−']) {
            Some(rest) => ("-", rest),
            None => ("", cell.trim_start_matches('+')),
        };
        let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
        let groups: Vec<&str> =
            whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
        let well_grouped = match groups.as_slice() {
            [_] => true,
            [first, others @ ..] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && others.iter().all(|group| group.len() == 3)
            }
            [] => false,
        };
        let point = if fraction.is_empty() { "" } else { "." };
        let plain = format!("{sign}{}{point}{fraction}", groups.concat());
        (well_grouped && plain.parse::<f64>().is_ok()).then_some(plain.into())
    }

    /// Returns the mark under which the cell is well formed, if there is exactly one.
    pub fn proven_by(cell: &str) -> Option<Self> {
        if !cell.contains(['.', ',']) {
            return None;
        }
        match (Self::Point.normalize(cell), Self::Comma.normalize(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{self, Comma, Point};

    #[test]
    fn separators_are_removed_only_where_they_group_thousands() {
        let read = |mark: DecimalMark, cell| mark.normalize(cell).map(|text| text.into_owned());
        assert_eq!(read(Point, "1,234,567.5").as_deref(), Some("1234567.5"));
        assert_eq!(read(Comma, "−1 234,5").as_deref(), Some("-1234.5"));
        assert_eq!(read(Comma, "1,5E+03").as_deref(), Some("1.5E+03"));
        assert_eq!(read(Point, "12,5"), None);
        assert_eq!(read(Comma, "0.125"), None);
    }

    #[test]
    fn three_digits_after_a_mark_prove_nothing() {
        let proofs =
            ["1,234", "1.234", "12,5", "0.125", "1.234,5", "7"].map(DecimalMark::proven_by);
        assert_eq!(proofs, [None, None, Some(Comma), Some(Point), Some(Comma), None]);
    }
}
