//! Which columns can be estimated, and from what.

use super::curve::{Scatter, Shape};
use crate::model::schema::{Family, Field};

/// The columns that every prediction tries to give, besides those that limits name.
pub const USUAL: [Field; 10] = [
    Field::OutputThroughput,
    Field::OutputPerGpu,
    Field::TotalThroughput,
    Field::Interactivity,
    Field::ItlMedian,
    Field::ItlMean,
    Field::TtftMedian,
    Field::TtftMean,
    Field::TtftP95,
    Field::TtftP99,
];

/// How a column's estimate is made.
pub(super) enum Method {
    /// By a curve of its own, through its measurements.
    Curve(Shape, Scatter),
    /// As another column over the GPU count.
    PerGpu(Field),
    /// As a thousand over the median ITL.
    Interactivity,
    /// As the output throughput over the output length.
    Requests,
}

/// `counts_first_wave` tells whether the runs' slowest requests are those that started at once.
pub(super) fn method(field: Field, counts_first_wave: bool) -> Option<Method> {
    let is_in = |family: Family| family.has(field);
    let is_tail = Family::quantile_of(field).is_some_and(|quantile| quantile != 0.5);
    let pace = if is_tail { Scatter::of_pace_tail() } else { Scatter::of_pace() };
    let is_slow_tail = Family::quantile_of(field) > Some(0.5);
    Some(match field {
        Field::OutputThroughput | Field::InputRate => {
            Method::Curve(|figures, _| figures.throughput, pace)
        }
        Field::TotalThroughput => {
            Method::Curve(|figures, at| figures.throughput * (1.0 + at.isl / at.osl), pace)
        }
        Field::OutputPerGpu => Method::PerGpu(Field::OutputThroughput),
        Field::TotalPerGpu => Method::PerGpu(Field::TotalThroughput),
        Field::Interactivity => Method::Interactivity,
        Field::MeasuredRps => Method::Requests,
        _ if is_in(Family::ITL) => Method::Curve(|figures, _| figures.itl, pace),
        _ if is_in(Family::TTFT) && is_slow_tail && counts_first_wave => {
            Method::Curve(|figures, _| figures.first_wave, Scatter::of_waiting_tail())
        }
        _ if is_in(Family::TTFT) => {
            let scatter = if is_tail { Scatter::of_waiting_tail() } else { Scatter::of_waiting() };
            Method::Curve(|figures, _| figures.ttft, scatter)
        }
        _ if is_in(Family::TPOT) => Method::Curve(|figures, at| figures.latency(at) / at.osl, pace),
        _ if is_in(Family::REQUEST_LATENCY) => {
            Method::Curve(|figures, at| figures.latency(at) / 1000.0, pace)
        }
        _ => return None,
    })
}

/// Whether the model can estimate this column from measurements of it.
pub fn is_modelled(field: Field) -> bool {
    method(field, false).is_some()
}
