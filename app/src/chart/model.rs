//! What a chart shows, with nothing about pixels.

use servescope_results::frontier::Point;
use servescope_results::schema::Better;
use servescope_results::{Field, format};

use super::Style;

#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// Names the chart in links.
    pub id: String,
    pub title: String,
    pub subtitle: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Drawn through the best of all series, hidden ones too.
    pub frontier: Vec<Point>,
    /// Dashed lines across the chart, each with its label.
    pub x_guide: Option<(f64, String)>,
    pub y_guide: Option<(f64, String)>,
    /// A shaded range of `y` at each `x`, and what it means.
    pub band: Option<(Vec<Span>, String)>,
    /// What the reader must know to read it rightly.
    pub notes: Vec<String>,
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
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub title: String,
    pub values: Values,
    pub is_log: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Values {
    Of(Field),
    /// Relative changes, where 0.1 is +10%.
    #[default]
    Changes,
    /// Positions 0, 1, 2… with these names.
    #[expect(dead_code, reason = "no view has an axis of names yet")]
    Names(Vec<String>),
}

impl Axis {
    pub fn of(field: Field) -> Self {
        Self { title: field.label_with_unit(), values: Values::Of(field), is_log: false }
    }

    #[must_use]
    pub fn log(self, is_log: bool) -> Self {
        Self { is_log, ..self }
    }

    /// The title and the better direction.
    pub fn caption(&self) -> String {
        let better =
            if let Values::Of(field) = self.values { field.better() } else { Better::Neither };
        match better {
            Better::Higher => format!("{} · higher is better", self.title),
            Better::Lower => format!("{} · lower is better", self.title),
            Better::Neither => self.title.clone(),
        }
    }

    /// The title without its unit.
    pub fn name(&self) -> &str {
        if let Values::Of(field) = self.values { field.label() } else { &self.title }
    }

    /// The unit alone, where that says what is measured.
    pub fn brief_title(&self) -> &str {
        match self.values {
            Values::Of(field) if field.unit().symbol().contains(" per ") => field.unit().symbol(),
            _ => &self.title,
        }
    }

    /// A value with its unit.
    pub fn describe(&self, value: f64) -> String {
        match &self.values {
            Values::Of(field) => format::quantity(*field, value),
            Values::Changes => format::change(value),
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

    pub fn has_points(&self) -> bool {
        self.series.iter().any(|series| !series.points.is_empty())
    }
}
