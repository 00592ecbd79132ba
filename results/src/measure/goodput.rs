//! The work that was done within the limits, request by request.

use super::{RequestRecord, Window};
use crate::model::limit::{Limit, Relation};
use crate::model::schema::{Family, Field};
use crate::model::table::Record;

/// The goodput columns for a step whose other measurements are `row`. A limit on any statistic of
/// a latency is applied to each request's own; where one latency has several, the loosest counts.
pub fn goodput(
    requests: &[RequestRecord],
    window: Window,
    row: &Record,
    limits: &[Limit],
) -> Record {
    let ceilings = Family::LATENCIES
        .map(|family| limits.iter().filter_map(|limit| ceiling(limit, family)).reduce(f64::max));
    let is_good = |r: &&&RequestRecord| {
        let latencies = [r.ttft_ms(), r.itl_ms(), r.tpot_ms(), Some(r.latency_s())];
        let mut pairs = latencies.into_iter().zip(ceilings);
        r.succeeded()
            && pairs.all(|(latency, most)| {
                latency.zip(most).is_none_or(|(latency, most)| latency <= most)
            })
    };
    let has_ended = |r: &&RequestRecord| r.succeeded() || r.failure().is_some();
    let ended: Vec<_> = requests.iter().filter(|r| window.samples(r)).filter(has_ended).collect();
    let share = |weight: fn(&RequestRecord) -> u32, of: fn(&RequestRecord) -> bool| {
        let weigh = |request: &&RequestRecord| f64::from(weight(request));
        let whole: f64 = ended.iter().filter(|request| of(request)).map(weigh).sum();
        let good = ended.iter().filter(is_good).map(weigh).fold(0.0, |sum, part| sum + part);
        (whole > 0.0).then(|| good / whole)
    };
    let part_of =
        |field, weight| Some(row.number(field)? * share(weight, RequestRecord::succeeded)?);
    let written: Vec<String> = limits.iter().map(Limit::to_string).collect();
    Record::default()
        .with(Field::Slo, written.join(","))
        .with(Field::GoodputRps, part_of(Field::MeasuredRps, |_| 1))
        .with(Field::Goodput, part_of(Field::OutputThroughput, RequestRecord::tokens))
        .with(Field::SloAttainment, share(|_| 1, |_| true).map(|share| share * 100.0))
}

/// The most that a limit allows of one request's latency of this family.
fn ceiling(limit: &Limit, family: Family) -> Option<f64> {
    let is_ceiling = matches!(limit.relation, Relation::AtMost | Relation::Below);
    if limit.field == Field::Interactivity {
        return (family.mean == Field::ItlMean && !is_ceiling).then(|| 1000.0 / limit.value);
    }
    (is_ceiling && family.has(limit.field)).then_some(limit.value)
}
