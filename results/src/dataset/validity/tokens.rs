//! Did every token that the server generated get its own time?

use super::{Finding, Problem, graded};
use crate::measure::MOST_TOKENS_IN_A_CHUNK;
use crate::model::schema::Field;
use crate::model::table::Row;

/// A proxy or a busy server may take this long to end a stream.
const HARMLESS_TAIL_S: f64 = 0.1;
const CAUTION_TAIL_SHARE: f64 = 0.2;
/// The words of gpt-oss's parser, Harmony, when the model is made to go on past the end of its turn.
const HARMONY_ERRORS: [&str; 2] = ["while expecting start token", "HarmonyError"];

pub(super) fn hidden(row: Row) -> Option<Finding> {
    let in_first_chunk = row.number(Field::FirstChunkTokensMean)?;
    let problem = Problem::HiddenTokens { tokens: in_first_chunk - 1.0 };
    graded(in_first_chunk > MOST_TOKENS_IN_A_CHUNK.into(), false, problem)
}

/// This finds a server that reports no usage, and rows stored when tokens without text had no time.
pub(super) fn untimed_tail(row: Row) -> Option<Finding> {
    let latency_s = row.number(Field::LatencyMean).filter(|_| super::is_from_our_client(row))?;
    let last_token_s = row.number(Field::TpotMean)? * row.number(Field::OutputTokensMean)? / 1e3;
    let tail_s = latency_s - last_token_s;
    let is_long = tail_s > HARMLESS_TAIL_S.max(CAUTION_TAIL_SHARE * latency_s);
    graded(is_long, false, Problem::UntimedTail { percent: 100.0 * tail_s / latency_s })
}

pub(super) fn past_the_turn(row: Row) -> Option<Finding> {
    let errors = row.text(Field::ErrorSummary)?;
    graded(HARMONY_ERRORS.iter().any(|words| errors.contains(words)), false, Problem::PastTheTurn)
}
