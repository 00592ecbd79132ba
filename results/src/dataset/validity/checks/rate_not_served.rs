//! Did the server fall behind the rate that it was offered?

use super::shared::*;
use crate::model::format::number;
use crate::model::table::Row;

pub(super) const CHECK: Check = Check {
    code: "rate_not_served",
    title: "rate not served",
    applies_to: &[RowKind::Measurement],
};

const CAUTION_RATE_FACTOR: f64 = 1.1;
/// A server that far behind makes its last requests wait at least this share of the run.
const QUEUE_SHARE: f64 = 0.05;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    not_served(row)
}

pub(super) fn explain(offered: f64, served: f64) -> Explanation {
    Explanation {
        reason: format!(
            "Only {} of the {offered} requests offered each second were served.",
            number(served)
        ),
        remedy: "Lower the rate, or warm up for longer. Past capacity, latency only measures the \
                 run's length.",
    }
}

fn not_served(row: Row) -> Option<Finding> {
    let (offered, served) = (row.number(Field::RequestRate)?, row.number(Field::MeasuredRps)?);
    let is_short = falls_short(row, served, offered)
        && !only_drained(row).unwrap_or(false)
        && !row.is_part_of_mix();
    caution_if(is_short, Problem::RateNotServed { offered, served })
}

fn falls_short(row: Row, served: f64, offered: f64) -> bool {
    // Random arrivals fall short of their rate by chance, the more so the fewer they are.
    let by_chance = row.number(Field::Successes).map_or(0.0, |requests| 2.0 / requests.sqrt());
    served * (CAUTION_RATE_FACTOR + by_chance) < offered
}

/// The finding that a rate was not served, unless a warm-up shorter than one request explains it.
pub(crate) fn overload(row: Row) -> Option<Finding> {
    let idle_share = || {
        let streaming_ms = match row.replies() {
            Replies::Streamed => {
                row.number(Field::ItlMedian)? * row.number(Field::OutputTokensMean)?
            }
            _ => 0.0,
        };
        let unqueued_s = (wait_ms(row, Field::TtftP1, Field::LatencyMin)? + streaming_ms) / 1000.0;
        Some((unqueued_s - row.number(Field::Warmup)?) / row.number(Field::Duration)?)
    };
    let due = row.number(Field::RequestRate)? * (1.0 - idle_share().unwrap_or(0.0).clamp(0.0, 0.5));
    not_served(row).filter(|_| {
        row.number(Field::MeasuredRps).is_some_and(|served| falls_short(row, served, due))
    })
}

/// A window that waits for its last answer serves less than its rate even where no queue forms.
fn only_drained(row: Row) -> Option<bool> {
    let longest = wait_ms(row, Field::TtftP99, Field::LatencyP99)?;
    let queue_s = (longest - wait_ms(row, Field::TtftP1, Field::LatencyMin)?) / 1000.0;
    let all_succeeded = row.number(Field::Incomplete)? + row.number(Field::Errors)? == 0.0;
    Some(all_succeeded && queue_s < QUEUE_SHARE * row.number(Field::Duration)?)
}
