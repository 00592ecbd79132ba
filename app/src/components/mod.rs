//! Parts that several views use.

mod checklist;
mod controls;
mod embed;
mod filter_bar;
mod findings;
mod later;
pub mod layout;
mod menu;
mod no_rows;
mod run_charts;
mod run_detail;
mod run_table;
mod table;
mod verdict;

pub use checklist::{Choice, checklist};
pub use controls::{
    action, checkbox, column_label, metric_options, segments, select, text_field, unlabelled_select,
};
pub use embed::embedded_chart;
pub use filter_bar::{dimensions, filter_bar, groupings, value_label};
pub use findings::finding_badges;
pub use later::later;
pub use menu::Menu;
pub use no_rows::no_rows;
pub use run_detail::run_detail;
pub use run_table::run_table;
pub use table::{Cell, Heading, facts, run_link, table};
pub use verdict::{caution_badge, tone, verdict_badge};
