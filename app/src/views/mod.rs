//! The views: one module each, and one entry in [`View::ALL`].

mod compare;
mod data;
mod explore;
mod overview;
mod plan;
mod trends;

use leptos::prelude::AnyView;
use servescope_results::RowId;

use crate::chart::Chart;
use crate::data::Data;
use crate::state::{State, Text};

#[derive(Clone, Copy, Debug)]
pub struct View {
    /// Its name in links.
    pub key: &'static str,
    pub label: &'static str,
    pub render: fn() -> AnyView,
    /// The charts that it shows for these rows, so that one can be embedded alone.
    pub charts: fn(&Data, &[RowId], &State) -> Vec<Chart>,
    /// Whether it has nothing to say when the filters leave no row.
    pub needs_rows: bool,
}

impl View {
    pub const EXPLORE: Self = explore::VIEW;
    pub const COMPARE: Self = compare::VIEW;
    pub const PLAN: Self = plan::VIEW;
    pub const DATA: Self = data::VIEW;
    pub const ALL: [Self; 6] =
        [overview::VIEW, Self::EXPLORE, Self::COMPARE, trends::VIEW, Self::PLAN, Self::DATA];
}

impl Default for View {
    fn default() -> Self {
        Self::ALL[0]
    }
}

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Text for View {
    fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|view| view.key == text)
    }

    fn print(&self) -> String {
        self.key.to_owned()
    }
}
