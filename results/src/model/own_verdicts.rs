//! Recognises the columns in which servescope's exports give each row's validity.

use super::table::{Column, Table};

pub const STATUS: &str = "status";
/// In place of [`STATUS`], beside a column of the user's that has that name.
pub const VALIDITY: &str = "validity";
const STATUSES: [&str; 3] = ["valid", "caution", "invalid"];
const OF_EXPORT: [&str; 3] = ["valid", "flags", "findings"];

/// Whether this column of the user's is one that servescope wrote. It says nothing of the deployment.
pub fn is_one(table: &Table, name: &str) -> bool {
    match table.extra(name) {
        Some(Column::Text(labels)) if name == STATUS || name == VALIDITY => labels
            .names()
            .iter()
            .all(|label| label.is_empty() || STATUSES.contains(&label.as_str())),
        _ => OF_EXPORT.contains(&name) && OF_EXPORT[..2].iter().all(|it| table.extra(it).is_some()),
    }
}
