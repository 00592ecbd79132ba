//! Parts that several views use.

mod checklist;
mod columns;
mod controls;
mod findings;
mod later;
mod layout;
mod menu;
mod prices;
mod run_table;
mod table;
mod verdict;

pub use checklist::{Checklist, Choice};
pub use columns::{chosen_in, column_label, dimensions, groupings, metric_options, value_label};
pub use controls::{ActionButton, Checkbox, InputLine, NumberField, Segments, Select};
pub use findings::{FindingBadges, FindingNotices};
pub use later::{Later, Pending, may_fit};
pub use layout::{Card, Caution, EmptyCard, Remark, ShowMore};
pub use menu::Menu;
pub use prices::PriceLines;
pub use run_table::{RunTable, sorted_rows};
pub use table::{Cell, DataTable, Facts, Heading, RunLink};
pub use verdict::{CautionBadge, VerdictBadge};
