//! Keeps the simulator's rows from passing for those of real hardware.

use crate::model::schema::Field;
use crate::model::table::{Groups, RowId, Table};

/// The ending of a simulated accelerator's name.
pub(crate) const MARK: &str = " (simulated)";
const UNNAMED: &str = "Simulator";

/// Returns the accelerator of a simulated row: "H200 (simulated)", or "Simulator" if none is named.
pub fn simulated_accelerator(named: Option<&str>) -> String {
    match named {
        None | Some(UNNAMED) => UNNAMED.to_owned(),
        Some(name) => format!("{}{MARK}", name.trim_end_matches(MARK)),
    }
}

/// Gives every simulated row an accelerator that says so.
pub(crate) fn mark_simulated(table: &mut Table) {
    if table.column(Field::Simulated).is_empty() {
        return;
    }
    let columns = [Field::Accelerator, Field::Simulated].map(|field| table.column(field));
    let groups = Groups::by(table.len(), columns);
    let accelerator = |&row: &RowId| match table.row(row).text(Field::Accelerator) {
        named if table.row(row).is_set(Field::Simulated) => simulated_accelerator(named),
        named => named.unwrap_or_default().to_owned(),
    };
    let names = groups.named(groups.first_rows().iter().map(accelerator));
    table.set(Field::Accelerator, names.into());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_simulated_accelerator_is_marked_once() {
        assert_eq!(simulated_accelerator(None), "Simulator");
        assert_eq!(simulated_accelerator(Some("H200")), "H200 (simulated)");
        assert_eq!(simulated_accelerator(Some("H200 (simulated)")), "H200 (simulated)");
    }
}
