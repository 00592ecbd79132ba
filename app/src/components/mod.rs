//! Parts that several views use.

mod checklist;
mod controls;
mod embed;
mod filter_bar;
mod findings;
mod menu;
mod no_rows;
mod run_detail;
mod run_table;
mod table;

pub use checklist::{Choice, checklist};
pub use controls::{action, checkbox, column_label, metric_options, select};
pub use embed::embedded_chart;
pub use filter_bar::{dimensions, filter_bar, value_label};
pub use findings::finding_badges;
pub use menu::Menu;
pub use no_rows::no_rows;
pub use run_detail::run_detail;
pub use run_table::run_table;
pub use table::{Cell, Heading, facts, table};
