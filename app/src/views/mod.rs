//! The views: one module each, and one entry in [`View::ALL`].
//!
//! A view turns the state into a query of `servescope_results::analysis`, and words and draws the
//! answer. It decides nothing about the results itself.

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
use crate::state::State;

/// One tab of the dashboard.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// Its name in links.
    pub key: &'static str,
    pub label: &'static str,
    pub component: fn() -> AnyView,
    /// The charts that it shows for these rows, so that one can be embedded alone.
    pub charts: fn(&Data, &[RowId], &State) -> Vec<Chart>,
    /// Whether it has nothing to say when the filters leave no row.
    pub needs_rows: bool,
}

impl View {
    /// In the order of the tabs. The first is the default.
    pub const ALL: &[Self] =
        &[overview::VIEW, explore::VIEW, compare::VIEW, trends::VIEW, plan::VIEW, data::VIEW];

    pub fn keys() -> Vec<&'static str> {
        Self::ALL.iter().map(|view| view.key).collect()
    }

    /// The view that a state shows.
    pub fn of(state: &State) -> Self {
        *Self::ALL.iter().find(|view| view.key == state.view).unwrap_or(&Self::ALL[0])
    }
}

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}
