//! Going from one view to another.

use servescope_results::Field;
use servescope_results::analysis::history::Request;

use super::State;

/// The keys of Compare's lines. They are the same in every comparison.
const LINES_OF_A_COMPARISON: [&str; 3] = ["baseline", "candidate", "change"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ViewKey {
    #[default]
    Overview,
    Explore,
    Compare,
    Trends,
    Plan,
    Data,
}

impl ViewKey {
    /// In the order of the tabs.
    pub const ALL: [Self; 6] =
        [Self::Overview, Self::Explore, Self::Compare, Self::Trends, Self::Plan, Self::Data];

    pub fn label(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Explore => "Explore",
            Self::Compare => "Compare",
            Self::Trends => "Trends",
            Self::Plan => "Plan",
            Self::Data => "Data",
        }
    }

    /// Its name in links, which must never change.
    pub fn key(self) -> &'static str {
        match self {
            Self::Overview => "overview",
            Self::Explore => "explore",
            Self::Compare => "compare",
            Self::Trends => "trends",
            Self::Plan => "plan",
            Self::Data => "data",
        }
    }
}

impl State {
    /// Goes to another tab, with the filters that the user chose and no others.
    pub fn switch_to(&mut self, view: ViewKey) {
        if view != self.view
            && let Some(wider) = self.wider_filter.take()
        {
            self.filter = Self::from_link(&wider).0.filter;
        }
        // "Show more" applies to one view, so another starts with the usual number of parts.
        (self.view, self.panels) = (view, Self::default().panels);
    }

    /// Keeps only the rows with this value, until the user goes to another tab.
    pub fn narrow(&mut self, field: Field, value: &str) {
        let wider = || Self { filter: self.filter.clone(), ..Self::default() }.to_link();
        self.wider_filter = Some(self.wider_filter.clone().unwrap_or_else(wider));
        self.filter = self.filter.clone().only(field.key(), value);
    }

    pub fn open_comparison(&mut self, request: &Request) {
        self.leave_comparison();
        self.name_comparison(request);
    }

    /// Writes out the comparison that is on show, so that newer results cannot change it.
    pub fn name_comparison(&mut self, request: &Request) {
        self.view = ViewKey::Compare;
        self.by = Some(request.by.clone());
        self.baseline = request.baseline.clone();
        self.candidate = Some(request.candidate.clone());
    }

    /// Forgets the choices that were about one comparison's charts.
    pub fn leave_comparison(&mut self) {
        (self.baseline, self.candidate) = (None, None);
        self.zooms.clear();
        self.hidden.retain(|key| !LINES_OF_A_COMPARISON.contains(&key.as_str()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_that_a_link_added_go_with_its_view() {
        let mut state = State::from_link("view=trends&backend=a&backend=b").0;
        state.view = ViewKey::Compare;
        state.narrow(Field::Backend, "a");
        state.narrow(Field::WorkloadName, "1000/100");
        let mut reopened = State::from_link(&state.to_link()).0;
        assert_eq!(reopened.filter.pairs().count(), 2);
        reopened.switch_to(ViewKey::Trends);
        assert_eq!(reopened.to_link(), "view=trends&backend=a&backend=b");
    }
}
