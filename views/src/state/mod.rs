//! Everything that the user has chosen, as one value that a link holds whole.
//!
//! Links are kept by people: a key here may be added, and never renamed or given a new meaning.

mod moves;
mod param;
mod stale;

use std::collections::{BTreeMap, BTreeSet};

use servescope_results::analysis::advice::{ApiPrice, Headroom};
use servescope_results::analysis::explore::{CostAxis, Legend};
use servescope_results::analysis::history::{PartialRequest, USUAL_METRIC};
use servescope_results::analysis::plan::Demand;
use servescope_results::analysis::predict::Lengths;
use servescope_results::dataset::RunKey;
use servescope_results::dataset::config::Price;
use servescope_results::dataset::manifest::Manifest;
use servescope_results::{Field, Filter};

pub use moves::ViewKey;
use param::Param;
pub use param::{Limits, Sort, Speed, Text, Tokens, Usd, Zoom};

/// These filters are always on show, and go in a link under their own names.
pub const MAIN_FILTERS: [Field; 5] =
    [Field::Accelerator, Field::Backend, Field::Version, Field::Model, Field::WorkloadName];
/// A filter on any other column is `where.COLUMN=VALUE`.
const OTHER_FILTER_PREFIX: &str = "where.";
/// Any other condition is such as `where=started_at>=2026-03-01`.
const CONDITION_KEY: &str = "where";
const VIEW_KEY: &str = "view";

macro_rules! state {
    ($($(#[$doc:meta])* $key:literal => $name:ident: $type:ty $(= $default:expr)?,)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct State {
            pub view: ViewKey,
            pub filter: Filter,
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Default for State {
            fn default() -> Self {
                Self {
                    view: ViewKey::default(),
                    filter: Filter::default(),
                    $($name: state!(@default $($default)?),)*
                }
            }
        }

        impl State {
            fn read_setting(&mut self, key: &str, text: &str) -> Option<()> {
                match key {
                    $($key => self.$name.read(text),)*
                    _ => None,
                }
            }

            /// The settings that differ from their defaults.
            fn write_settings(&self, write: &mut impl FnMut(&str, &str)) {
                let default = Self::default();
                $(if self.$name != default.$name {
                    self.$name.write().iter().for_each(|text| write($key, text));
                })*
            }
        }
    };
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}

state! {
    /// Further columns in the filter bar.
    "facet" => facets: BTreeSet<String>,
    "x" => x: Field = Field::Interactivity,
    /// Without one, throughput: per GPU where the GPU count is known.
    "y" => y: Option<Field>,
    "logx" => log_x: bool,
    "logy" => log_y: bool,
    "colour" => colour: String = Field::Deployment.key().to_owned(),
    "frontier" => frontier: bool = true,
    /// The column that gets one frontier for each of its values, in place of the deployments' lines.
    "frontiers" => frontier_per: Option<String>,
    /// The axis that shows cost in place of its metric.
    "cost" => cost: Option<CostAxis>,
    "all" => all_curves: bool,
    /// Legend entries that the user turned on or off.
    "show" => shown: BTreeSet<String>,
    "hide" => hidden: BTreeSet<String>,
    "panels" => panels: usize = 4,
    "zoom" => zooms: Vec<Zoom>,
    /// The table's columns. Without any, the usual ones.
    "col" => columns: Vec<String>,
    "sort" => sort: Option<Sort>,
    /// Whether Explore's table is the one at equal interactivity.
    "equal" => shows_standings: bool,
    /// The model and workload of that table, and of Overview's chart.
    "focus" => focus: Option<String>,
    /// Overview's tokens per second per user.
    "speed" => speed: Speed = Speed(20.0),
    /// Without these three, the likeliest comparison. Without a baseline alone, a version is
    /// compared with the last release that ran each thing.
    "by" => by: Option<String>,
    "baseline" => baseline: Option<String>,
    "candidate" => candidate: Option<String>,
    /// Further metrics that decide a verdict.
    "decide" => deciding: Vec<Field>,
    /// The metric whose changes are charted.
    "metric" => metric: Option<Field>,
    /// The backend and metric in Trends, and how many versions its matrix has.
    "history" => history: Option<String>,
    "trend" => trend: Option<Field>,
    "versions" => versions: usize = 12,
    /// Whether Trends goes by date rather than by version. Without it, the results decide.
    "dates" => by_date: Option<bool>,
    /// Says that a large site's filters are off on purpose.
    "whole" => is_whole: bool,
    /// Without any, the usual ones. An empty list is a choice too.
    "slo" => limits: Option<Limits>,
    "load" => load: Option<Demand>,
    "price" => prices: BTreeMap<String, Price>,
    /// The lengths to plan for, which count only together.
    "isl" => isl: Option<Tokens>,
    "osl" => osl: Option<Tokens>,
    "headroom" => headroom: Headroom,
    /// An API's prices per million tokens, which count only together.
    "api_in" => api_input: Option<Usd>,
    "api_out" => api_output: Option<Usd>,
    /// The charts that are shown as tables.
    "table" => tables: BTreeSet<String>,
    /// The filters as they were before a link within the dashboard narrowed them, written as a link.
    "wider" => wider_filter: Option<String>,
    /// How many files the user has added. Their runs are not in the link.
    "own" => own_files: Option<usize>,
    /// The run whose details are open.
    "run" => run: Option<RunKey>,
    /// The chart to show alone.
    "embed" => embed: Option<String>,
    /// Without one, the system's theme.
    "dark" => dark: Option<bool>,
}

impl State {
    /// Reads a link, and also returns the parts of it that could not be read.
    pub fn from_link(fragment: &str) -> (Self, Vec<String>) {
        let mut state = Self::default();
        let mut unreadable = Vec::new();
        for (key, text) in form_urlencoded::parse(fragment.as_bytes()) {
            let main_filter = is_main_filter(&key).then_some(&*key);
            if let Some(column) = main_filter.or(key.strip_prefix(OTHER_FILTER_PREFIX)) {
                state.filter.add(column, &text);
            } else if key == CONDITION_KEY
                && let Ok(condition) = text.parse()
            {
                state.filter.require(condition);
            } else if key == VIEW_KEY
                && let Some(view) = ViewKey::ALL.into_iter().find(|view| view.key() == text)
            {
                state.view = view;
            } else if state.read_setting(&key, &text).is_none() {
                unreadable.push(format!("{key}={text}"));
            }
        }
        (state, unreadable)
    }

    /// Like [`Self::from_link`], but an empty link stands for the site's default view. On a large
    /// site, a link that names only a view gets the filter that the site opens with.
    pub fn on_site(fragment: &str, site: &Manifest) -> (Self, Vec<String>) {
        let default = site.config.default_view.as_deref().filter(|_| fragment.is_empty());
        let link = default.map_or(fragment.to_owned(), |default| {
            let default = default.rsplit('#').next().unwrap_or_default();
            if default.contains('=') { default.to_owned() } else { format!("view={default}") }
        });
        let (mut state, unreadable) = Self::from_link(&link);
        if state == (Self { view: state.view, dark: state.dark, ..Self::default() }) {
            state.filter = site.opening.clone();
        }
        (state, unreadable)
    }

    pub fn to_link(&self) -> String {
        let mut link = form_urlencoded::Serializer::new(String::new());
        // The view is always written, so that a link keeps it when the first view changes.
        link.append_pair(VIEW_KEY, self.view.key());
        self.write_settings(&mut |key, text| {
            link.append_pair(key, text);
        });
        for (column, value) in self.filter.pairs() {
            let prefix = if is_main_filter(column) { "" } else { OTHER_FILTER_PREFIX };
            link.append_pair(&format!("{prefix}{column}"), value);
        }
        for condition in self.filter.conditions() {
            link.append_pair(CONDITION_KEY, &condition.to_string());
        }
        link.finish()
    }

    pub fn lengths(&self) -> Option<Lengths> {
        Some(Lengths::new(self.isl?.0, self.osl?.0))
    }

    pub fn api_price(&self) -> Option<ApiPrice> {
        ApiPrice::new(self.api_input?.0, self.api_output?.0).ok()
    }

    /// As much of a comparison as the user has chosen.
    pub fn partial_request(&self) -> PartialRequest {
        PartialRequest {
            by: self.by.clone(),
            baseline: self.baseline.clone(),
            candidate: self.candidate.clone(),
            metrics: self.deciding.clone(),
        }
    }

    pub fn charted_trend(&self) -> Field {
        self.trend.unwrap_or(USUAL_METRIC)
    }

    /// Whether Trends is to go by date. A link that names a backend's versions is about them.
    pub fn wants_dates(&self) -> Option<bool> {
        self.by_date.or(self.history.as_ref().map(|_| false))
    }

    /// The legend entries that the user turned on or off.
    pub fn legend(&self) -> Legend {
        Legend { shown: self.shown.clone(), hidden: self.hidden.clone() }
    }

    /// Turns a legend entry on or off.
    pub fn set_shown(&mut self, key: &str, is_shown: bool) {
        let (to, from) = if is_shown {
            (&mut self.shown, &mut self.hidden)
        } else {
            (&mut self.hidden, &mut self.shown)
        };
        from.remove(key);
        to.insert(key.to_owned());
    }

    pub fn set_zoom(&mut self, chart: &str, zoom: Option<Zoom>) {
        self.zooms.retain(|zoom| zoom.chart != chart);
        self.zooms.extend(zoom.filter(|zoom| zoom.x.0 < zoom.x.1 && zoom.y.0 < zoom.y.1));
    }
}

pub fn is_main_filter(column: &str) -> bool {
    MAIN_FILTERS.iter().any(|field| field.key() == column)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_unknown_view_is_named_and_the_first_is_shown() {
        let (state, unreadable) = State::from_link("view=gone");
        assert_eq!(state.to_link(), "view=overview");
        assert_eq!(unreadable, ["view=gone"]);
    }

    #[test]
    fn a_link_names_only_what_was_changed() {
        let filter = Filter::from_iter([("model", "org/llama"), ("tp", "8")]);
        let state = State { view: ViewKey::Explore, log_y: true, filter, ..State::default() };
        assert_eq!(state.to_link(), "view=explore&logy=1&model=org%2Fllama&where.tp=8");
    }

    #[test]
    fn unreadable_parts_are_named_and_the_rest_is_kept() {
        let (state, unreadable) = State::from_link("x=gone&y=ttft_p95&zoom=2_1_0_1_a&what=1");
        assert_eq!((state.x, state.y), (Field::Interactivity, Some(Field::TtftP95)));
        assert_eq!(unreadable, ["x=gone", "zoom=2_1_0_1_a", "what=1"]);
    }

    proptest! {
        #[test]
        fn every_state_survives_its_link(
            filter in prop::collection::vec(("model|view|.{0,6}", ".{0,8}"), 0..4),
            names in prop::collection::vec(".{0,8}", 0..4),
            y in prop::option::of(prop::sample::select(Vec::from_iter(Field::plottable()))),
            (frontier, descending, dark) in any::<(bool, bool, Option<bool>)>(),
            run in "[0-9a-f]{16}(-[0-9a-f]{16})?",
            low in -1e9..1e9_f64,
        ) {
            let filter_len = filter.len();
            let zoom = |chart: &String| Zoom { chart: chart.clone(), x: (low, low + 1.0), y: (0.0, 0.1) };
            let state = State {
                view: ViewKey::Explore,
                filter: filter.into_iter().collect(),
                hidden: names.iter().cloned().collect(),
                zooms: names.iter().map(zoom).collect(),
                columns: names,
                sort: Some(Sort { column: "output_tok/sec".into(), descending }),
                run: Some(run.parse().unwrap()),
                limits: Some(Limits(["ttft_p95<=1.5s", "error_rate<1%"].iter().take(filter_len).map(|l| l.parse().unwrap()).collect())),
                prices: [("H=200".to_owned(), "5.2025".parse().unwrap())].into(),
                load: "20.5rps".parse().ok(),
                isl: Tokens::parse("3,000"),
                headroom: "12.5%".parse().unwrap(),
                api_output: Usd::parse("0.6"),
                cost: Some(CostAxis::Y),
                speed: Speed(low.abs() + 0.5),
                y,
                frontier,
                dark,
                ..State::default()
            };
            prop_assert_eq!(State::from_link(&state.to_link()), (state, vec![]));
        }
    }
}
