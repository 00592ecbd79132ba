//! What a chart shows, with nothing about pixels.

use servescope_results::analysis::advice::Estimate;
use servescope_results::analysis::frontier::Point;
use servescope_results::analysis::predict::Basis;
use servescope_results::measure::profile::Trace;
use servescope_results::model::replies::Replies;
use servescope_results::model::schema::{Better, Unit};
use servescope_results::model::table::group_by;
use servescope_results::model::{format, period};
use servescope_results::{Dataset, Field};

use crate::palette::Style;
use crate::state::{State, Zoom};

pub const FRONTIER_LABEL: &str = "Pareto frontier";

#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// Names the chart in links.
    pub id: String,
    pub title: String,
    pub subtitle: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// The best runs of all series, hidden ones too, and the line of that frontier.
    pub frontier: Vec<Point>,
    pub frontier_path: Vec<(f64, f64)>,
    /// A dashed line across the chart, and its label.
    pub x_guide: Option<(f64, String)>,
    /// Dashed lines across the chart, each with a link above it.
    pub events: Vec<Event>,
    /// A shaded range of `y` at each `x`, and what it means.
    pub band: Option<(Vec<Span>, String)>,
    /// What the reader must know to read it rightly.
    pub notes: Vec<String>,
}

/// Something that happened at one `x`.
#[derive(Clone, Debug)]
pub struct Event {
    pub x: f64,
    /// A figure, to stand beside the line.
    pub label: String,
    /// What happened, in full.
    pub description: String,
    /// The CSS class that colours the label.
    pub tone: &'static str,
    pub href: String,
}

/// An `x`, and the lowest and highest `y` there.
pub type Span = (f64, f64, f64);

#[derive(Clone, Debug, Default)]
pub struct Series {
    /// Series with one key share a legend entry, and are turned on and off together.
    pub key: String,
    pub label: String,
    pub style: Style,
    /// A series that is off leaves faint dots.
    pub is_shown: bool,
    /// Off only because the chart starts with a few; its legend entry is then in a menu.
    pub is_spare: bool,
    pub is_dashed: bool,
    pub points: Vec<Point>,
    /// The line's vertices.
    pub path: Vec<(f64, f64)>,
    /// The range in which the line may lie, shaded in its colour.
    pub band: Vec<Span>,
    pub mark: Option<Mark>,
}

/// A ring around the place on a line that an answer names.
#[derive(Clone, Debug)]
pub struct Mark {
    pub at: (f64, f64),
    /// The load there, in words.
    pub load: String,
    /// Otherwise no run lies there, and the ring is empty.
    pub is_measured: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub title: String,
    pub values: Values,
    pub is_log: bool,
}

#[derive(Clone, Debug)]
pub enum Values {
    Of(Field),
    /// US dollars per million of the tokens that such replies are counted in.
    Cost(Replies),
    /// Relative changes, where 0.1 is +10%.
    Changes(Field),
    /// Something of the requests within one run.
    Trace(Trace),
    /// Milliseconds since the Unix epoch.
    Time,
    /// Positions 0, 1, 2… with these names.
    Names(Vec<String>),
}

impl Default for Values {
    fn default() -> Self {
        Self::Names(Vec::new())
    }
}

impl Mark {
    /// The ring of an estimate, at its speed per user and this height.
    pub fn of(dataset: &Dataset, estimate: &Estimate, height: f64) -> Option<Self> {
        Some(Self {
            at: (
                estimate.figure(dataset.row(estimate.choice.row).replies().speed())?.value,
                height,
            ),
            load: estimate.describe_load(dataset),
            is_measured: estimate.basis == Basis::Measured,
        })
    }
}

impl Series {
    /// Shown, with a line through its points.
    pub fn line(key: &str, label: &str, style: Style, points: Vec<Point>) -> Self {
        let path = points.iter().map(|point| (point.x, point.y)).collect();
        Self {
            key: key.to_owned(),
            label: label.to_owned(),
            style,
            is_shown: true,
            points,
            path,
            ..Self::default()
        }
    }
}

impl Axis {
    pub fn changes(field: Field) -> Self {
        Self {
            title: format!("{} change", field.label()),
            values: Values::Changes(field),
            is_log: false,
        }
    }

    pub fn cost(replies: Replies) -> Self {
        Self {
            title: format!("Cost ($ per million {} tokens)", replies.counted_tokens()),
            values: Values::Cost(replies),
            is_log: false,
        }
    }

    pub fn time() -> Self {
        Self { title: "Date (UTC)".to_owned(), values: Values::Time, is_log: false }
    }

    pub fn names(title: String, names: Vec<String>) -> Self {
        Self { title, values: Values::Names(names), is_log: false }
    }

    pub fn trace(trace: Trace) -> Self {
        Self { title: trace.label_with_unit(), values: Values::Trace(trace), is_log: false }
    }

    pub fn of(field: Field) -> Self {
        Self { title: field.label_with_unit(), values: Values::Of(field), is_log: false }
    }

    #[must_use]
    pub fn log(self, is_log: bool) -> Self {
        Self { is_log, ..self }
    }

    /// The title and the better direction.
    pub fn caption(&self) -> String {
        self.with_direction(&self.title)
    }

    /// A caption for a narrow chart: only the unit, where that says what is measured.
    pub fn brief_caption(&self) -> String {
        let says_enough =
            |unit| matches!(unit, Unit::TokensPerSecondPerGpu | Unit::TokensPerSecondPerUser);
        match self.values {
            Values::Of(field) if says_enough(field.unit()) => {
                self.with_direction(field.unit().symbol())
            }
            _ => self.caption(),
        }
    }

    fn with_direction(&self, title: &str) -> String {
        let better = match self.values {
            Values::Of(field) | Values::Changes(field) => field.better(),
            Values::Cost(_) => Better::Lower,
            Values::Names(_) | Values::Trace(_) | Values::Time => Better::Neither,
        };
        let title = if self.is_log { format!("{title} · log scale") } else { title.to_owned() };
        match better {
            Better::Higher => format!("{title} · higher is better"),
            Better::Lower => format!("{title} · lower is better"),
            Better::Neither => title,
        }
    }

    /// The title without its unit.
    pub fn name(&self) -> &str {
        match self.values {
            Values::Of(field) => field.label(),
            Values::Trace(trace) => trace.label,
            Values::Cost(Replies::Encodings) => "Cost per million input tokens",
            Values::Cost(_) => "Cost per million output tokens",
            _ => &self.title,
        }
    }

    /// A value with its unit.
    pub fn describe(&self, value: f64) -> String {
        match &self.values {
            Values::Of(field) => format::quantity(*field, value),
            Values::Trace(trace) => trace.describe(value),
            Values::Cost(_) => format!("${}", format::number(value)),
            Values::Changes(_) => format::change(value),
            Values::Time => period::minute(value as i64),
            Values::Names(names) => names.get(value as usize).cloned().unwrap_or_default(),
        }
    }

    pub fn can_place(&self, value: f64) -> bool {
        value.is_finite() && (!self.is_log || value > 0.0)
    }
}

impl Chart {
    pub fn shown(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| series.is_shown)
    }

    /// One series for each key: a shown one where there is any.
    pub fn entries(&self) -> Vec<&Series> {
        let groups = group_by(&self.series, |series| &series.key);
        let shown_or_first = |alike: Vec<_>| {
            alike.iter().copied().find(|series: &&Series| series.is_shown).unwrap_or(alike[0])
        };
        groups.into_iter().map(shown_or_first).collect()
    }

    /// The part of it that the state asks for, if it asks for less than all.
    pub fn zoom_in<'a>(&self, state: &'a State) -> Option<&'a Zoom> {
        state.zooms.iter().find(|zoom| zoom.chart == self.id)
    }

    /// Whether any line passes through that part. It need not, once the results or the filters
    /// have changed.
    pub fn reaches(&self, Zoom { x, y, .. }: &Zoom) -> bool {
        let area = super::layout::Rect { left: x.0, right: x.1, top: y.0, bottom: y.1 };
        self.series.iter().any(|series| {
            let points = series.points.iter().map(|point| [(point.x, point.y); 2]);
            let segments = series.path.windows(2).map(|pair| [pair[0], pair[1]]);
            points.chain(segments).any(|[from, to]| area.clip(from, to).is_some())
        })
    }

    /// Whether its points are moments or requests of a single run, rather than runs.
    pub fn is_within_one_run(&self) -> bool {
        matches!(self.y.values, Values::Trace(_))
    }

    pub fn has_points(&self) -> bool {
        self.series.iter().any(|series| !series.points.is_empty() || series.mark.is_some())
    }
}
