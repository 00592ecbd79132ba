//! The views: one module each.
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
use servescope_views::state::ViewKey;

pub fn component(view: ViewKey) -> AnyView {
    match view {
        ViewKey::Overview => overview::Overview(),
        ViewKey::Explore => explore::Explore(),
        ViewKey::Compare => compare::Compare(),
        ViewKey::Trends => trends::Trends(),
        ViewKey::Plan => plan::Planner(),
        ViewKey::Data => data::AboutTheData(),
    }
}
